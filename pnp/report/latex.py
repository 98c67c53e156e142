"""LaTeX serialization of a table, with booktabs rules. User-supplied text is escaped."""

import re
import unicodedata

from pnp.report.tables import MISSING_VALUE, HeaderSpan, Table

_GREEK_ESCAPES = {
    letter: rf"$\{unicodedata.name(letter).split()[-1].lower().replace('lamda', 'lambda')}$"
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
}
_ESCAPES = _GREEK_ESCAPES | {character: "\\" + character for character in "&%$#_{}"}
_ESCAPES |= {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "±": r"$\pm$",
    "×": r"$\times$",
    "–": "--",
}
_WINNER_MARK = r"\rlap{$^{*}$}"
"""Has zero width, so that the digits of a column stay aligned."""


def format_latex(table: Table) -> str:
    """Return a `table` float with one `tabular`. Characters that pdfLaTeX cannot typeset become their code points."""
    header = [_escape_text(table.header[0]), *map(_format_heading, table.header[1:])]
    body = [[_format_cell(table, i, j) for j in range(len(row))] for i, row in enumerate(table.rows)]
    lines = [
        r"% Needs \usepackage{booktabs}. With graphicx too, a table that is wider than the line is shrunk to fit.",
        r"\begin{table}[ht]",
        r"\centering\small\setlength{\tabcolsep}{5pt}",
        rf"\caption{{{_format_heading(' '.join([table.title + '.', *table.notes]))}}}",
        r"\smallskip\sbox0{%",
        rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}",
        r"\toprule",
        *(line for spans in table.header_spans for line in _format_header_spans(spans)),
        _format_row(header),
        r"\midrule",
        *map(_format_row, body),
        r"\bottomrule",
        r"\end{tabular}%",
        "}",
        r"\ifdefined\resizebox\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi",
        r"\usebox0",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _format_row(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _format_header_spans(spans: list[HeaderSpan]) -> list[str]:
    """Return two lines: the row of grouped headings, and the `cmidrule`s under them."""
    rules = []
    first_column = 2
    for text, width in spans:
        if text:
            rules.append(rf"\cmidrule(lr){{{first_column}-{first_column + width - 1}}}")
        first_column += width
    cells = [rf"\multicolumn{{{width}}}{{c}}{{{_format_heading(text)}}}" for text, width in spans]
    return [_format_row(["", *cells]), "".join(rules)]


def _format_cell(table: Table, row: int, column: int) -> str:
    cell = table.rows[row][column]
    text = _escape_text(cell)
    if column:
        text = "--" if cell == MISSING_VALUE else re.sub(r"(?<!\S)-(?=\d)", "$-$", text)
    if table.is_bold(row, column):
        text = rf"\textbf{{{text}}}"
    return text + _WINNER_MARK * ((row, column) in table.winner_cells)


def _format_heading(text: str) -> str:
    return _escape_text(re.sub(r"\bsigma=", "σ=", text))


def _escape_text(text: str) -> str:
    return "".join(map(_escape_character, unicodedata.normalize("NFC", " ".join(text.split()))))


def _escape_character(character: str) -> str:
    is_accented = character <= "ÿ" and unicodedata.normalize("NFD", character)[0].isascii()
    is_supported = character.isprintable() and (character.isascii() or is_accented or character in "ßæøÆØ")
    return _ESCAPES.get(character) or (character if is_supported else f"(U+{ord(character):04X})")
