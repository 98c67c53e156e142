"""Run a job from its composed config. Each job is the function `run` of the module `pnp.cli.JOB`."""

import os
import sys
from importlib import import_module
from typing import Any

from omegaconf import DictConfig, OmegaConf

from pnp.config.jobs import SCHEMAS
from pnp.config.schema import Settings, validate_settings


def resolve_config(config: DictConfig) -> Settings:
    """Return `config` as built-in containers, with its interpolations resolved."""
    settings: Any = OmegaConf.to_container(config, resolve=True)
    return settings


def run_job(job_name: str, settings: Settings, command: str) -> int:
    """Validate `settings` against the job's schema, run the job, and return its exit status."""
    job: Any = validate_settings(SCHEMAS[job_name], "", settings)
    # The job is imported before the path grows, so that a user's priors.py or solvers.py cannot shadow those packages.
    module = import_module(f"pnp.cli.{job_name}")
    if any(settings.get(key) for key in ("prior", "plugins", "metrics")):
        sys.path.append(os.getcwd())
    return module.run(job, command)
