"""What users ask for: train, predict, evaluate. Knows nothing of printing or arguments."""
