"""The views, seconds and training recordings behind an answer."""
