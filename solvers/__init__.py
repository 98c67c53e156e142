"""The solver contracts, the driver, and one module per algorithm. Solvers never import a concrete prior."""
