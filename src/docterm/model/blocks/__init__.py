"""Blocks of features: each turns one input column into some of the model's columns."""
