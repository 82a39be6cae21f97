"""What several layers ask of a publication, each question answered once."""
