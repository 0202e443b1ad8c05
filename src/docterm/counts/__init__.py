"""Term ids become sparse counts, and term statistics that can be added."""
