"""Errors, progress, files and where work runs. Knows nothing of audio or learning."""
