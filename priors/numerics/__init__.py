"""Tiles, patches, spectra, penalties and filters in plain torch. No module here imports a prior."""
