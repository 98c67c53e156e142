"""`pnp.rank`, and the implementation that it shares with the command `pnp rank`."""

from collections.abc import Callable, Sequence
from typing import Any

from pnp.arrays.validation import fill_masked_values
from pnp.config.method_labels import label_methods
from pnp.config.noise import NoiseRequest, parse_noise_request
from pnp.config.registry import get_default_methods
from pnp.estimation.preparation import PreparedData, prepare_data
from pnp.operators import Operator
from pnp.pipeline.ranking import RankingRow, rank_prepared
from pnp.pipeline.rates import rank_by_rate, validate_rates


def rank(
    y: Any,
    op: Operator,
    methods: Any = None,
    *,
    noise: Any = None,
    sigma: float | None = None,
    scale: float | None = None,
    nonnegative: bool = False,
    rates: Sequence[float] | None = None,
    seed: int = 0,
    device: str = "cpu",
) -> list[RankingRow]:
    """Rank methods, best first, by cross-validation: the error with which each predicts held-out measurements.

    Denoising has no redundant measurements to hold out, and uses Monte Carlo SURE.

    Args:
        y, op, noise, sigma, scale, nonnegative, device: as in `restore`.
        methods: a list of methods or priors, or a mapping from labels to them.
        rates: sampling rates, in measurements per pixel. For each, the ranking uses only the first measurements.
        seed: selects the held-out measurements, and seeds any stochastic solver.

    Returns:
        one row per method and rate. A row has the `method`, the `prior`, `weights` and `solver` that ran, the mean
        squared `error` with its `standard_error`, the `image` from all measurements, an estimated `psnr` where one
        exists, and `tied`, which is true if the method does not differ significantly from the best.

    Example:
        >>> op = pnp.SinglePixel((16, 16), rate=0.5)
        >>> [row.method for row in pnp.rank(op(np.tri(16)), op, ["l2", "tv"], sigma=0)]
        ['tv', 'l2']
    """
    labeled_methods = label_methods(get_default_methods("rank") if methods is None else methods)
    request = parse_noise_request(noise, sigma)
    rows, _ = run_ranking(
        y,
        op,
        labeled_methods,
        request=request,
        scale=scale,
        nonnegative=nonnegative,
        rates=rates,
        seed=seed,
        device=device,
    )
    return rows


def run_ranking(
    y: Any,
    op: Operator,
    methods: dict[str, Any],
    *,
    request: NoiseRequest,
    scale: float | None,
    nonnegative: bool,
    rates: Sequence[float] | None,
    seed: int,
    device: str,
    on_prepared: Callable[[PreparedData], None] = lambda data: None,
    on_method_start: Callable[[str], None] = lambda label: None,
) -> tuple[list[RankingRow], PreparedData]:
    """Return the rows of `rank` for `methods`, a mapping from labels, and the data that they were ranked on.

    `on_prepared` is called once `y` and `rates` are validated, and `on_method_start` with each label before it runs.
    """
    data = prepare_data(fill_masked_values(y), op, request, scale, device, nonnegative, seed)
    if rates is not None:
        validate_rates(data.observation.op, rates)
    on_prepared(data)
    if rates is None:
        return rank_prepared(data, methods, seed, on_method_start=on_method_start), data
    return rank_by_rate(data, methods, rates, seed, on_method_start), data
