"""What a column holds, and how people write it."""
