"""Build an operator and its measurements from an instrument's files."""
