"""Render tables as Markdown and LaTeX, with user-supplied text escaped."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

from asom_cli.report.tables import latex
from asom_cli.report.tables.formatting import UNDEFINED
from asom_cli.safe_text import replace_control_characters

MAX_LATEX_CELL_LENGTH = 36
"""A column with a longer cell wraps."""
FOOTNOTESIZE_LINE_LENGTH, SCRIPTSIZE_LINE_LENGTH = 82, 90
"""The approximate number of characters per line of the `article` class."""
LATEX_COLUMN_PADDING = 2
MAX_LATEX_LINE_COUNT = 40
"""The number of lines that leaves room on a page for the caption and the notes."""
BEST_VALUE_NOTE = "The best method's value is in bold."
_NUMERIC_CELL = re.compile(rf"[-+<]? ?[\d.,]+(e[-+]\d+)?%?( to [-+]?[\d.]+)?|{UNDEFINED}|[-+]?inf|")
# < and & are special only where they could open a tag or an entity; _ is not special inside a word.
_MARKDOWN_SPECIAL = re.compile(r"[\\`*\[\]|$~#]|(?<![^\W_])_|_(?![^\W_])")
_ENTITY_START = re.compile(r"&(?=[\w#])")
_TAG_START = re.compile(r"<(?! )")

type Selector = Callable[[set[float]], float]
"""`min` or `max`."""


class BestValue(str):
    """A cell with the best value of those that it is compared with. It is set in bold."""

    __slots__ = ()


def mark_best(cells: Sequence[str], select: Selector = max) -> list[str]:
    """Return the formatted numbers `cells`, with `BestValue` for each that displays the value that `select` picks.

    Nothing is marked if the defined values are all equal.
    """
    values = [None if cell == UNDEFINED else float(cell) for cell in cells]
    defined_values = {value for value in values if value is not None}
    best_value = select(defined_values) if len(defined_values) > 1 else math.nan
    return [
        BestValue(cell) if value == best_value else cell for cell, value in zip(cells, values, strict=True)
    ]


@dataclass
class TextTable:
    """A table of formatted, unescaped strings. The first column names the rows."""

    title: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str] = field(default_factory=list)
    highlighted_row: int | None = None
    highlighted_column: int | None = None
    """The indices of the row and the column to set in italics, such as those of the proposed method."""
    number: int | None = None
    """The table number in the Markdown title; LaTeX numbers tables automatically."""

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it contains only numbers and is right-aligned."""
        return [
            all(_NUMERIC_CELL.fullmatch(row[column_index]) for row in self.rows)
            for column_index in range(len(self.header))
        ]

    def to_markdown(self) -> str:
        rows = self._render_cells(escape_markdown, bold="**{}**", italic="*{}*")
        title = escape_markdown(f"Table {self.number}. {self.title}" if self.number else self.title)
        lines = [
            f"# {title}",
            "",
            render_markdown_table(list(map(escape_markdown, self.header)), rows, self.numeric),
        ]
        if notes := self._list_notes():
            lines += ["", *(f"- {escape_markdown(note)}" for note in notes)]
        return "\n".join(lines) + "\n"

    def to_latex(self, label: str) -> str:
        """Return a `table` environment with the key "tab:`label`". It requires no LaTeX package.

        A table that exceeds a page's width or height is continued in further environments with the same number.
        """
        cell_widths = [
            max((len(row[index]) for row in self.rows), default=0) for index in range(len(self.header))
        ]
        wraps = [width > MAX_LATEX_CELL_LENGTH for width in cell_widths]
        cell_widths = [min(width, MAX_LATEX_CELL_LENGTH) for width in cell_widths]
        header_lines = list(map(_wrap_heading, self.header, cell_widths, strict=True))
        widths = [
            max([width, *map(len, lines)]) + LATEX_COLUMN_PADDING
            for width, lines in zip(cell_widths, header_lines, strict=True)
        ]
        heights = [math.ceil(max(1, *map(len, row)) / MAX_LATEX_CELL_LENGTH) for row in self.rows]
        font_size = "footnotesize" if sum(widths) <= FOOTNOTESIZE_LINE_LENGTH else "scriptsize"
        alignments = [
            "p{18em}" if is_wrapped else "r" if is_numeric else "l"
            for is_wrapped, is_numeric in zip(wraps, self.numeric, strict=True)
        ]
        header = list(map(_render_latex_heading, header_lines, alignments, strict=True))
        rows = self._render_cells(escape_latex, bold=r"\textbf{{{}}}", italic=r"\textit{{{}}}")
        column_groups = [
            [0, *(index + 1 for index in group)]
            for group in _split_by_size(widths[1:], SCRIPTSIZE_LINE_LENGTH - widths[0])
        ]
        table_sections = list(product(column_groups, _split_by_size(heights, MAX_LATEX_LINE_COUNT)))
        title, environments = escape_latex(self.title), []
        for part_index, (columns, row_indices) in enumerate(table_sections):
            caption = rf"\caption{{{title}}}\label{{{latex.format_table_label(label)}}}"
            if part_index:
                caption = rf"\addtocounter{{table}}{{-1}}\caption[]{{{title} (continued)}}"
            column_spec = "".join(alignments[column] for column in columns)
            header_line, *row_lines = (
                " & ".join(cells[column] for column in columns) + r" \\"
                for cells in [header, *(rows[index] for index in row_indices)]
            )
            lines = [caption, r"\setlength{\tabcolsep}{4pt}"]
            # \makebox centres a table that is wider than the line, so that it overflows both margins equally.
            lines += [rf"\makebox[\linewidth]{{\{font_size}\begin{{tabular}}{{{column_spec}}}"]
            lines += [r"\hline", header_line, r"\hline", *row_lines, r"\hline", r"\end{tabular}}"]
            if part_index == len(table_sections) - 1:
                lines += [r"\par\medskip\raggedright\footnotesize", *map(escape_latex, self._list_notes())]
            fallbacks = latex.render_character_fallbacks("".join(lines))
            environments += [r"\begin{table}[htbp]", *fallbacks, *lines, r"\end{table}"]
        return "\n".join([*environments, ""])

    def _render_cells(self, escape: Callable[[str], str], *, bold: str, italic: str) -> list[list[str]]:
        """Return the escaped rows, with the format strings `bold` and `italic` applied."""

        def render_cell(cell: str, row_index: int, column_index: int) -> str:
            text = bold.format(escape(cell)) if isinstance(cell, BestValue) else escape(cell)
            is_highlighted = row_index == self.highlighted_row or column_index == self.highlighted_column
            return italic.format(text) if text and is_highlighted else text

        return [
            [render_cell(cell, row_index, column_index) for column_index, cell in enumerate(row)]
            for row_index, row in enumerate(self.rows)
        ]

    def _list_notes(self) -> list[str]:
        has_best_value = any(isinstance(cell, BestValue) for row in self.rows for cell in row)
        return [BEST_VALUE_NOTE, *self.notes] if has_best_value else self.notes


def _wrap_heading(heading: str, line_length: int) -> list[str]:
    """Break `heading` after spaces and plus signs into lines of `line_length`, or of its longest word."""
    words = re.split(r"(?<=[ +])", replace_unprintable(heading))
    lengths = list(map(len, words))
    groups = _split_by_size(lengths, max(line_length, *lengths))
    return ["".join(words[index] for index in group).strip() for group in groups]


def _render_latex_heading(lines: list[str], alignment: str) -> str:
    text = r"\\".join(map(escape_latex, lines))
    if len(lines) == 1:
        return text
    return rf"\begin{{tabular}}[b]{{@{{}}{'r' if alignment == 'r' else 'l'}@{{}}}}{text}\end{{tabular}}"


def _split_by_size(sizes: list[int], max_total: int) -> list[list[int]]:
    """Group consecutive indices of `sizes`, so that only a group of one index can exceed `max_total`."""
    groups: list[list[int]] = [[]]
    cumulative_size = 0
    for index, size in enumerate(sizes):
        if groups[-1] and cumulative_size + size > max_total:
            groups.append([])
            cumulative_size = 0
        groups[-1].append(index)
        cumulative_size += size
    return groups


def write_tables(stem: Path, tables: Sequence[TextTable], run_name: str) -> None:
    """Write `stem`.md and `stem`.tex. The LaTeX labels are "tab:`run_name`-`stem`", then "...-2" and so on."""
    label = f"{run_name}-{stem.name}"
    sources = [
        table.to_latex(f"{label}-{table_number}" if table_number > 1 else label)
        for table_number, table in enumerate(tables, 1)
    ]
    write_text(stem.with_suffix(".md"), "\n".join(table.to_markdown() for table in tables))
    write_text(stem.with_suffix(".tex"), "\n".join(sources))


def render_markdown_table(
    header: list[str], rows: list[list[str]], right_aligned: list[bool] | None = None
) -> str:
    """Return a Markdown table. The cells of `header` and `rows` must be escaped already."""
    delimiter_row = ["--:" if is_right else "---" for is_right in right_aligned or [False] * len(header)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, delimiter_row, *rows])


def write_text(path: Path, text: str) -> None:
    """Write `text` as UTF-8 without control characters, creating parent directories."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(replace_control_characters(text), encoding="utf-8", newline="\n")


def replace_unprintable(text: str) -> str:
    """Replace line breaks and other unprintable characters with spaces, and strip the result."""
    return "".join(character if character.isprintable() else " " for character in text).strip()


def escape_markdown(text: str) -> str:
    text = _ENTITY_START.sub("&amp;", replace_unprintable(text))
    return _TAG_START.sub("&lt;", _MARKDOWN_SPECIAL.sub(r"\\\g<0>", text))


def escape_latex(text: str) -> str:
    return latex.escape_text(replace_unprintable(text))
