"""What every target's evaluation is made of: counts, intervals, figures and the result."""
