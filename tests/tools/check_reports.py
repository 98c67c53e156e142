"""Assertions on the reports of `pnp.check`, and a constructor of component classes for them."""


def make_subclass(base, **members):
    return type("Mine", (base,), members)


def assert_first_fault_contains(report, expected_text):
    assert not report, str(report)
    assert expected_text in str(report.faults[0]), str(report)


def assert_passes_with_note(report, expected_text):
    assert report and report.notes, str(report)
    assert expected_text in str(report.notes[0]), str(report)


def assert_passes_without_notes(report):
    assert report and not report.notes, str(report)
