"""The stages joined into one fitted vectoriser, with no scikit-learn."""
