"""What a command writes: tables, matrices and shards, and the checks on their paths."""
