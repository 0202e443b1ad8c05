"""The one model: blocks of features in, one solver, a target out."""
