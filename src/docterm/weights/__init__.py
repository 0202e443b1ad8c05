"""Counts become weights."""
