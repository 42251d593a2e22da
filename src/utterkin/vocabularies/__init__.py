"""Codebooks and mixtures fitted to frames. Knows nothing of labels."""
