"""Files that docterm writes: atomic replacement and the model file."""
