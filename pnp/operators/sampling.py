"""Recognition of operators whose measurements are samples of the image."""

from pnp.operators.abilities import ImageDomainOperator
from pnp.operators.base import Operator
from pnp.operators.pixels import Identity, Mask
from pnp.operators.real_view import RealViewOperator
from pnp.operators.restriction import get_base_operator


def samples_pixels(op: Operator) -> bool:
    """Return whether each measurement is one sample of a real image or volume, so that g(A x) = A g(x) for any g."""
    base_op = get_base_operator(op)
    if isinstance(base_op, RealViewOperator):
        return isinstance(base_op.op, Identity | Mask) and not base_op.has_complex_input
    return isinstance(base_op, ImageDomainOperator) and base_op.orthonormal
