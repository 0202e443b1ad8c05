"""The scikit-learn estimators: a thin layer over the engine."""
