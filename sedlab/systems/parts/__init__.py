"""What several systems share. A system itself is one file in the folder above."""
