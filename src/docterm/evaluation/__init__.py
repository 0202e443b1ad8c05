"""Honest scores: raw text goes in, so nothing can be fitted before the split."""
