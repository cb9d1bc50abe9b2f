"""The LaTeX tables and PDF figures, checked with pdfLaTeX and Poppler."""

import re
import string
import unicodedata

from asom_cli.report.tables.markup import TextTable
from tests.report.programs import run_program

ARTICLE_LINE_WIDTH_POINTS = 345


def compile_latex(directory, sources):
    """Compile `sources` in an article without packages. Return the log and the text of the PDF."""
    body = "\n\\clearpage\n".join(sources)
    document = f"\\documentclass{{article}}\n\\begin{{document}}\n{body}\n\\end{{document}}\n"
    (directory / "paper.tex").write_text(document, encoding="utf-8")
    options = ["-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape"]
    log = run_program("pdflatex", *options, "paper.tex", cwd=directory)
    return log, run_program("pdftotext", "-layout", directory / "paper.pdf", "-")


def assert_fonts_are_embedded_outlines(path):
    font_lines = run_program("pdffonts", path).splitlines()[2:]
    assert font_lines
    for line in font_lines:
        assert "Type 3" not in line and line.split()[-5] == "yes", f"{path.name}: {line}"


def test_generated_tables_compile_with_unique_labels(report_directory, comparison_directory, tmp_path):
    paths = [*report_directory.glob("*.tex"), *comparison_directory.glob("*.tex")]
    sources = [path.read_text(encoding="utf-8") for path in paths]
    log, text = compile_latex(tmp_path, sources)
    assert "Overfull" not in log and "Float too large" not in log
    assert "<script>alert(1)</script>" in text
    assert_fonts_are_embedded_outlines(tmp_path / "paper.pdf")
    labels = re.findall(
        r"\\newlabel\{(.*?)\}\{\{(\d+)\}", (tmp_path / "paper.aux").read_text(encoding="utf-8")
    )
    assert len(dict(labels)) == len(labels) == "".join(sources).count("\\caption{")
    assert [int(table_number) for _, table_number in labels] == list(range(1, len(labels) + 1))
    expected_labels = {
        f"tab:{report_directory.name}-accuracy",
        "tab:my-sets-100-scores",
        "tab:my-sets-100-tests",
    }
    assert expected_labels <= dict(labels).keys()


def test_special_characters_compile_in_every_part_of_table(tmp_path):
    latin_letters = "".join(map(chr, range(0xA1, 0x180)))
    names = [
        string.punctuation,
        "[a]",
        "*a",
        "--drop",
        "Σa ≤ ±5°",
        "Жук 日本 🙂",
        unicodedata.normalize("NFD", "Müller"),
    ]
    names += [latin_letters[start : start + 32] for start in range(0, len(latin_letters), 32)]
    sources = [
        TextTable(name, [name, f"a {name}"], [[name, "1"], [name, "-2"]], [name], 1).to_latex(
            f"{index} {name}"
        )
        for index, name in enumerate(names)
    ]
    _, text = compile_latex(tmp_path, sources)
    for expected in ("[a]", "*a", "--drop", "??? ?? ?", "#$%&", "Müller", "−2"):
        assert expected in unicodedata.normalize("NFC", text)


def test_large_table_is_continued_within_page(tmp_path):
    header = ["Name", *(f"method{column}" for column in range(20))]
    rows = [[f"set{row}", *(f"0.{row:02}{column:02}" for column in range(20))] for row in range(70)]
    log, text = compile_latex(tmp_path, [TextTable("Scores", header, rows).to_latex("scores")])
    assert "Overfull" not in log and "Float too large" not in log
    assert sorted(re.findall(r"0\.\d{4}", text)) == [cell for row in rows for cell in row[1:]]
    assert set(re.findall(r"Table \d+", text)) == {"Table 1"}
    boxes = run_program("pdftotext", "-bbox", tmp_path / "paper.pdf", "-")
    left_edges, right_edges = (
        list(map(float, re.findall(rf'{name}="(.*?)"', boxes))) for name in ("xMin", "xMax")
    )
    # Column widths are estimated from character counts, so wide letters may protrude slightly into the margins.
    assert max(right_edges) - min(left_edges) <= 1.1 * ARTICLE_LINE_WIDTH_POINTS


def test_figures_have_no_type_3_fonts(report_directory, comparison_directory):
    paths = [*report_directory.glob("figures/*.pdf"), *comparison_directory.glob("*.pdf")]
    assert len(paths) == 12
    for path in paths:
        assert_fonts_are_embedded_outlines(path)
