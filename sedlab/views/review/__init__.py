"""Reviewing a run of any system: listening to its errors, tuning its decoding, and correcting its labels."""
