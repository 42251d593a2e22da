"""From a training set and a recipe to a scorer, by whichever learner suits them."""
