"""What every stage runs on: compiled kernels, threads and limits."""
