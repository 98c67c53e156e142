"""The schema of `demo`."""

from dataclasses import dataclass
from typing import Any

from pnp.config.jobs.comparing import FIGURE_FORMATS
from pnp.config.schema import Settings
from priors.errors import InputError, make_unknown_name_error


@dataclass
class DemoJob:
    names: list[str]
    image: str | None
    plugins: Any
    prior: Settings
    out: str | None
    format: str
    overwrite: bool
    port: int | None
    browser: bool

    def __post_init__(self) -> None:
        if self.format not in FIGURE_FORMATS:
            raise make_unknown_name_error("format", self.format, FIGURE_FORMATS)
        if self.format != "png" and not self.out:
            raise InputError(f"format={self.format} applies only to saved figures; add out=DIRECTORY")
        if (self.image is not None or self.plugins or self.prior) and not (self.names or self.out):
            raise InputError(
                "image=, plugins= and prior= apply to a lesson; name the lesson, as in `pnp demo plug image=photo.jpg`"
            )
        if self.port is not None and (self.out or not self.names):
            raise InputError(
                f"port={self.port} applies only to an interactive lesson, as in `pnp demo sparse port=2718`"
            )
        if len(self.names) > 1 and not self.out:
            raise InputError(
                f"only one lesson is opened at a time, not {self.names}; add out=DIRECTORY to save the figures of all"
            )
