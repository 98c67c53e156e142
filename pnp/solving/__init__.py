"""Execute a plan on normalized tensors: the initial estimate, tiling and warm-up."""
