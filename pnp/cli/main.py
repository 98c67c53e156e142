"""The entry point of the `pnp` command. Heavy libraries are imported only when a job needs them."""

import gc
import io
import os
import sys
import warnings
from functools import cache
from importlib import import_module
from typing import Any

from pnp import __version__
from priors.errors import InputError, make_unknown_name_error, wrap_user_errors

GC_THRESHOLD = 200_000
"""Allocations between two garbage collections. At 700, traversing torch's objects takes a fifth of a short job."""
JOB_HELP = {
    "compare": """Compare methods on the same simulated measurements.
  pnp compare
  pnp compare task=inpaint task.missing=0.8 methods=[tv,epll,cnn] data=DIRECTORY out=runs/a
  pnp compare task=deblur prior=lp prior.p=0.5 solver=irls
  pnp compare experiment=ride_table1
  pnp compare -m task.rate=0.1,0.2,0.3 hydra/launcher=joblib""",
    "restore": """Restore an image, a stack, a directory, or single-pixel readings. The noise is estimated.
  pnp restore input=noisy.png output=clean.png
  pnp restore input=shaky.png task=deblur task.kernel=kernel.png output=sharp.png
  pnp restore input=holes.png task=inpaint task.mask=mask.png method=auto output=filled.png
  pnp restore input=y.mat task=spc task.patterns=phi.mat task.shape=[64,64] output=scene.npy
  pnp restore input=DIRECTORY output=restored workers=2""",
    "rank": """Rank methods on your own measurements, without ground truth.
  pnp rank input=y.mat task=spc task.patterns=phi.mat task.shape=[64,64] methods=[tv,epll,cnn]
  pnp rank input=readings.csv task=spc task.patterns=dmd task.rate=[0.1,0.2,0.3]""",
    "patterns": """Write the frames that a single-pixel camera displays.
  pnp patterns task.patterns=hadamard task.shape=[64,64] task.rate=0.3 out=dmd
  pnp restore input=readings.csv task=spc task.patterns=dmd output=scene.tif""",
    "train": """Train a prior on a directory of images. The same command resumes.
  pnp train prior=ride data=DIRECTORY train.steps=2000 out=runs/my-ride""",
    "tune": """Search a method's settings on a tuning set, and write a method file.
  pnp tune methods=[mine] plugins=mine.py task=inpaint data=DIRECTORY out=tuned""",
    "report": """Merge finished comparisons into one table and one page.
  pnp report runs/a runs/b out=runs/both""",
    "list": """Show the priors, their compatible solvers, and all other registered names.
  pnp list plugins=mine.py""",
    "check": """Test your own priors, operators, noise models and solvers against their contracts.
  pnp check plugins=mine.py
  pnp check plugins=mine.py names=[lee] shape=[64,64]""",
    "demo": """List the lessons, open one, or write its figures.
  pnp demo
  pnp demo sparse
  pnp demo plug image=photo.jpg plugins=mine.py out=slides format=pdf""",
}


def _format_help(job: str | None) -> str:
    """Return the examples and settings of `job`, or the list of jobs if it is `None`."""
    if job is None:
        lines = "\n".join(f"  {name:8} {text.splitlines()[0]}" for name, text in JOB_HELP.items())
        return f"pnp {__version__}: plug-and-play image priors\n\nusage: pnp JOB [key=value ...]\n\n{lines}\n\n" + (
            "`pnp JOB --help` shows a job's examples and settings."
        )
    from importlib.resources import files

    return f"{JOB_HELP[job]}\n\n{(files('pnp.conf') / f'{job}.yaml').read_text(encoding='utf-8')}"


def run_command(arguments: list[str]) -> int:
    """Run one command line, and return its exit status."""
    job, *job_arguments = arguments or ["--help"]
    try:
        if job == "--version":
            print(__version__)
        elif job in ("-h", "--help", "help"):
            print(_format_help(None))
        elif job not in JOB_HELP:
            raise make_unknown_name_error("job", job, JOB_HELP)
        elif {"-h", "--help"} & set(job_arguments):
            print(_format_help(job))
        else:
            with wrap_user_errors():
                return import_module("pnp.cli.compose").compose_and_run(job, job_arguments)
    except (InputError, OSError, ArithmeticError) as error:
        print(f"pnp: {' '.join(str(error).split())}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("pnp: interrupted; the same command resumes compare, tune, train and directory jobs", file=sys.stderr)
        return 130
    except Exception as error:
        for argument in job_arguments:
            if argument.startswith("plugins=") and job != "check":
                error.add_note(f"If one of your own components is the cause, `pnp check {argument}` diagnoses it.")
        raise
    return 0


@cache  # so that a warning which every image raises is printed once
def _print_warning_once(text: str) -> None:
    print(f"pnp: warning: {text}", file=sys.stderr)


def _show_warning(
    message: Warning | str, category: type[Warning], filename: str, lineno: int, *_: Any, **__: Any
) -> None:
    """Print a warning in one line. A UserWarning names its cause, and any other also needs its source location."""
    _print_warning_once(str(message) if category is UserWarning else f"{filename}, line {lineno}: {message}")


def main() -> None:
    """Configure the process, run the command line, and exit with its status."""
    os.environ.setdefault("MPLBACKEND", "agg")
    # Use transparent huge pages for torch's large tensors on Linux. Page faults otherwise take 25% of a large job.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # the console's encoding may lack characters of a file name
            stream.reconfigure(errors="backslashreplace")
    warnings.showwarning = _show_warning
    gc.set_threshold(GC_THRESHOLD)
    status = run_command(sys.argv[1:])
    gc.freeze()  # skips the final garbage collection of all objects
    sys.exit(status)
