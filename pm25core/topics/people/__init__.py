"""Who breathes what, and the toll on their health."""
