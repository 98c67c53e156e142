"""The schemas of `list` and `check`."""

from dataclasses import dataclass
from typing import Any


@dataclass
class ListJob:
    plugins: Any


@dataclass
class CheckJob:
    plugins: Any
    names: Any
    shape: list[int] | None
