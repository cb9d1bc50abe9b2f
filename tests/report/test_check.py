import shutil

import pandas as pd
import pytest

from asom_cli.errors import InputError
from asom_cli.report.check import compare_tables


@pytest.fixture
def stored_directory(report_directory, tmp_path):
    return shutil.copytree(report_directory, tmp_path / "stored", ignore=shutil.ignore_patterns("figures"))


def edit_first_row(path, **values):
    table = pd.read_csv(path, dtype=str, keep_default_na=False)
    table.loc[0, list(values)] = list(values.values())
    table.to_csv(path, index=False)


def test_compare_ignores_columns_redefined_since_format_1(report_directory, stored_directory):
    for name, added_column in {"ttest.csv": "detectable", "accuracy.csv": "above_chance"}.items():
        pd.read_csv(stored_directory / name, dtype=str).drop(columns=added_column).to_csv(
            stored_directory / name, index=False
        )
    edit_first_row(stored_directory / "ttest.csv", low="0.9")
    edit_first_row(stored_directory / "accuracy.csv", ari="0.9")
    assert compare_tables(report_directory, stored_directory, 0) == []
    edit_first_row(stored_directory / "accuracy.csv", mean="0.1")
    assert compare_tables(report_directory, stored_directory, 0) == [
        "accuracy.csv: mean of method kmeans moved from 0.1 to 0.8."
    ]


def test_compare_ignores_pooled_scores_only_if_missing_from_stored_table(
    report_directory, stored_directory, tmp_path
):
    run_directory = shutil.copytree(stored_directory, tmp_path / "run")
    folds = pd.read_csv(report_directory / "folds.csv", dtype=str).assign(
        pooled_ari="0.5", pooled_nmi="0.5", pooled_p="0.01"
    )
    folds.to_csv(run_directory / "folds.csv", index=False)
    assert compare_tables(run_directory, stored_directory, 0) == []
    folds.to_csv(stored_directory / "folds.csv", index=False)
    edit_first_row(stored_directory / "folds.csv", pooled_ari="0.9")
    assert compare_tables(run_directory, stored_directory, 0) == [
        "folds.csv: pooled_ari of method kmeans, fold 0 moved from 0.9 to 0.5."
    ]


def test_compare_migrates_data_statement_of_format_2(report_directory, stored_directory):
    path = stored_directory / "accuracy.csv"
    assert "60 samples, 3 features" in path.read_text()
    path.write_text(path.read_text().replace("60 samples, 3 features", "60 objects, 3 features"))
    assert compare_tables(report_directory, stored_directory, 0) == []
    path.write_text(path.read_text().replace("60 objects", "61 objects"))
    (message,) = compare_tables(report_directory, stored_directory, 0)
    assert message.startswith("accuracy.csv: the data moved") and "61 samples" in message


def test_compare_accepts_equal_tables_at_zero_tolerance(report_directory, stored_directory):
    assert compare_tables(report_directory, stored_directory, 0) == []


@pytest.mark.parametrize(
    ("name", "column", "value", "expected"),
    [
        ("accuracy.csv", "mean", "0.83", "mean of method kmeans moved from 0.83 to 0.8."),
        ("uncertainty.csv", "mean", "", "mean of method kmeans moved from undefined to 0.4."),
        ("folds.csv", "clusters", "2", "clusters of method kmeans, fold 0 moved from 2 to 3."),
        ("ttest.csv", "p", "0.5", "p of method kmeans moved from 0.5"),
        (
            "verdict.csv",
            "verdict",
            "supported",
            "verdict of claim accuracy moved from supported to contradicted.",
        ),
        ("sweep.csv", "accuracy", "0.1", "accuracy of variant 0, method kmeans, fold 0 moved from 0.1"),
        ("sweep.csv", "seed", "0.01", "seed of variant 0, method kmeans, fold 0 moved from 0.01 to 0."),
        ("accuracy.csv", "data", "Other data", "the data moved from Other data to SYNTHETIC"),
    ],
)
def test_compare_reports_changed_cell(report_directory, stored_directory, name, column, value, expected):
    edit_first_row(stored_directory / name, **{column: value})
    (message,) = compare_tables(report_directory, stored_directory, 0.02)
    assert message.startswith(f"{name}: {expected}")


def test_compare_tolerance_is_inclusive_and_skips_derived_columns(report_directory, stored_directory):
    edit_first_row(stored_directory / "accuracy.csv", mean="0.82", notes="Reworded.")
    edit_first_row(stored_directory / "ttest.csv", difference="-0.19", t="-12", p="0.04")
    assert compare_tables(report_directory, stored_directory, 0.02) == []
    assert len(compare_tables(report_directory, stored_directory, 0.005)) == 2


def test_compare_reports_missing_and_new_rows_and_columns(report_directory, stored_directory):
    edit_first_row(stored_directory / "measures.csv", method="gmm")
    pd.read_csv(stored_directory / "uncertainty.csv").drop(columns="std").to_csv(
        stored_directory / "uncertainty.csv", index=False
    )
    assert compare_tables(report_directory, stored_directory, 0.02) == [
        "uncertainty.csv: the column 'std' is new.",
        "measures.csv: the row 'method gmm' is missing.",
        "measures.csv: the row 'method kmeans' is new.",
    ]


def test_compare_reports_table_missing_from_run(report_directory, stored_directory):
    (stored_directory / "sweep.csv").unlink()
    assert compare_tables(report_directory, stored_directory, 0.02) == []
    assert compare_tables(stored_directory, report_directory, 0.02) == [
        "sweep.csv: stored, but this run did not write it."
    ]


@pytest.mark.parametrize("name", ["accuracy.md", "accuracy.tex"])
def test_compare_reports_edited_markdown_or_latex_copy(report_directory, stored_directory, name):
    (stored_directory / name).write_text((stored_directory / name).read_text().replace("0.600", "0.990"))
    assert compare_tables(report_directory, stored_directory, 0.02) == [
        f"{name}: its scores differ from those of accuracy.csv."
    ]


@pytest.mark.parametrize(
    "content", [None, b"", b"method,mean\n", b"a,b\n1,2\n", b"method\na\n", b"\xff\xfe\x00"]
)
def test_compare_rejects_missing_or_invalid_tables(report_directory, tmp_path, content):
    if content is not None:
        (tmp_path / "accuracy.csv").write_bytes(content)
    with pytest.raises(InputError):
        compare_tables(report_directory, tmp_path, 0.02)


def test_compare_rejects_vacuous_check(report_directory, stored_directory):
    for directory, tolerance in [
        (stored_directory / "missing", 0.02),
        (report_directory, 0.02),
        (stored_directory, float("inf")),
    ]:
        with pytest.raises(InputError):
            compare_tables(report_directory, directory, tolerance)
