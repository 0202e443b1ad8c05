"""Batches of strings become terms, which are spans of bytes, and terms become ids."""
