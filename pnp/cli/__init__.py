"""The `pnp` command."""
