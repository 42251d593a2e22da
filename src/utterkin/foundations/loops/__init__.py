"""What compiled loops are built from."""
