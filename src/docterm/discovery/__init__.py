"""What can be said of texts that have no labels: their topics, and what sets groups apart."""
