"""Weights become a calibrated linear classifier."""
