"""Match measurement files to their reference images by file name."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from priors.errors import InputError

REFERENCE_TOKEN = re.compile(r"mean|avg\d*|average|gt|groundtruth|truth|true|clean|ref|reference|target|sharp|hr")
MEASUREMENT_TOKEN = re.compile(r"real|noisy|noise|noised|measured|raw|input|single|blur|blurred|blurry|lr")
"""The tokens by which data sets such as PolyU, SIDD, Nam and FMD mark the role of a file."""

KeyFunction = Callable[[Path], object]


def _tokenize_stem(path: Path) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", path.stem.lower()))


def _has_token(path: Path, pattern: re.Pattern[str]) -> bool:
    return any(map(pattern.fullmatch, _tokenize_stem(path)))


def _get_sample_key(path: Path) -> tuple[str, ...]:
    """Return the tokens of the stem, without those that mark a role."""
    tokens = _tokenize_stem(path)
    return tuple(
        token for token in tokens if not (REFERENCE_TOKEN.fullmatch(token) or MEASUREMENT_TOKEN.fullmatch(token))
    )


def _get_unnumbered_sample_key(path: Path) -> tuple[str, ...]:
    """Return the sample key without a trailing exposure number."""
    tokens = _get_sample_key(path)
    return tokens[:-1] if len(tokens) > 1 and tokens[-1].isdigit() else tokens


MATCHING_RULES: tuple[tuple[KeyFunction, KeyFunction], ...] = (
    (lambda path: path.name, lambda path: path.name),
    (_tokenize_stem, _tokenize_stem),
    (_get_sample_key, _get_sample_key),
    (_get_sample_key, _get_unnumbered_sample_key),
)
"""The key functions of a reference and of a measurement, from the strictest rule to the loosest."""


def match_references(references: Sequence[Path], measurements: Sequence[Path]) -> tuple[dict[Path, Path], list[Path]]:
    """Return the reference of each measurement, and the measurements that have none.

    The two lists may overlap, as when one directory holds both. Role tokens then decide which files are references.
    """
    if {path.resolve() for path in references} & {path.resolve() for path in measurements}:
        marked = [path for path in references if _has_token(path, REFERENCE_TOKEN)]
        references = marked or [path for path in references if not _has_token(path, MEASUREMENT_TOKEN)]
        resolved_references = {path.resolve() for path in references}
        measurements = [path for path in measurements if path.resolve() not in resolved_references]
    pairs: dict[Path, Path] = {}
    for get_reference_key, get_measurement_key in MATCHING_RULES:
        references_by_key = defaultdict(list)
        for path in references:
            references_by_key[get_reference_key(path)].append(path)
        for path in measurements:
            matches = [] if path in pairs else references_by_key[get_measurement_key(path)]
            if len(matches) > 1:
                raise InputError(
                    f"{path.name} matches both {matches[0].name} and {matches[1].name}; rename or remove one"
                )
            if matches:
                pairs[path] = matches[0]
    if not pairs:
        raise InputError(
            "no measured file matches a reference; use matching names, such as a_noisy.png with a.png or a_mean.png"
        )
    unmatched = [path for path in measurements if path not in pairs]
    return {path: pairs[path] for path in measurements if path in pairs}, unmatched
