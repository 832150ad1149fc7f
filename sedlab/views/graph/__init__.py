"""Networks as pictures, after Figures 1 to 3 of Kroos and Plumbley. No Panel is needed here."""
