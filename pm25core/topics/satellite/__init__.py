"""What the satellite saw of aerosol, and what that changed."""
