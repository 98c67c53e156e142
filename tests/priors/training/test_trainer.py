import copy

import numpy as np
import pytest
import torch

from pnp.config.recipes import build_recipe
from priors.training.crops import CropSampler
from priors.training.trainer import DescentTrainer


class RegressionTrainer(DescentTrainer):
    def compute_loss(self, crops, rng):
        return compute_regression_loss(self.model)

    def compute_validation_metric(self):
        return 0.0


def compute_regression_loss(model):
    return (model(torch.eye(4, dtype=torch.float64)) - 1).square().mean()


@pytest.mark.slow
def test_interpolation_equals_learning_rate_schedule(rng):
    model = torch.nn.Linear(4, 4, dtype=torch.float64)
    expected_model = copy.deepcopy(model)
    optimizer, expected_optimizer = (torch.optim.AdamW(each.parameters(), 0.1) for each in (model, expected_model))
    recipe = build_recipe("ride", {"steps": 4, "patch": [1], "batch_pixels": 1})
    trainer = RegressionTrainer(model, [optimizer], CropSampler([np.zeros((1, 1))], 1), recipe)
    for index, factor in enumerate([1 / 1.04, 3 / 4, 2 / 4, 1 / 4]):
        trainer.run_step(index, rng)
        expected_optimizer.zero_grad()
        compute_regression_loss(expected_model).backward()
        torch.nn.utils.clip_grad_norm_(expected_model.parameters(), 1)
        expected_optimizer.param_groups[0]["lr"] = 0.1 * factor
        expected_optimizer.step()
    torch.testing.assert_close(model.state_dict(), expected_model.state_dict(), rtol=0, atol=1e-7)
