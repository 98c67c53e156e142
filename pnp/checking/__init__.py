"""Executable contracts of priors, operators, tasks, noise models and solvers, which `pnp check` runs."""
