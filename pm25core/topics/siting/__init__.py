"""Where the next monitor should go, and what losing one would cost."""
