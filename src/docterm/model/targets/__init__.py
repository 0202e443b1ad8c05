"""What a model predicts: one class, a set of labels, or a number."""
