"""Short labels for paths."""

from collections.abc import Iterable
from pathlib import Path


def get_unique_path_labels(paths: Iterable[Path]) -> dict[Path, str]:
    """Return, for each path, the fewest trailing components that distinguish it from all the others."""
    unique_paths = set(paths)

    def find_shortest_label(path: Path) -> str:
        for length in range(1, len(path.parts)):
            if all(other.parts[-length:] != path.parts[-length:] for other in unique_paths - {path}):
                return "/".join(path.parts[-length:])
        return path.as_posix() if path.parts else ""

    return {path: find_shortest_label(path) for path in unique_paths}
