"""The page and the files that anyone may see."""
