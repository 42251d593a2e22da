"""Classify, identify and search recordings of any length from a small labelled set."""
