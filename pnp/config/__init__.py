"""Configuration: typed schemas, registries, and the construction of components from names and settings."""
