"""What a command reads: data files, their labelled rows, and saved models."""
