"""The Hydra groups. Installed as `pnp.conf`."""
