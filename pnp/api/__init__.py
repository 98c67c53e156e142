"""The public functions. The command calls the same implementations."""
