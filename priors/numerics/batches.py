"""Per-image reductions and parameters, so that each image of a batch gets the result that it would get alone."""

import torch
from torch import Tensor

from priors.errors import InputError
from priors.numerics.devices import Scalar


def sum_per_image(x: Tensor) -> Tensor:
    """Return the sum over each image, of shape `(batch,)`."""
    return x.sum(tuple(range(1, x.ndim)))


def compute_squared_norms(x: Tensor) -> Tensor:
    """Return the squared Euclidean norm of each image, of shape `(batch,)`."""
    return sum_per_image(x.square())


def compute_norms(x: Tensor) -> Tensor:
    """Return the Euclidean norm of each image, of shape `(batch,)`."""
    return torch.linalg.vector_norm(x, dim=tuple(range(1, x.ndim)))


def broadcast_per_image(values: Tensor, like: Tensor) -> Tensor:
    """Return the `(batch,)` tensor `values`, reshaped to broadcast against `like`."""
    return values.reshape(-1, *[1] * (like.ndim - 1))


def compute_inner_products(a: Tensor, b: Tensor) -> Tensor:
    """Return the inner product of each pair of images, shaped to broadcast against `a`."""
    return broadcast_per_image(sum_per_image(a * b), a)


def split_per_image(sigma: Scalar, image_count: int) -> list[Scalar]:
    """Return one float or 0-d tensor per image.

    Args:
        sigma: a float, a tensor of one element, or a tensor of shape `(image_count,)` or `(image_count, 1, ...)`.
        image_count: the batch size.
    """
    if not isinstance(sigma, Tensor):
        return [sigma] * image_count
    if sigma.numel() == 1:
        return [sigma.reshape(())] * image_count
    if not sigma.numel() == len(sigma) == image_count:
        raise InputError(
            f"sigma has shape {tuple(sigma.shape)} for a batch of {image_count}; pass one value, or one per image"
        )
    return list(sigma.flatten().unbind())
