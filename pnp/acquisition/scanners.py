"""Build the acquisition of MRI k-space data or of a CT sinogram."""

from pathlib import Path

import numpy as np

from pnp.acquisition.task import Acquisition, AcquisitionTask
from pnp.operators import Fourier
from pnp.tasks.scanners import MASK_NAMES, is_centered, parse_angles, read_sampling_mask
from priors.errors import InputError, make_unknown_name_error

ORIGINS = ("centre", "corner")


def build_mri_acquisition(path: Path, samples: np.ndarray, task: AcquisitionTask, seed: int) -> Acquisition:
    """Return the acquisition of k-space data: a vector with one sample per mask entry, or a zero-filled 2-D array."""
    samples = samples.squeeze()
    if samples.ndim > 2:
        raise InputError(f"{path} has k-space data of shape {samples.shape}; provide one slice of one coil")
    mask = _resolve_sampling_mask(samples, task, seed)
    if samples.ndim == 1 and len(samples) != mask.sum():
        raise InputError(f"{path} has {len(samples)} samples, but task.mask selects {mask.sum()} frequencies")
    spectrum = np.where(mask, samples, 0) if samples.ndim == 2 else _scatter_samples(samples, mask)
    if is_centered(np.nan_to_num(np.abs(spectrum)) ** 2):
        mask = np.fft.ifftshift(mask)
        spectrum = _shift_origin_to_corner(np.fft.ifftshift(spectrum), task.options.origin)
    elif task.options.origin:
        spectrum = _shift_origin_to_corner(spectrum, task.options.origin)
    op = Fourier(mask)
    op.preprocessing_note = f"{mask.mean():.1%} of the frequencies measured"
    return Acquisition.from_measurements(op, spectrum[mask])


def _resolve_sampling_mask(samples: np.ndarray, task: AcquisitionTask, seed: int) -> np.ndarray:
    """Return the mask from its file, or else the non-zero entries of 2-D data, or else the task's named mask."""
    mask_setting = task.operator_settings["mask"]
    shape = samples.shape if samples.ndim == 2 else task.options.shape
    if mask_setting not in MASK_NAMES:
        return read_sampling_mask(mask_setting, shape)
    if shape is None:
        raise InputError("a vector of k-space samples requires task.mask=FILE, or the image size in task.shape")
    return samples != 0 if samples.ndim == 2 else task.factory(shape, seed).mask


def _scatter_samples(samples: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Return the zero-filled spectrum of a sample vector.

    MATLAB lists masked entries in column-major order, and NumPy in row-major order. The correct order is the one whose
    magnitudes have the lower total variation.
    """
    row_major, column_major = np.zeros((2, *mask.shape), samples.dtype)
    row_major[mask] = samples
    column_major.T[mask.T] = samples

    def compute_total_variation(spectrum: np.ndarray) -> float:
        root_magnitude = np.sqrt(np.nan_to_num(np.abs(spectrum)))
        return sum(float(np.abs(root_magnitude - np.roll(root_magnitude, 1, axis)).sum()) for axis in (0, 1))

    return min((row_major, column_major), key=compute_total_variation)


def _shift_origin_to_corner(spectrum: np.ndarray, origin: str | None) -> np.ndarray:
    """Return `fft2(x)`. For `origin="centre"`, `spectrum` is `fft2(ifftshift(x))`, which differs by a phase ramp."""
    if origin is None:
        raise InputError(
            "the spectrum is centered; add task.origin=centre if it is fftshift(fft2(ifftshift(x))), as scanners save "
            "it, or task.origin=corner for fftshift(fft2(x))"
        )
    if origin not in ORIGINS:
        raise make_unknown_name_error("task.origin", origin, ORIGINS)
    if origin == "corner":
        return spectrum
    row_ramp, column_ramp = (np.exp(-2j * np.pi * np.fft.fftfreq(size) * (size // 2)) for size in spectrum.shape)
    return spectrum * row_ramp[:, None] * column_ramp


def build_ct_acquisition(sinogram: np.ndarray, task: AcquisitionTask, seed: int) -> Acquisition:
    """Return the acquisition of a sinogram of shape `(detectors, views)`, or its transpose if only that fits."""
    view_count = len(parse_angles(task.operator_settings["angles"]))
    if view_count not in sinogram.shape or sinogram.ndim != 2:
        raise InputError(f"the sinogram of shape {sinogram.shape} has no axis of {view_count} views; check task.angles")
    sinogram = sinogram if sinogram.shape[1] == view_count else sinogram.T
    detector_count = len(sinogram)
    if (specified_count := task.operator_settings["detectors"]) not in (None, detector_count):
        raise InputError(f"task.detectors={specified_count}, but the sinogram has {detector_count} detectors; omit it")
    if task.options.shape is None:
        inscribed_size = int(detector_count / 2**0.5)
        raise InputError(
            f"task=ct requires the image size: task.shape=[{detector_count},{detector_count}] spans the detectors, and "
            f"[{inscribed_size},{inscribed_size}] matches scikit-image's radon with circle=False"
        )
    return Acquisition.from_measurements(task.factory(task.options.shape, seed, detectors=detector_count), sinogram)
