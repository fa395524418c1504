"""Candidates, features, scores and the decision: arrays in, arrays out."""
