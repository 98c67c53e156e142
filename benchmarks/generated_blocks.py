"""Read and write the generated blocks of the README and docs/, between `<!-- NAME -->` and `<!-- end -->`."""

import html
import re
from collections.abc import Iterator
from pathlib import Path

from benchmarks.worker import REPOSITORY_ROOT
from pnp.report.tables import Table, format_markdown

END_MARKER = "<!-- end -->"


def publish_tables(name: str, tables: list[Table], write: bool = True) -> None:
    """Print `tables`. With `write`, also replace the block `name` with them."""
    publish_text(name, "\n".join(map(format_markdown, tables)), write)


def publish_text(name: str, text: str, write: bool = True) -> None:
    """Print `text`, which is Markdown that ends in a newline. With `write`, also replace the block `name` with it."""
    print(text, flush=True)
    if write:
        for path, prefix, _, suffix in _find_blocks(name):
            path.write_text(f"{prefix}{text}\n{suffix}", encoding="utf-8")


def read_tables(name: str) -> list[Table]:
    """Return the tables in the block `name`, without their titles and notes."""
    tables = []
    for _, _, block, _ in _find_blocks(name):
        for paragraph in block.split("\n\n"):
            if paragraph.startswith("|"):
                header, _, *rows = map(_parse_row, paragraph.splitlines())
                tables.append(Table("", header, rows))
    return tables


def _find_blocks(name: str) -> Iterator[tuple[Path, str, str, str]]:
    """Yield the path of each page with the block `name`, and its text before, inside and after the block."""
    for path in (REPOSITORY_ROOT / "README.md", *REPOSITORY_ROOT.glob("docs/*.md")):
        prefix, start_marker, remainder = path.read_text(encoding="utf-8").partition(f"<!-- {name} -->\n")
        if start_marker:
            block, _, suffix = remainder.partition(END_MARKER)
            yield path, prefix + start_marker, block, END_MARKER + suffix


def _parse_row(line: str) -> list[str]:
    """Return the unescaped cells of a row that `format_markdown` wrote."""
    return [html.unescape(re.sub(r"\\(.)", r"\1", cell)) for cell in line[2:-2].split(" | ")]
