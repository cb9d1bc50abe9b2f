"""A comparison's report in real browsers."""

import pandas as pd

from tests.report.examples import PROPOSED
from tests.report.programs import run_program

SCORE_TABLE = "[aria-label$='on each data set']"


def open_comparison(tab, directory):
    tab.resize_viewport(360, 740)
    tab.navigate((directory / "report.html").as_uri())


def test_score_table_marks_best_method_and_keeps_row_names_visible(tab, comparison_directory):
    scores = pd.read_csv(comparison_directory / "scores.csv")
    best_scores = scores.groupby("dataset", sort=False)["ari"].max()
    paper_scores = scores.loc[scores["method"] == PROPOSED, "ari"]
    ranks = pd.read_csv(comparison_directory / "ranks.csv", index_col="method")["mean_rank"]
    open_comparison(tab, comparison_directory)
    paper_rank = ranks.rank(method="min")[PROPOSED]
    assert f"The paper's method, {PROPOSED}, ranks {paper_rank:.0f} of {len(ranks)}." in tab.get_text(
        "#verdict"
    )
    assert tab.get_bounding_box("#intervals table")["bottom"] < 740
    assert tab.get_texts(f"{SCORE_TABLE} strong") == [f"{score:.3f}" for score in best_scores]
    assert tab.get_texts(f"{SCORE_TABLE} td.highlighted") == [f"{score:.3f}" for score in paper_scores]
    glossary = dict(zip(tab.get_texts("#glossary dt"), tab.get_texts("#glossary dd"), strict=True))
    assert list(glossary) == [*ranks.index, "majority"]
    assert (
        glossary["mine_#1"] == "a Gaussian mixture on the principal components; with pca: {n_components: 2}"
    )

    left = tab.get_bounding_box(f"{SCORE_TABLE} tbody th")["left"]
    assert tab.map_elements(SCORE_TABLE, "(element.scrollLeft = 200, element.scrollLeft)") == [200]
    assert tab.get_bounding_box(f"{SCORE_TABLE} tbody th")["left"] == left
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360
    linked_files = set(tab.map_elements(".files a", "element.getAttribute('href')"))
    assert {"scores.tex", "tests.tex", "critical-difference.pdf"} <= linked_files
    assert all((comparison_directory / name).is_file() for name in linked_files)


def test_print_includes_collapsed_notes(tab, comparison_directory):
    open_comparison(tab, comparison_directory)
    text = run_program("pdftotext", "-", "-", input=tab.print_to_pdf())
    assert text.count("Excluded column number") == 3
    assert tab.map_elements("details", "element.open") == [False] * 3
