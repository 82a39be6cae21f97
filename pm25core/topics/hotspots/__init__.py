"""The patches of a map that stand above their surroundings."""
