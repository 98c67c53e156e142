"""The frames that a single-pixel camera displays, and the conversion of its readings to an operator's measurements."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch

from pnp.operators import Fourier, Matrix, Operator, SinglePixel
from pnp.operators.dense import validate_matrix_size
from pnp.operators.fourier import compute_squared_frequencies, mirror_spectrum
from pnp.tasks.patterns import subtract_pairs
from priors.errors import InputError, make_unknown_name_error

DESCRIPTION_FORMAT = 1
DESCRIPTION_FILENAME = "patterns.json"
SEQUENCE_FAMILIES = ("hadamard", "scrambled", "random", "fourier")
BATCH_PIXEL_COUNT = 2**22
"""Frames are generated in batches of about this many pixels."""


class _LowFrequencyFourier(Fourier):
    """Low-frequency sinusoids, which need the settings of low-sequency Hadamard patterns rather than those of MRI."""

    kind = Operator.kind
    skips_validation = True


@dataclass(frozen=True)
class PatternSequence:
    """Each binary pattern with its complement, or each sinusoid in `steps` phases. Both cancel ambient light."""

    patterns: str
    shape: tuple[int, int]
    rate: float
    seed: int = 0
    order: str = "sequency"
    pairs: str = "interleaved"
    steps: int = 4

    def __post_init__(self) -> None:
        for name, valid in (
            ("patterns", SEQUENCE_FAMILIES),
            ("pairs", ("interleaved", "halves")),
            ("steps", ("3", "4")),
        ):
            if str(getattr(self, name)) not in valid:
                raise make_unknown_name_error(f"task.{name}", getattr(self, name), valid)
        if not 0 < self.rate <= 1:
            raise InputError(f"task.rate is measurements per pixel, above 0 and at most 1, not {self.rate!r}")

    @classmethod
    def read_description(cls, path: Path) -> PatternSequence | None:
        """Return the sequence of the directory `path`, or None if `pnp patterns` did not write it."""
        if not (path / DESCRIPTION_FILENAME).is_file():
            return None
        try:
            content = json.loads((path / DESCRIPTION_FILENAME).read_bytes())
            if (version := content["format"]) == DESCRIPTION_FORMAT:
                return cls(**content["sequence"] | {"shape": tuple(content["sequence"]["shape"])})
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{path / DESCRIPTION_FILENAME} is damaged; copy it again, or rerun pnp patterns"
            ) from error
        raise InputError(
            f"{path} has format version {version}, and this pnp reads version {DESCRIPTION_FORMAT}; upgrade pnp"
        )

    def format_description(self) -> str:
        """Return the JSON text of `DESCRIPTION_FILENAME`."""
        return (
            json.dumps({"format": DESCRIPTION_FORMAT, "frames": len(self), "sequence": asdict(self)}, indent=2) + "\n"
        )

    @property
    def _pixel_count(self) -> int:
        return self.shape[0] * self.shape[1]

    @cached_property
    def operator(self) -> Operator:
        """The operator whose y is the result of `measurements`."""
        count = max(round(self.rate * self._pixel_count), 1)
        if self.patterns == "fourier":
            return _LowFrequencyFourier(_build_low_frequency_mask(self.shape, -(-count // 2)))
        if self.patterns == "random":
            validate_matrix_size(count, self._pixel_count)
            # Stored descriptions need a random stream that is equal in all NumPy versions, as RandomState's is.
            signs = 2 * np.random.RandomState(self.seed).randint(2, size=(count, self._pixel_count), dtype=np.int8) - 1
            return Matrix(signs * np.float32(self._pixel_count**-0.5), self.shape)
        family = "hadamard" if self.patterns == "hadamard" else "scrambled_hadamard"
        return SinglePixel(self.shape, self.rate, self.seed, family, self.order)

    def __len__(self) -> int:
        return self.operator.output.layout[0] * (self.steps if self.patterns == "fourier" else 2)

    def _generate_rows(self) -> Iterator[np.ndarray]:
        """Yield the operator's rows as images, each scaled to a peak of 1."""
        op = self.operator
        count = op.output.layout[0]
        for batch in torch.arange(count).split(max(BATCH_PIXEL_COUNT // self._pixel_count, 1)):
            rows = op.adjoint(torch.nn.functional.one_hot(batch, count)[:, None].float())[:, 0]
            yield from (rows / rows.abs().amax((1, 2), keepdim=True)).numpy()

    def generate_frames(self) -> Iterator[np.ndarray]:
        """Yield the `(H, W)` uint8 frames in display order."""
        if isinstance(self.operator, Fourier):
            rows, columns = np.ogrid[: self.shape[0], : self.shape[1]]
            for row, column in np.argwhere(self.operator.mask):
                cycles = row * rows / self.shape[0] + column * columns / self.shape[1]
                for step in range(self.steps):
                    yield np.rint(127.5 + 127.5 * np.cos(2 * np.pi * (cycles + step / self.steps))).astype(np.uint8)
            return
        for signs in ((1, -1),) if self.pairs == "interleaved" else ((1,), (-1,)):
            for row in self._generate_rows():
                yield from (np.uint8(255) * (sign * row > 0) for sign in signs)

    def demodulate_readings(self, readings: np.ndarray) -> np.ndarray:
        """Return y, from one detector reading per frame. The image's unit is the reading that a single pixel gives."""
        if len(readings) != len(self):
            raise InputError(f"there are {len(readings)} readings but {len(self)} frames; give one for each frame")
        op = self.operator
        if not isinstance(op, Fourier):
            unit_vector = torch.eye(1, op.output.layout[0])[None]
            return subtract_pairs(readings, self.pairs) * float(op.adjoint(unit_vector).abs().max())
        phases = np.exp(2j * np.pi * np.arange(self.steps) / self.steps)
        phase_steps = readings.reshape(-1, self.steps, *readings.shape[1:])
        return np.tensordot(phases, phase_steps, (0, 1)) * 4 / (self.steps * self._pixel_count**0.5)


def _build_low_frequency_mask(shape: tuple[int, int], count: int) -> np.ndarray:
    """Return a mask of the `count` lowest frequencies, with only one of each redundant pair k and −k."""
    indices = np.arange(shape[0] * shape[1]).reshape(shape)
    is_first = indices <= mirror_spectrum(indices)
    radius = np.where(is_first, compute_squared_frequencies(shape), np.inf)
    return is_first & (radius.argsort(None, stable=True).argsort().reshape(shape) < count)
