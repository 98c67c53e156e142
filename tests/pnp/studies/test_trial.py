import pickle

import pytest

from pnp.config.data import open_dataset
from pnp.config.metrics import resolve_metrics
from pnp.config.tasks import build_simulated_tasks
from pnp.metrics.scoring import ScoringProtocol
from pnp.studies.store import RunDirectory
from pnp.studies.study import Study, StudyPart


def compute_mse(estimate, truth):
    return ((estimate - truth) ** 2).mean(dtype=float)


@pytest.mark.slow
def test_pickled_trial_gives_same_rows(tmp_path):
    data = open_dataset({"name": "photos", "crop": 16})
    part = StudyPart(data, build_simulated_tasks("inpaint", 0)[0], ScoringProtocol())
    study = Study([part], {"l2": "l2"}, resolve_metrics([compute_mse]))
    trial = next(study.generate_trials(RunDirectory(tmp_path, "id", False)))
    (row,) = pickle.loads(pickle.dumps(trial)).generate_rows()
    assert list(trial.generate_rows()) == [row | {"reused": True}]
