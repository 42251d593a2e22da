"""Every command over sizes, lengths and formats."""
