"""`pnp list`: the registered components, and which priors and solvers are compatible."""

from pnp.cli.terminal import print_message, print_table
from pnp.config.choices import ComponentChoice
from pnp.config.jobs.inspection import ListJob
from pnp.config.plugins import load_plugins
from pnp.config.priors import build_prior
from pnp.config.registry import DATA, EXPERIMENTS, METHODS, METRICS, NOISES, PRIORS, SOLVERS, TASKS
from pnp.config.solvers import build_solver, find_compatible_solvers
from pnp.report.tables import Table
from priors.base import AnalysisPrior, PriorSpec, SupportsLikelihood, SupportsScore
from priors.errors import format_exception

CAPABILITIES = {"score": SupportsScore, "filters": AnalysisPrior, "likelihood": SupportsLikelihood}
OTHER_REGISTRIES = {
    "methods": METHODS,
    "tasks": TASKS,
    "noise": NOISES,
    "metrics": METRICS,
    "data": DATA,
    "experiments": EXPERIMENTS,
}


def run(job: ListJob, command: str) -> int:
    """Print the tables of priors, and the names in the other registries."""
    load_plugins(job.plugins)
    solver_names = SOLVERS.list_names()
    solver_rows, spec_rows = [], []
    notes = ["damp and vamp also need random patterns.", *_collect_solver_errors()]
    for name in PRIORS.list_names():
        try:
            prior = build_prior(ComponentChoice(name)).component
            compatible_solvers = find_compatible_solvers(prior)
            spec_cells = _format_spec(prior.spec)
        except Exception as error:  # a user's prior may raise anything, and must not hide the others
            notes.append(f"prior {name}: {format_exception(error)}")
            continue
        capabilities = [capability for capability, protocol in CAPABILITIES.items() if isinstance(prior, protocol)]
        solver_rows.append([name, *("yes" if solver in compatible_solvers else "-" for solver in solver_names)])
        spec_rows.append([name, *spec_cells, ", ".join(["denoise", *capabilities])])
    print_table(Table("Priors and their compatible solvers", ["prior", *solver_names], solver_rows, notes))
    spec_header = ["prior", "axes", "channels", "other spec", "capabilities"]
    print_table(Table("What each prior declares", spec_header, spec_rows, ["Adapters convert all other inputs."]))
    print_message("")
    for title, registry in OTHER_REGISTRIES.items():
        print_message(f"{title}: {', '.join(registry.list_names())}")
    return 0


def _collect_solver_errors() -> list[str]:
    """Return one line for each of the user's solvers that cannot be built."""
    errors = []
    for name in SOLVERS.user_entries:
        try:
            build_solver(ComponentChoice(name), build_prior(ComponentChoice("l2")).component, "random", {})
        except Exception as error:  # a user's solver may raise anything
            errors.append(f"solver {name}: {format_exception(error)}")
    return errors


def _format_spec(spec: PriorSpec) -> list[str]:
    """Return three cells: the numbers of spatial axes, the channel counts, and the other non-default fields."""
    default = PriorSpec()
    is_declared = {
        "range {:g}..{:g}".format(*spec.value_range): spec.value_range != default.value_range,
        f"size multiple {spec.size_multiple}": spec.size_multiple != default.size_multiple,
        "sigma map": bool(spec.sigma_map_channels),
        "no autograd": not spec.is_differentiable,
        "iterate-trained": spec.is_iterate_trained,
    }
    counts = ["any" if values is None else ",".join(map(str, values)) for values in (spec.spatial_dims, spec.channels)]
    return [*counts, ", ".join(text for text, applies in is_declared.items() if applies) or "-"]
