"""The evolution monitor."""
