"""Fast sparse TF-IDF features, and the linear baseline to run before a transformer."""
