"""Restore a stack plane by plane. Frames whose noise agrees share one noise model and method, to avoid flicker."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from statistics import mode
from typing import Any

import numpy as np

from pnp.arrays.axes import Axes
from pnp.operators.base import Operator
from pnp.pipeline.restorer import AUTO_METHOD, Restorer, Result
from solvers.driver import Callback

SAMPLED_FRAME_COUNT = 7
"""The frames of a channel whose noise is estimated. Their median is robust to a few blank or atypical ones."""

PageReader = Callable[[int], list[np.ndarray]]
"""Returns the measurements of each image of a page, which is one color image or one image per sample."""
Channel = tuple[int, ...]


def restore_pages(
    restorer: Restorer, axes: Axes, read_page: PageReader, op: Operator, callback: Callback[np.ndarray] | None = None
) -> Iterator[dict[Channel, Result]]:
    """Yield, for each page in turn, the results of its images by their channel."""
    pages_by_channel = defaultdict(list)
    for page in range(axes.page_count):
        pages_by_channel[axes.get_channel_index(page)].append(page)
    restorers: dict[Channel, Restorer] = {}
    for page in range(axes.page_count):
        results = {}
        for sample, y in enumerate(read_page(page)):
            channel = (*axes.get_channel_index(page), sample)
            if channel not in restorers:
                restorers[channel] = _fit_to_channel(restorer, pages_by_channel[channel[:-1]], read_page, sample, op)
            results[channel] = restorers[channel](y, op, callback)
        yield results


def _fit_to_channel(restorer: Restorer, pages: list[int], read_page: PageReader, sample: int, op: Operator) -> Restorer:
    """Return `restorer` with the noise model and the method of the channel's median frame as the shared ones."""
    if len(pages) == 1 or (restorer.request.given is None and restorer.method != AUTO_METHOD):
        return restorer
    estimates = []
    for index in np.unique(np.linspace(0, len(pages) - 1, SAMPLED_FRAME_COUNT).round().astype(int)):
        observation = restorer.prepare_data(read_page(pages[index])[sample], op).observation
        estimates.append((observation.compute_rms_sigma(), pages[index], observation.noise))
    estimates.sort()
    estimates = [estimate for estimate in estimates if estimate[0]] or estimates  # a constant frame shows no noise
    noise_name = mode(noise.name for _, _, noise in reversed(estimates))
    estimates = [estimate for estimate in estimates if estimate[2].name == noise_name]
    _, page, noise = estimates[len(estimates) // 2]
    fitted = replace(restorer, shared_noise=noise)
    if restorer.method != AUTO_METHOD:
        return fitted
    return replace(fitted, shared_method=fitted.resolve_method(fitted.prepare_data(read_page(page)[sample], op)))


def infer_stack_axes(y: Any, op: Operator, letters: str | None) -> Axes | None:
    """Return the axes of a stack, from `letters` or from the operator's output. Return `None` for a single image."""
    shape = tuple(np.shape(y))
    if letters is not None:
        return Axes.from_letters(letters, shape)
    if not isinstance(op, Operator) or len(layout := op.output.layout) != 2 or op.output.is_complex:
        return None
    if len(op.shape) != 2 or len(shape) != 3 or shape in ((*layout, 3), (*layout, op.output.channels)) and shape[2] > 1:
        return None
    if (shape[:2] == layout) == (shape[1:] == layout):
        return None
    return Axes("YXC" if shape[:2] == layout else "QYX", shape)


def restore_stack(
    restorer: Restorer, y: np.ndarray, axes: Axes, op: Operator, callback: Callback[np.ndarray] | None
) -> Result:
    """Restore a stack in memory. The result has the same axes."""

    def read_page(page: int) -> list[np.ndarray]:
        samples = axes.get_page(y, page)
        return [samples] if samples.shape[2] == 3 else list(np.moveaxis(samples, 2, 0))

    def assemble_stack(field_name: str) -> np.ndarray:
        planes = [np.dstack([getattr(result, field_name) for result in page.values()]) for page in pages]
        output_axes = axes.with_page(planes[0].shape)
        stack = np.empty(output_axes.shape, np.result_type(*{plane.dtype for plane in planes}))
        for index, plane in enumerate(planes):
            output_axes.get_page(stack, index)[:] = plane
        return stack

    start_time = time.perf_counter()
    pages = list(restore_pages(restorer, axes, read_page, op, callback))
    noises = {channel: (*result.noises, result.noise)[0] for page in pages for channel, result in page.items()}
    return replace(
        next(iter(pages[0].values())),
        image=assemble_stack("image"),
        error=assemble_stack("error") if restorer.uncertainty else None,
        noises=tuple(noises.values()),
        plane_noises=tuple(result.noise for page in pages for result in page.values()),
        seconds=time.perf_counter() - start_time,
    )
