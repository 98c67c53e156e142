"""Compose a job's config with Hydra, and run it once or as a sweep."""

import shlex

import hydra
from hydra.errors import HydraException
from omegaconf.errors import OmegaConfBaseException

from pnp.cli.dispatch import resolve_config, run_job
from pnp.cli.overrides import translate_arguments
from pnp.config.jobs import SCHEMAS
from pnp.config.registry import CONF_DIRECTORY
from pnp.config.schema import validate_setting_names
from priors.errors import InputError

SWEEP_FLAGS = ("-m", "--multirun")


def compose_and_run(job_name: str, arguments: list[str]) -> int:
    """Run a job with its command-line arguments, and return the exit status."""
    is_sweep = any(argument in SWEEP_FLAGS for argument in arguments)
    arguments = [argument for argument in arguments if argument not in SWEEP_FLAGS]
    overrides = translate_arguments(job_name, arguments, is_sweep)
    _validate_override_keys(job_name, overrides)
    try:
        if is_sweep:
            from pnp.cli.sweeps import run_sweep  # it imports unittest.mock and thus asyncio, which is slow

            return run_sweep(job_name, arguments, overrides)
        with hydra.initialize_config_dir(str(CONF_DIRECTORY), version_base="1.3"):
            settings = resolve_config(hydra.compose(job_name, overrides))
    except (HydraException, OmegaConfBaseException) as error:
        prefix = f"{override}: " if (override := getattr(error, "override", "")) else ""
        remedy = "" if is_sweep or "sweep" not in str(error) else "; write a list as [a,b], or add -m to sweep"
        raise InputError(f"{prefix}{str(error).strip().splitlines()[0]}{remedy}") from error
    return run_job(job_name, settings, shlex.join(["pnp", job_name, *arguments]))


def _validate_override_keys(job_name: str, overrides: list[str]) -> None:
    """Raise InputError for an unknown top-level setting, once instead of in each job of a sweep."""
    keys = [override.lstrip("+~").partition("=")[0].partition(".")[0] for override in overrides]
    hydra_groups = ("hydra", "experiment") if job_name == "compare" else ("hydra",)
    validate_setting_names(SCHEMAS[job_name], "", [key for key in keys if not key.startswith(hydra_groups)])
