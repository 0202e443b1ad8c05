"""Lists, columns and iterables become batches of strings in Arrow's layout."""
