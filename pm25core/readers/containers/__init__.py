"""File containers that several formats share."""
