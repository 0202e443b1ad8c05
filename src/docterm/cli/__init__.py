"""The command line: options in, one job called, its result shown."""
