"""Warnings that follow from a measured pollutant's days in a row."""
