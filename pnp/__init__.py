"""pnp: every image prior in every solver that can use it.

The public names are listed in __init__.pyi. They load on first use, so importing is quick.
"""

from importlib.util import find_spec
from pathlib import Path

import lazy_loader

__version__ = "0.1.0"

for _package in ("priors", "solvers"):
    _spec = find_spec(_package)
    _found = _spec and (_spec.origin or next(iter(_spec.submodule_search_locations or ()), None))
    if _found and Path(_found).resolve().parent != Path(__file__).resolve().parent.parent / _package:
        raise ImportError(f"{_found} hides pnp's own `{_package}` package; rename it, or run from another directory")

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
