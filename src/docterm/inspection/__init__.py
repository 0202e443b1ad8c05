"""Look inside a vectoriser: what it knows, what it misses, and its arithmetic."""
