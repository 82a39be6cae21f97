"""The national air-quality index, its good and heavy days, and the composite index."""
