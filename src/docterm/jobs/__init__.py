"""What each command does, as a function that reads files and prints nothing."""
