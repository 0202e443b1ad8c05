"""One file for each kind of target: how its answers are read, scored, printed and reported."""
