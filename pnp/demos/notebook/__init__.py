"""marimo adds a notebook's directory to the import path, where the lesson solvers.py would shadow that package."""
