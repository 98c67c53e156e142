"""`-m`: run one job for each combination of the listed values, through one of Hydra's launchers.

Hydra gives job `n` the directory `<sweep directory>/n`, where the job records its outcome in a marker file.
"""

import hashlib
import os
import shlex
import shutil
import sys
from argparse import ArgumentParser
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest.mock import patch

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import DictConfig

from pnp.cli.dispatch import resolve_config, run_job
from pnp.cli.overrides import quote_string
from pnp.config.registry import CONF_DIRECTORY
from pnp.config.schema import Settings, read_yaml
from priors.errors import InputError, wrap_user_errors

OUTPUT_KEYS = {"restore": "output", "tune": "out"}
PARTITION_KEYS = {"restore": "share", "tune": "methods"}
"""Jobs that differ only in this setting write different files, so they can use one output directory."""
DONE_MARKER, FAILED_MARKER, ERROR_MARKER = "done", "failed", "error.txt"

OutputAssigner = Callable[[Settings, Path], Settings]
"""Takes a job's settings and its Hydra directory, and returns the settings with that job's own output."""


def run_sweep(job_name: str, arguments: list[str], overrides: list[str]) -> int:
    """Run a sweep and return its exit status. The same command resumes it."""
    command = shlex.join(["pnp", job_name, "-m", *arguments])
    if job_name == "compare":
        return _run_comparison_sweep(arguments, overrides, command)
    if job_name not in OUTPUT_KEYS:
        raise InputError(f"-m applies to `pnp compare`, `pnp restore` and `pnp tune`, not to `pnp {job_name}`")
    assign_output = partial(_assign_numbered_output, _select_numbered_key(job_name, overrides))
    # The arguments are not sorted, because their order determines the job numbers.
    identity = _hash_arguments([job_name, *arguments], ("hydra", "overwrite=", "workers="))
    sweep_directory = Path(f".pnp-sweep-{identity}")
    _launch_jobs(job_name, overrides, sweep_directory, command, assign_output)
    _raise_first_error(sweep_directory)
    if any(sweep_directory.glob(f"*/{FAILED_MARKER}")):
        return 1
    shutil.rmtree(sweep_directory)
    return 0


def _select_numbered_key(job_name: str, overrides: list[str]) -> str | None:
    """Return the output setting that needs each job's number, or `None` if the jobs write different files anyway."""
    parsed = OverridesParser.create().parse_overrides(overrides)
    swept_keys = {override.key_or_group for override in parsed if override.is_sweep_override()}
    output_key, partition_key = OUTPUT_KEYS[job_name], PARTITION_KEYS[job_name]
    if job_name == "restore" and all(override.key_or_group != output_key for override in parsed):
        if other_keys := swept_keys - {partition_key, "input"}:
            raise InputError(f"a sweep over {min(other_keys)} requires output=, to which each job adds its number")
        return None
    return None if swept_keys <= {partition_key} or output_key in swept_keys else output_key


def _hash_arguments(arguments: list[str], ignored_prefixes: tuple[str, ...]) -> str:
    relevant = [argument for argument in arguments if not argument.startswith(ignored_prefixes)]
    return hashlib.sha256(shlex.join(relevant).encode()).hexdigest()[:8]


def _assign_numbered_output(key: str | None, settings: Settings, job_directory: Path) -> Settings:
    """Make job `n` write to `OUTPUT/n`, or to `OUTPUT_n.png` if the output is a file."""
    if key is None:
        return settings
    output = Path(settings[key]).expanduser()
    if key == "output" and Path(str(settings["input"])).expanduser().is_file() and not output.is_dir():
        return settings | {key: str(output.with_stem(f"{output.stem}_{job_directory.name}"))}
    (output / job_directory.name).mkdir(parents=True, exist_ok=True)
    return settings | {key: str(output / job_directory.name)}


def _assign_job_directory(settings: Settings, job_directory: Path) -> Settings:
    return settings | {"out": str(job_directory)}


def _run_comparison_sweep(arguments: list[str], overrides: list[str], command: str) -> int:
    """Make job `n` write to `out/n`, and write their merged report to `out`."""
    outputs = [
        argument.partition("=")[2] for argument in arguments if argument.startswith(("out=", "hydra.sweep.dir="))
    ]
    identity = _hash_arguments(sorted(arguments), ("out=", "hydra", "overwrite="))
    output_directory = Path(outputs[-1] if outputs else f"runs/sweep-{identity}").expanduser()
    identity_path = output_directory / "sweep.txt"
    is_resumed = identity_path.exists() and identity_path.read_text() == identity
    if output_directory.exists() and any(output_directory.iterdir()) and not is_resumed:
        raise InputError(f"{output_directory} holds other results; a sweep requires a new out=, or its own earlier one")
    try:
        output_directory.mkdir(parents=True, exist_ok=True)
        identity_path.write_text(identity)
        _launch_jobs("compare", overrides, output_directory, command, _assign_job_directory)
    finally:
        if list(output_directory.iterdir()) == [identity_path]:  # no job has started
            identity_path.unlink()
    _raise_first_error(output_directory)
    report_settings = {"names": [str(output_directory)], "out": str(output_directory), "overwrite": True}
    return run_job("report", read_yaml(CONF_DIRECTORY / "report.yaml") | report_settings, command)


def _launch_jobs(
    job_name: str, overrides: list[str], sweep_directory: Path, command: str, assign_output: OutputAssigner
) -> None:
    original_argv = sys.argv
    sys.argv = ["pnp", "--multirun", *overrides, f"hydra.sweep.dir={quote_string(str(sweep_directory))}"]
    os.environ["HYDRA_FULL_ERROR"] = "1"  # so that exceptions propagate, and are reported in one line
    os.environ["PYTHONSAFEPATH"] = "1"  # so that a user's priors.py does not shadow that package in the workers
    job_function = partial(_run_sweep_job, job_name, command, assign_output)
    try:
        # Since Python 3.14, argparse requires each help to be a string, and one of Hydra's is not. No public API
        # disables that check.
        with patch.object(ArgumentParser, "_check_help", lambda parser, action: None, create=True):
            hydra.main(str(CONF_DIRECTORY), job_name, version_base="1.3")(job_function)()
    finally:
        sys.argv = original_argv


def _run_sweep_job(job_name: str, command: str, assign_output: OutputAssigner, config: DictConfig) -> None:
    """Run one job in the launcher's process, unless it is already done, and write its marker file."""
    job_directory = Path(HydraConfig.get().runtime.output_dir)
    if (job_directory / DONE_MARKER).exists():
        return
    for marker in (FAILED_MARKER, ERROR_MARKER):
        (job_directory / marker).unlink(missing_ok=True)
    try:
        with wrap_user_errors():
            settings = assign_output(resolve_config(config), job_directory)
            status = run_job(job_name, settings, command)
    except InputError as error:
        (job_directory / ERROR_MARKER).write_text(str(error), encoding="utf-8")
        return
    if job_name == "compare":  # it resumes from its own rows, which also detect a change of the code
        return
    if status:
        (job_directory / FAILED_MARKER).touch()
    elif not settings.get("share"):  # a shard resumes from its log, because adding or removing a file reassigns others
        (job_directory / DONE_MARKER).touch()


def _raise_first_error(sweep_directory: Path) -> None:
    if path := min(sweep_directory.glob(f"*/{ERROR_MARKER}"), default=None):
        raise InputError(f"job {path.parent.name}: {path.read_text(encoding='utf-8')}")
