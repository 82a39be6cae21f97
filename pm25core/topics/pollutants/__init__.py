"""The pollutants that are measured and not mapped, as one more part of a question."""
