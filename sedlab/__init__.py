"""A workbench for sound event detection."""
