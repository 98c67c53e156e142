"""One restoration in the user's units, and the ranking and error maps that are built on it."""
