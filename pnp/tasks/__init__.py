"""Tasks: each is a function from an image shape, a seed and its settings to an operator."""

from pnp.tasks.image_domain import deblur, demosaic, denoise, inpaint, superres
from pnp.tasks.scanners import ct, mri
from pnp.tasks.single_pixel import spc

__all__ = ["ct", "deblur", "demosaic", "denoise", "inpaint", "mri", "spc", "superres"]
