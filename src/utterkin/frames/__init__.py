"""From a signal to a sequence of feature vectors. Knows nothing of labels."""
