"""Leaf wetness from weather: compares the estimators on time-blocked folds, and writes the one that wins."""
