"""Large corpora, a GPU and a cluster."""
