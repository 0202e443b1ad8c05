"""Search, near-duplicates and matching, without ever comparing all pairs in memory."""
