"""Read the files that people keep text in, and write tables back."""
