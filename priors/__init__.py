"""What images look like. Imports nothing else of the project."""
