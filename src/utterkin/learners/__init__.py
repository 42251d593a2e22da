"""From Gram matrices to scores and probabilities. Knows nothing of audio or mixtures."""
