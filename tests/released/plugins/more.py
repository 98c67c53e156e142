# ruff: noqa: I001
# more.py
from dataclasses import dataclass

import pnp


class Vignette(pnp.Operator):
    """The lower half of the picture gets a tenth of the light."""

    def forward(self, x):
        y = x.clone()
        y[..., self.shape[0] // 2 :, :] *= 0.1
        return y

    adjoint = forward


@pnp.register_task("vignette", sigma=0.01)
def vignette(shape, seed):
    return Vignette(shape)


@pnp.register_solver("ista", level=0.02, iterations=50)
@dataclass(frozen=True, kw_only=True)
class Ista(pnp.Solver):
    level: float

    def iterate(self, problem, prior, x):
        while True:
            x = problem.denoise(prior, x + problem.op.adjoint(problem.residual(x)), self.level)
            yield pnp.Step(x)
