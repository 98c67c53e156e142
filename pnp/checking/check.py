"""The public function `pnp.check`."""

from typing import Any

from pnp.checking.rules import CheckReport
from pnp.checking.subjects import OptionalShape, resolve_subjects


def check(component: Any, /, *, shape: OptionalShape = None, quiet: bool = False, **settings: Any) -> CheckReport:
    """Test a prior, operator, task, noise model or solver against its contract, and suggest a fix for each failure.

    The report is printed and returned. It is truthy if the component passed, and lists its `faults` and `notes`.

    Args:
        component: an instance, a class, a registered name, a torch module, or a denoising function `(x, sigma)`.
        shape: the image size for an operator class, a task or a noise model that requires a certain one. For an
            operator class it may be a `pnp.Space`.
        quiet: whether to omit printing the report.
        settings: arguments of a class or a function, or overrides of its registered settings.

    Example:
        >>> class Offset(pnp.Operator):
        ...     def forward(self, x):
        ...         return x + 0.1
        >>> report = pnp.check(Offset, quiet=True)
        >>> report.ok, report.faults[0].found
        (False, 'forward is not linear: it does not give zero for zero')
    """
    report = CheckReport(tuple(subject.run_checks() for subject in resolve_subjects(component, shape, settings)))
    if not quiet:
        print(report)
    return report
