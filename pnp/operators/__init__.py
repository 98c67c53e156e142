"""Forward operators: the A of y = noise(A x)."""

from pnp.arrays.space import Space
from pnp.operators.base import Operator
from pnp.operators.blur import Blur
from pnp.operators.downsample import Downsample
from pnp.operators.fourier import Fourier
from pnp.operators.matrix import Matrix
from pnp.operators.pixels import Bayer, Identity, Mask
from pnp.operators.radon import Radon
from pnp.operators.single_pixel import SinglePixel

__all__ = [
    "Bayer",
    "Blur",
    "Downsample",
    "Fourier",
    "Identity",
    "Mask",
    "Matrix",
    "Operator",
    "Radon",
    "SinglePixel",
    "Space",
]
