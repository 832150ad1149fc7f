"""The salience explorer."""
