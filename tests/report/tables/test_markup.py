import html
import re

import pytest
from markdown_it import MarkdownIt

from asom_cli.report.tables.markup import BestValue, TextTable, escape_latex, mark_best
from tests.report.examples import SPECIAL_CHARACTER_NAMES

NAMES = [*SPECIAL_CHARACTER_NAMES, "*a* __b__ `c` ~~d~~", "![x](y) &amp; &#35; <b", "p < 0.001", "a\\|b"]


@pytest.mark.parametrize("name", NAMES)
def test_to_markdown_renders_special_characters_literally(name):
    text = TextTable(name, [name], [[name]], [name]).to_markdown()
    rendered_html = MarkdownIt().enable(["table", "strikethrough"]).render(text)
    cells = re.findall(r"<(h1|th|td|li)>([^<]*)</\1>", rendered_html)
    assert [html.unescape(content) for _, content in cells] == [name] * 4


def test_to_markdown_replaces_line_breaks_and_control_characters():
    assert "| a b  c |" in TextTable("t", ["h"], [["a\nb\r\x1bc"]]).to_markdown()


def test_escape_latex_escapes_special_characters():
    assert (
        escape_latex(r"a_b & 5% $x^2$ #1 {\y}")
        == r"a\_b \& 5\% $\$$x\textasciicircum{}2$\$$ \#1 \{\textbackslash{}y\}"
    )
    assert escape_latex("[red] <|> τ λ") == r"{[}red{]} $<$$|$$>$ $\tau$ $\lambda$"


def test_to_latex_wraps_only_long_columns():
    assert r"\begin{tabular}{lr}" in TextTable("t", ["a", "b"], [["short", "0.5"]]).to_latex("t")
    assert r"\begin{tabular}{p{18em}r}" in TextTable("t", ["a", "b"], [["long " * 30, "0.5"]]).to_latex("t")


@pytest.mark.parametrize(
    ("cells", "select", "expected"),
    [
        (["0.500", "n/a", "-0.700", "0.500"], max, [0, 3]),
        (["0.500", "n/a", "-0.700"], min, [2]),
        (["10.00", "9.00"], max, [0]),
        (["0.500", "0.500", "n/a"], max, []),
    ],
)
def test_mark_best_marks_ties_unless_all_values_are_equal(cells, select, expected):
    marked_cells = mark_best(cells, select)
    assert marked_cells == cells
    assert [index for index, cell in enumerate(marked_cells) if isinstance(cell, BestValue)] == expected


def test_best_value_is_bold_and_highlighted_row_is_italic():
    table = TextTable("t", ["a", "b"], [["x", BestValue("0.5")], ["y", "-0.1"]], highlighted_row=1)
    assert "| x | **0.5** |\n| *y* | *-0.1* |" in table.to_markdown()
    assert "x & \\textbf{0.5} \\\\\n\\textit{y} & \\textit{$-$0.1} \\\\" in table.to_latex("t")
