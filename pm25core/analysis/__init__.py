"""Statistics that officers need, as pure functions of arrays and tables."""
