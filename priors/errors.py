"""The exception for invalid user input, and one-line formatting of exceptions that user code raises."""

import inspect
import sysconfig
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Any

BUILTIN_PACKAGES = ("pnp", "priors", "solvers")
LIBRARY_DIRECTORY_NAMES = {"site-packages", "dist-packages"}


class InputError(ValueError):
    """Raised for invalid input that the user can correct. The command prints the message and exits with status 2.

    Args:
        message: one line that names the cause and the remedy.

    Example:
        >>> try:
        ...     pnp.prior("tv").denoise(np.eye(8), sigma=-1)
        ... except pnp.InputError as error:
        ...     print(error)
        sigma must be 0 or more, not -1
    """


def make_unknown_name_error(category: str, name: object, valid_names: Iterable[str]) -> InputError:
    """Return the error for an unknown `name`. It lists the closest matches and all valid names."""
    names = sorted(valid_names)
    matches = get_close_matches(str(name).lower(), names, cutoff=0.5)
    hint = f"did you mean {' or '.join(matches)}? " if matches else ""
    return InputError(f"unknown {category} {name!r}: {hint}valid: {', '.join(names) or 'none'}")


def format_failure_status(error: Exception) -> str:
    """Return the one-line status of a result row whose method raised `error`."""
    return f"failed: {format_exception(error)}"


def format_exception(error: BaseException) -> str:
    """Return `error` as one line, prefixed with its location in user code if it has one."""
    text = error.msg if isinstance(error, SyntaxError) else str(error)
    if not isinstance(error, InputError):
        text = f"{type(error).__name__}: {text}".removesuffix(": ")
    location = _find_user_location(error)
    return " ".join((text if location is None or location in text else f"{location}: {text}").split())


@contextmanager
def wrap_user_errors() -> Iterator[None]:
    """Convert an exception from user code to an InputError that names its file and line. Others propagate."""
    try:
        yield
    except (Exception, SystemExit) as error:
        if _find_user_location(error) is None:
            raise
        raise InputError(format_exception(error)) from error


def _find_user_location(error: BaseException) -> str | None:
    """Return the innermost line of user code in the traceback of the cause of `error`, or else of `error` itself."""
    if error.__cause__ and (location := _find_user_location(error.__cause__)):
        return location
    if isinstance(error, SyntaxError) and _is_user_code(error.filename, ""):
        return _format_location(str(error.filename), error.lineno)
    for frame, line_number in reversed(list(traceback.walk_tb(error.__traceback__))):
        code = frame.f_code
        if _is_user_code(code.co_filename, frame.f_globals.get("__name__", "")):
            suffix = "" if code.co_name.startswith("<") else f", in {code.co_name}"
            return _format_location(code.co_filename, line_number) + suffix
    return None


def format_qualified_name(code: Any) -> str:
    """Return the name of a class or function, followed by its file and line if it is user code."""
    name = getattr(code, "__name__", type(code).__name__)
    try:
        file, line_number = inspect.getsourcefile(code), inspect.getsourcelines(code)[1]
    except OSError, TypeError:  # defined interactively, or compiled
        return name
    return f"{name} ({_format_location(str(file), line_number)})" if _is_user_code(file, code.__module__) else name


def _is_user_code(file: str | None, module: str) -> bool:
    path = Path(file or "")
    is_library = LIBRARY_DIRECTORY_NAMES & set(path.parts) or path.is_relative_to(sysconfig.get_path("stdlib"))
    return path.suffix == ".py" and not is_library and module.partition(".")[0] not in BUILTIN_PACKAGES


def _format_location(file: str, line_number: int | None) -> str:
    path = Path(file)
    return f"{path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path}, line {line_number}"
