"""Contracts as lists of rules, and the reports that running them produces."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import torch

from priors.errors import format_exception

type Status = Literal["ok", "note", "FAULT"]


class CheckFailure(Exception):
    """Raised by a check when a component violates its contract. `suggested_fix` overrides that of the rule."""

    def __init__(self, message: str, suggested_fix: str | None = None) -> None:
        super().__init__(message)
        self.suggested_fix = suggested_fix


class CheckWarning(CheckFailure):
    """Raised by a check when a component satisfies its contract but has a limitation. It is reported as a `note`."""


@dataclass(frozen=True)
class Rule:
    """One clause of a contract.

    Args:
        description: the property, phrased to follow "It", such as "is linear".
        check: a function of the component that raises if the property does not hold.
        suggested_fix: the advice that is printed with a failure.
        severity: a failed `blocking` rule ends the run, because later rules would report its side effects. A failed
            `advisory` rule is only a `note`.
        is_applicable: a predicate of the component. The rule is skipped where it is false.
    """

    description: str
    check: Callable[[Any], object]
    suggested_fix: str
    severity: Literal["blocking", "required", "advisory"] = "required"
    is_applicable: Callable[[Any], bool] = lambda component: True


@dataclass(frozen=True)
class Finding:
    """The outcome of one rule. `found` is the observed behavior, if the `status` is not "ok"."""

    description: str
    status: Status = "ok"
    found: str = ""
    suggested_fix: str = ""

    def __str__(self) -> str:
        if self.status == "ok":
            return f"  ok     It {self.description}."
        heading = f"  {self.status:6} Checking that it {self.description}:"
        return "\n         ".join(filter(None, [heading, self.found.rstrip(".") + ".", self.suggested_fix]))


@dataclass(frozen=True)
class ComponentReport:
    """The findings for one component. `is_complete` is false if a blocking failure ended the run."""

    title: str
    findings: tuple[Finding, ...]
    is_complete: bool = True

    @property
    def ok(self) -> bool:
        """Whether no finding is a `FAULT`."""
        return all(finding.status != "FAULT" for finding in self.findings)

    def __str__(self) -> str:
        footer = [] if self.is_complete else ["  The remaining checks are skipped until this is fixed."]
        return "\n".join([self.title, *map(str, self.findings), *footer])


@dataclass(frozen=True, repr=False)
class CheckReport:
    """The result of `pnp.check`. It is truthy if there is no `FAULT`, and `str` gives the full report."""

    component_reports: tuple[ComponentReport, ...]

    @property
    def ok(self) -> bool:
        """Whether every component passed. A `note` does not fail a component."""
        return all(report.ok for report in self.component_reports)

    @property
    def faults(self) -> list[Finding]:
        """The contract violations, each with a `description`, what was `found`, and a `suggested_fix`."""
        return self._select_findings("FAULT")

    @property
    def notes(self) -> list[Finding]:
        """The limitations that the contracts allow."""
        return self._select_findings("note")

    @property
    def summary(self) -> str:
        """One line that lists the failed components, or all components if none failed."""
        if failed_titles := [report.title for report in self.component_reports if not report.ok]:
            return f"Failed: {', '.join(failed_titles)}."
        return f"Passed: {', '.join(report.title for report in self.component_reports)}."

    def _select_findings(self, status: Status) -> list[Finding]:
        return [finding for report in self.component_reports for finding in report.findings if finding.status == status]

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return "\n\n".join([*map(str, self.component_reports), self.summary])

    def __repr__(self) -> str:
        return f"<CheckReport: {self.summary}>"


@dataclass(frozen=True)
class Subject:
    """A component under test, which `build` constructs, and the rules of its contract."""

    component_type: str
    name: str
    build: Callable[[], Any]
    rules: Sequence[Rule]

    @torch.no_grad()  # as in `pnp.restore`
    def run_checks(self) -> ComponentReport:
        """Build the component, and return the findings of its applicable rules in order."""
        title = f"{self.component_type} {self.name}"
        try:
            component = self.build()
        except Exception as error:  # a user's code may raise anything
            failure = Finding("can be built", "FAULT", format_exception(error))
            return ComponentReport(title, (failure,), is_complete=False)
        findings = []
        for rule in self.rules:
            try:
                if rule.is_applicable(component):
                    rule.check(component)
                    findings.append(Finding(rule.description))
            except Exception as error:
                findings.append(_build_failure_finding(rule, error))
                if rule.severity == "blocking" and findings[-1].status == "FAULT":
                    return ComponentReport(title, tuple(findings), is_complete=False)
        return ComponentReport(title, tuple(findings))


def _build_failure_finding(rule: Rule, error: Exception) -> Finding:
    status: Status = "note" if isinstance(error, CheckWarning) or rule.severity == "advisory" else "FAULT"
    if isinstance(error, CheckFailure):
        return Finding(rule.description, status, str(error), error.suggested_fix or rule.suggested_fix)
    return Finding(rule.description, status, format_exception(error), rule.suggested_fix)
