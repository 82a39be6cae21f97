"""Gaussian processes, on which kriging and fusion are built."""
