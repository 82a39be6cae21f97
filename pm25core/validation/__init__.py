"""Held-out validation and its metrics."""
