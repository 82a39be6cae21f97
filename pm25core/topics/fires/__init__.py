"""What is burning, and whether it is behind a haze."""
