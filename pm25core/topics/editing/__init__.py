"""Changing the data from the browser: uploads, corrections and settings."""
