"""One tool a file: its arguments, what it needs approval for, and the act."""
