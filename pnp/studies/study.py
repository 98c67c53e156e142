"""A comparison: every method on every image of every task, with no state shared between methods."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from pnp.arrays.validation import validate_device
from pnp.config.data import DataSet
from pnp.config.methods import load_method
from pnp.config.metrics import DEFAULT_METRICS, resolve_metrics
from pnp.config.schema import Settings
from pnp.config.tasks import Task
from pnp.io.datasets import Sample
from pnp.metrics.scoring import ScoringProtocol
from pnp.studies.cases import build_case, build_case_operator, build_setting_label
from pnp.studies.fingerprints import compute_fingerprint, hash_source_code
from pnp.studies.rows import Row
from pnp.studies.scores import build_metrics, select_columns
from pnp.studies.store import RunDirectory
from pnp.studies.trial import MethodEntry, Trial, TrialContext
from pnp.studies.workers import map_parallel
from priors.errors import InputError


@dataclass(frozen=True)
class StudyPart:
    """One data set under one task, seed and scoring protocol."""

    data: DataSet
    task: Task
    scoring: ScoringProtocol


@dataclass(frozen=True)
class _ValidatedPart(StudyPart):
    load_first_sample: Callable[[], Sample]
    """Loads the first image that the task can measure."""
    setting: str
    """The value of the `setting` column."""


class Study:
    """A validated comparison.

    The constructor raises InputError for a name, pairing, setting, shape or metric that can run on no image, before
    any solver runs.

    Args:
        parts: the data sets and tasks.
        methods: the methods by label.
        metric_settings: the result of `resolve_metrics`.
        estimate_noise: withhold the simulated noise model from the methods.
        device: the torch device of the solvers.
        plugin_modules: the names of the user's modules that may affect the restored images.
    """

    def __init__(
        self,
        parts: list[StudyPart],
        methods: dict[str, Any],
        metric_settings: dict[str, Settings],
        estimate_noise: bool = False,
        device: str = "cpu",
        plugin_modules: tuple[str, ...] = (),
    ) -> None:
        validate_device(device)
        if not parts:
            raise InputError("a list of settings is empty, which leaves nothing to compare; give it a value")
        self.estimate_noise = estimate_noise
        self.device = device
        self.plugin_modules = plugin_modules
        self.methods = {label: MethodEntry(load_method(method)) for label, method in methods.items()}
        self.parts = [self._validate_part(part) for part in parts]
        self.metrics = build_metrics(
            resolve_metrics(DEFAULT_METRICS) | metric_settings,
            self.parts[0].load_first_sample().image,
            self.parts[0].scoring,
        )
        self.columns = select_columns(metric_settings, self.metrics)
        """The metrics that the tables show."""

    @property
    def row_count(self) -> int:
        """The number of rows that `generate_rows` yields."""
        return len(self.methods) * sum(len(part.data.sample_loaders) for part in self.parts)

    @property
    def image_names(self) -> set[str]:
        """The names of the images of all parts."""
        return {name for part in self.parts for name in part.data.sample_loaders}

    def generate_image_shapes(self) -> Iterator[tuple[int, ...]]:
        """Yield the shape of each readable image, loading them lazily."""
        for part in self.parts:
            for load_sample in part.data.sample_loaders.values():
                with suppress(InputError):
                    yield load_sample().image.shape

    def resolve_config(self) -> Settings:
        """Return everything that affects the restored images. Metrics are excluded, so a stored run can gain more."""
        seeds = list(dict.fromkeys(part.task.seed for part in self.parts))
        return {
            "seed": seeds if len(seeds) > 1 else seeds[0],
            "estimate_noise": self.estimate_noise,
            "device": self.device,
            "code": self._hash_code(),
            "parts": list(map(self._resolve_part_config, self.parts)),
            "methods": {
                label: {kind: entry.resolve_settings(kind) for kind in entry.plans}
                for label, entry in self.methods.items()
            },
        }

    def generate_trials(self, directory: RunDirectory | None = None) -> Iterator[Trial]:
        """Yield a trial for each image of each part. The trials store their results in `directory`, if given."""
        code_hashes = self._hash_code() if directory else {}
        context = TrialContext(self.methods, self.metrics, self.estimate_noise, self.device, directory, code_hashes)
        for part in self.parts:
            for image, load_sample in part.data.sample_loaders.items():
                row: Row = {"image": image, "task": part.task.name, "setting": part.setting, "seed": part.task.seed}
                row |= {"data": part.data.selection.name, "protocol": str(part.scoring)}
                yield Trial(row, load_sample, part.task, part.scoring, context)
            part.task.release_operator()

    def generate_rows(
        self,
        directory: RunDirectory | None = None,
        on_status: Callable[[str], None] = lambda text: None,
        workers: int = 1,
    ) -> Iterator[Row]:
        """Run the methods, and yield a row for each image and method. Rows stored in `directory` are reused.

        `on_status` gets a progress message for work that is not reused. One worker runs all methods on an image, so
        that their `seconds` are comparable.
        """
        if workers == 1:
            for trial in self.generate_trials(directory):
                yield from trial.generate_rows(on_status)
            return
        trials = list(self.generate_trials(directory))
        for rows in map_parallel(partial(_run_trial, trials), range(len(trials)), workers):
            if not all(row.get("reused") for row in rows):
                on_status(f"finished {rows[0]['image']}")
            yield from rows

    def _validate_part(self, part: StudyPart) -> _ValidatedPart:
        """Build every method's plan for the first usable image. Raise the first image's error if none is usable."""
        errors = []
        for load_sample in part.data.sample_loaders.values():
            try:
                sample = load_sample()
                part.scoring.compute_psnr(sample.image, sample.image)  # validates the border
                op = build_case_operator(sample, part.task, allow_placeholder=True)
                setting = build_setting_label(sample, op, part.task, self.estimate_noise)
            except InputError as error:
                errors.append(error)
                continue
            for entry in self.methods.values():
                entry.resolve_plan(op)
            return _ValidatedPart(part.data, part.task, part.scoring, load_sample, setting)
        raise errors[0]

    def _hash_code(self) -> dict[str, str]:
        """Return the hashes of pnp's code and of the modules behind the plugins, tasks, noise models and methods."""
        modules = [*self.plugin_modules]
        for part in self.parts:
            modules += [part.task.operator_factory.target.__module__, type(part.task.noise.model).__module__]
        for entry in self.methods.values():
            modules += [module for plan in entry.plans.values() for module in plan.modules]
        return hash_source_code(modules)

    def _resolve_part_config(self, part: _ValidatedPart) -> Settings:
        task = {"name": part.task.name, **part.task.operator_factory.keywords}
        # Arrays, operator instances and noise instances have no settings, so hashes of their content identify them.
        data = part.data.settings or {
            name: compute_fingerprint(load_sample().image) for name, load_sample in part.data.sample_loaders.items()
        }
        if part.task.is_operator_instance or not part.task.noise.settings.keys() - {"name"}:
            task["first_case"] = build_case(part.load_first_sample(), part.task, self.estimate_noise).fingerprint
        metric = vars(part.scoring) | {"protocol": str(part.scoring)}
        return {"data": data, "task": task, "noise": part.task.noise.settings, "metric": metric, "seed": part.task.seed}


def _run_trial(trials: list[Trial], index: int) -> list[Row]:
    """Return the rows of `trials[index]`. Earlier tasks' operators are released, so a worker holds only one."""
    for earlier_trial in trials[:index]:
        if earlier_trial.task is not trials[index].task:
            earlier_trial.task.release_operator()
    return list(trials[index].generate_rows())
