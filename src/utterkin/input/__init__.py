"""Recordings and their labels, as people really have them. Knows nothing of models."""
