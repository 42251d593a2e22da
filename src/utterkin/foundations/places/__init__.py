"""The places where blocks can run: threads, a GPU or a cluster."""
