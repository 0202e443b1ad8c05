"""docterm beside its peers, in one run: `python -m benchmarks DATA [SUITE ...]`."""
