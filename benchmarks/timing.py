"""Time complete jobs, and the terms of their lower bounds: the network's forward passes and the import of torch."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

import pnp
from priors.cnn.model import UNet

MONITOR_SCRIPT = """
import resource, subprocess, sys, time
start_time = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start_time, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
"""A small intermediate process, because a child inherits the peak memory of its parent."""


@dataclass(frozen=True)
class Timing:
    """Wall-clock time, with the time in the network for a call, or the peak memory for a process."""

    seconds: float
    network_seconds: float = 0.0
    peak_gigabytes: float = 0.0


def time_call(function: Callable[[], Any]) -> Timing:
    """Return the duration of `function()`, and the part of it spent in `UNet.forward`."""
    original_forward = UNet.forward
    durations = []

    def time_forward(*arguments: Any, **keywords: Any) -> Any:
        start_time = time.perf_counter()
        output = original_forward(*arguments, **keywords)
        durations.append(time.perf_counter() - start_time)
        return output

    with patch.object(UNet, "forward", time_forward):
        start_time = time.perf_counter()
        function()
        return Timing(time.perf_counter() - start_time, sum(durations))


def time_process(directory: Path, *arguments: str, repeat_count: int = 1, **environment: str) -> Timing:
    """Return the fastest of `repeat_count` runs of `python ARGUMENTS` in the working directory `directory`."""
    command = [sys.executable, "-S", "-c", MONITOR_SCRIPT, sys.executable, *arguments]
    timings = []
    for _ in range(repeat_count):
        process = subprocess.run(
            command, cwd=directory, env=os.environ | environment, check=True, stdout=subprocess.PIPE
        )
        seconds, kilobytes = map(float, process.stdout.split())
        timings.append(Timing(seconds, peak_gigabytes=kilobytes / 1e6))
    return min(timings, key=lambda timing: timing.seconds)


def time_command(directory: Path, command_line: str, repeat_count: int = 1, **environment: str) -> Timing:
    """Return the fastest of `repeat_count` runs of `pnp COMMAND_LINE`."""
    return time_process(directory, "-m", "pnp", *command_line.split(), repeat_count=repeat_count, **environment)


@cache
def time_torch_import() -> float:
    """Return the seconds of a process that only imports torch, which is a lower bound for every command."""
    return time_process(Path.cwd(), "-c", "import torch", repeat_count=5).seconds


def time_denoiser_pass(images: list[np.ndarray]) -> float:
    """Return the total seconds of one `denoise` call of `cnn` on each of `images`, after a warm-up."""
    prior = pnp.prior("cnn")
    prior.denoise(images[0][:600, :600], 0.1)
    return time_call(lambda: [prior.denoise(image, 0.1) for image in images]).seconds
