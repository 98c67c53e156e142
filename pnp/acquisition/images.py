"""Build the acquisition of an image-domain task: denoising, deblurring, inpainting, super-resolution or demosaicing."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from pnp.acquisition.task import Acquisition, AcquisitionTask, make_missing_setting_error
from pnp.io.stacks import Stack, StackFormat
from pnp.operators import Blur, Mask, Operator
from pnp.tasks.image_domain import read_binary_mask
from pnp.tasks.masks import is_mask_inverted
from priors.errors import InputError


def build_image_acquisition(path: Path, stack: Stack, task: AcquisitionTask, seed: int) -> Acquisition:
    """Return the acquisition of an open image file. The operator is built from the first page and used for all."""
    input_format = stack.stack_format
    offset = task.options.offset

    def read_page(page_index: int) -> np.ndarray:
        return stack.read_page(page_index, str(path), allow_nan=True)  # not cached, which would double the memory use

    first_page = read_page(0)
    if offset and offset >= np.nanmax(first_page) and input_format.full_scale > 1:
        raise InputError(
            f"task.offset={offset:g} exceeds every pixel; 8- and 16-bit images are normalized to 0..1, so use "
            f"task.offset={offset:g}/{input_format.full_scale}"
        )
    factor = task.operator_settings["factor"] if task.name == "superres" else 1
    shape = task.options.shape or (first_page.shape[0] * factor, first_page.shape[1] * factor)
    op = _build_mask(first_page, input_format, task, shape) if task.name == "inpaint" else task.factory(shape, seed)
    if isinstance(op, Blur) and op.channels and not (input_format.is_color and len(input_format.sample_groups) == 1):
        op = _average_kernel_channels(op)

    def read_measurements(page_index: int) -> list[np.ndarray]:
        page = read_page(page_index)
        images = [page[..., group if len(group) > 1 else group[0]] for group in input_format.sample_groups]
        if task.name == "demosaic":
            images = [_extract_mosaic(path, image, op) for image in images]
        return [image - image.dtype.type(offset) for image in images]

    def read_alpha(page_index: int) -> np.ndarray | None:
        if input_format.alpha_index is None:
            return None
        alpha = read_page(page_index)[..., input_format.alpha_index]
        alpha = alpha.repeat(factor, 0).repeat(factor, 1)[: op.shape[0], : op.shape[1]]
        # Inpainted pixels become opaque.
        return np.where(op.measured.value[0].all(0).numpy(), alpha, 1) if isinstance(op, Mask) else alpha

    return Acquisition(op, input_format, _get_result_format(input_format, op, factor), read_measurements, read_alpha)


def _average_kernel_channels(op: Blur) -> Blur:
    """Return the blur whose kernel is the mean of a color kernel's channels."""
    grayscale_op = Blur(op.shape, op.kernel.mean(2), op.boundary)
    notes = [op.preprocessing_note, "kernel channels averaged, because the image is not RGB"]
    grayscale_op.preprocessing_note = "; ".join(filter(None, notes))
    return grayscale_op


def _get_result_format(input_format: StackFormat, op: Operator, factor: int) -> StackFormat:
    added_sample_count = 2 if op.channels == 3 and not input_format.is_color else 0
    if added_sample_count and len(input_format.sample_groups) > 1:
        raise InputError(
            f"this task produces RGB from one channel, but the input has {len(input_format.sample_groups)}"
        )
    return replace(
        input_format,
        axes=input_format.axes.with_page((*op.shape, input_format.axes.get_size("S") + added_sample_count)),
        is_color=input_format.is_color or bool(added_sample_count),
        alpha_index=input_format.alpha_index and input_format.alpha_index + added_sample_count,
        metadata=input_format.metadata.scale_resolution(factor),
    )


def _extract_mosaic(path: Path, image: np.ndarray, op: Operator) -> np.ndarray:
    """Return the single-channel mosaic, also of an RGB image with one non-zero channel per pixel."""
    if image.ndim == 2:
        return image
    if not np.allclose(op(image), image.sum(2), atol=1e-6):
        raise InputError(f"{path} has full color or another task.pattern; task=demosaic requires the raw mosaic")
    return op(image)


def _build_mask(page: np.ndarray, input_format: StackFormat, task: AcquisitionTask, shape: tuple[int, int]) -> Operator:
    """Return the operator of `task.mask`. Without that setting, transparent and NaN pixels are the missing ones."""
    settings = task.operator_settings
    image = page[..., input_format.sample_groups[0]]
    alpha = None if input_format.alpha_index is None else page[..., input_format.alpha_index]
    if settings["mask"] is None:
        is_opaque = np.ones(shape, bool) if alpha is None else alpha >= alpha.max()
        if is_opaque.all() and not np.isnan(image).any():
            raise make_missing_setting_error(task.name)
        op = Mask(is_opaque)
        op.preprocessing_note = "transparent and NaN pixels are treated as missing"
        return op
    known = settings["known"]
    if known is None:
        mask = np.atleast_3d(read_binary_mask(settings["mask"], shape))
        visible = image if alpha is None else image * alpha[..., None]
        is_inverted = is_mask_inverted(mask[..., 0], visible[..., :1] if mask.shape[2] > 1 else visible)
        known = "black" if is_inverted else "white"
    op = task.factory(shape, 0, known=known)
    if op.channels == 3 and not input_format.is_color:
        raise InputError(f"task.mask={settings['mask']} has color, but the image is grayscale; use a binary mask")
    op.preprocessing_note = f"{op.measured.value.float().mean():.1%} of pixels known ({known} in the mask)"
    return op
