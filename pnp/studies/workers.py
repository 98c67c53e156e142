"""A parallel map over worker processes, whose results equal those of a serial map."""

import gc
import hashlib
import multiprocessing
import os
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from pnp.config.jobs.base import validate_worker_count
from pnp.config.plugins import MODULE_PREFIX, load_plugins
from pnp.config.registry import METRICS, NOISES, PRIORS, SOLVERS, TASKS
from priors.errors import InputError, wrap_user_errors

PLUGIN_REGISTRIES = (PRIORS, SOLVERS, TASKS, NOISES, METRICS)
_function_cache: dict[str, Callable[[Any], Any]] = {}
"""In a worker: the most recent function, by the hash of its pickle, so that its cached state serves the next item."""


def map_parallel[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], workers: int
) -> Iterator[Result]:
    """Return `map(function, items)`, evaluated by `workers` processes, or one per core for -1.

    The workers divide the cores equally, and get this process's plugins and registrations.
    """
    if validate_worker_count(workers) == 1:
        return map(function, items)
    import cloudpickle  # Deferred: a serial run needs neither library.
    import joblib

    plugin_paths = [str(module.__file__) for name, module in sys.modules.items() if name.startswith(MODULE_PREFIX)]
    try:
        pickled = cloudpickle.dumps(([registry.user_entries for registry in PLUGIN_REGISTRIES], function))
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(f"workers={workers} requires picklable components, but {error}; omit workers") from error
    payload_hash = hashlib.sha256(pickled).hexdigest()
    payload = np.frombuffer(pickled, np.uint8)  # joblib sends a large array once, as a memory-mapped file
    calls = (joblib.delayed(_process_item)(payload_hash, plugin_paths, payload, item) for item in items)
    pool = joblib.Parallel(workers, return_as="generator", initializer=gc.set_threshold, initargs=gc.get_threshold())
    return pool(calls)


def _process_item(payload_hash: str, plugin_paths: list[str], payload: np.ndarray, item: Any) -> Any:
    with wrap_user_errors():
        if payload_hash not in _function_cache:
            load_plugins([path for path in plugin_paths if os.path.exists(path)])
            registrations, function = pickle.loads(payload.data)
            for registry, entries in zip(PLUGIN_REGISTRIES, registrations, strict=True):
                registry.user_entries = entries
            if not _function_cache and multiprocessing.parent_process():
                gc.freeze()  # joblib runs the collector in a worker every second, and torch has many objects
            _function_cache.clear()
            _function_cache[payload_hash] = function
        return _function_cache[payload_hash](item)
