import json
from contextlib import nullcontext

import pandas as pd
import pytest
from scipy import stats

from asom_cli.errors import InputError
from asom_cli.profiles.array_encoding import decode_array
from asom_cli.report.map_view import MapView
from asom_cli.report.study import write_study_report
from asom_cli.report.summary import summarise_study
from asom_cli.storage.migrations.results import LATEST_FORMAT
from tests.report.examples import (
    ACCURACY,
    PROPOSED,
    SPECIAL_CHARACTER_NAMES,
    SWEEP,
    make_fold_scores,
    write_study,
)

TABLE_NAMES = ["accuracy", "uncertainty", "ttest", "measures", "verdict", "sweep-summary"]


@pytest.fixture
def skip_figures(monkeypatch):
    """Skip rendering the figures, for tests that read only the tables."""
    monkeypatch.setattr("asom_cli.report.study.export_study_figures", lambda *_: nullcontext([]))


def test_accuracy_table_has_overall_and_per_class_scores(report_directory):
    table = pd.read_csv(report_directory / "accuracy.csv")
    assert list(table)[:3] == ["method", "mean", "std"]
    assert dict(table[["method", "mean"]].values) == pytest.approx(ACCURACY | {"majority": 1 / 3}, rel=1e-5)
    assert table["std"][0] == pytest.approx(0.00025**0.5, rel=1e-5)
    assert table.loc[0, [f"class:{name}" for name in SPECIAL_CHARACTER_NAMES]].tolist() == [1, 0.25, 0.5]


def test_score_intervals_have_corrected_variance(report_directory):
    table = pd.read_csv(report_directory / "intervals.csv", index_col="method")
    for method, scores in make_fold_scores().groupby("method")["accuracy"]:
        margin = stats.t.ppf(0.975, 4) * scores.std() * (1 / 5 + 1 / 4) ** 0.5
        expected = [scores.mean(), scores.mean() - margin, scores.mean() + margin]
        assert table.loc[method, ["mean", "low", "high"]].tolist() == pytest.approx(expected, rel=1e-5)


def test_reference_does_not_compete_for_best_value(tmp_path, skip_figures):
    write_study_report(write_study(tmp_path, accuracy={"kmeans": 0.3, PROPOSED: 0.2}))
    text = (tmp_path / "accuracy.md").read_text()
    assert "| kmeans | **0.300** |" in text and "| majority | 0.333 |" in text


def test_profiles_match_statistics_of_listed_rows(report_directory):
    view = MapView.from_directory(report_directory)
    values = pd.Series(decode_array(view["rows"]["cells"])[0]).groupby(
        decode_array(view["partitions"][0]["rows"])
    )
    profiles = pd.read_csv(report_directory / "profiles.csv").set_index(["feature", "cluster"])
    columns = ["count", "mean", "std", "median"]
    actual = profiles.loc[view["rows"]["columns"][0]["name"], columns]
    pd.testing.assert_frame_equal(
        actual, values.agg(columns), check_dtype=False, check_names=False, check_index_type=False, rtol=1e-4
    )


def test_ttest_table_matches_scipy_and_lists_only_baselines(report_directory):
    table, scores = (
        pd.read_csv(report_directory / "ttest.csv"),
        make_fold_scores().groupby("method")["accuracy"],
    )
    assert list(table)[:5] == ["method", "difference", "t", "p", "p_corrected"]
    assert table["method"].tolist() == ["kmeans", "som+kmeans", "asom+kmeans"]
    for row in table.itertuples():
        expected = stats.ttest_rel(scores.get_group(PROPOSED), scores.get_group(row.method))
        assert (row.t, row.p) == pytest.approx((expected.statistic, expected.pvalue), rel=1e-5)


def test_verdict_excludes_our_method_and_reports_input_space(report_directory):
    table = pd.read_csv(report_directory / "verdict.csv", index_col="claim")
    assert table["verdict"].tolist() == ["contradicted", "not supported", "supported"]
    assert table.loc["accuracy", ["rival", "difference"]].tolist() == ["kmeans", -0.2]
    assert "input space the claim would be contradicted" in table["remarks"]["uncertainty"]


def test_baseline_at_chance_level_does_not_contradict_claim(tmp_path):
    confusion = pd.read_csv(path := write_study(tmp_path) / "confusion.csv")
    confusion.loc[confusion["method"] == "kmeans", "predicted"] = 0
    confusion.to_csv(path, index=False)
    accuracy = summarise_study(tmp_path)["verdicts"][0]
    assert accuracy["verdict"] == "not supported" and "It is inconclusive" in accuracy["conclusion"]
    assert "The advantage of kmeans is disregarded" in accuracy["remarks"]


@pytest.mark.parametrize(
    ("kmeans", "proposed", "expected_prefix"),
    [(0.34, 0.2, "No method is"), (0.8, 0.34, "Only kmeans is"), (0.8, 0.6, "Every method is")],
)
def test_html_report_names_methods_above_majority_classifier(
    tmp_path, skip_figures, kmeans, proposed, expected_prefix
):
    write_study_report(write_study(tmp_path, accuracy={"kmeans": kmeans, PROPOSED: proposed}))
    html = (tmp_path / "report.html").read_text()
    assert (
        f"<strong>{expected_prefix} significantly better than the majority-class classifier, which scores 0.333."
        in html
    )
    assert "standard k-means on the same" not in html and "asymmetric k-means on the asymmetric" in html


@pytest.mark.parametrize(
    ("kmeans", "is_borderline"), [(0.601, False), (0.606, True), (0.61, True), (0.7, False)]
)
def test_conclusion_marks_p_value_near_threshold_as_borderline(tmp_path, kmeans, is_borderline):
    """The differences have a corrected standard error of 0.00265, so t is 0.4, 2.3, 3.8 and 38."""
    accuracy = summarise_study(write_study(tmp_path, accuracy={"kmeans": kmeans, PROPOSED: 0.6}))["verdicts"][
        0
    ]
    assert ("borderline" in accuracy["conclusion"]) == is_borderline


def test_sweep_table_has_verdict_per_variant_and_seed_statistics(report_directory):
    text = (report_directory / "sweep-summary.md").read_text()
    assert "| tau=0.45 | auto | 0.900 | 0.850 | supported | supported | supported |" in text
    assert "| *asom+akmeans (proposed)* | *0.500* | *0.141* | *0.400* | *0.600* |" in text


@pytest.mark.parametrize("suffix", ["csv", "md", "tex"])
def test_tables_include_data_statement(report_directory, suffix):
    for name in TABLE_NAMES:
        text = (report_directory / f"{name}.{suffix}").read_text()
        assert "SYNTHETIC" in text and "60 samples, 3 features" in text and "dbscan missed k." in text


def test_figures_are_written_as_png_and_pdf(report_directory):
    names = "accuracy classes clusters coefficients components confusion hits sweep training umatrix"
    for name in names.split():
        assert (report_directory / "figures" / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        pdf = (report_directory / "figures" / f"{name}.pdf").read_bytes()
        assert pdf.startswith(b"%PDF") and b"CreationDate" not in pdf


def test_tables_are_reproducible(report_directory, tmp_path, skip_figures):
    directory = tmp_path / report_directory.name
    write_study_report(write_study(directory, SPECIAL_CHARACTER_NAMES, sweep=SWEEP))
    for path in (path for name in [*TABLE_NAMES, "clusters"] for path in report_directory.glob(f"{name}.*")):
        assert (directory / path.name).read_bytes() == path.read_bytes()


def test_data_statement_marks_incomplete_data(tmp_path, skip_figures):
    write_study_report(write_study(tmp_path, synthetic=False, complete=False))
    text = (tmp_path / "uncertainty.md").read_text()
    assert "Not the publisher's full data" in text and "SYNTHETIC" not in text


def test_undefined_uncertainty_is_reported_as_missing(tmp_path, skip_figures):
    folds = make_fold_scores()
    folds.loc[folds["method"] == "kmeans", "uncertainty"] = None
    folds.to_csv(write_study(tmp_path) / "folds.csv", index=False)
    write_study_report(tmp_path)
    assert "| kmeans | n/a | n/a |" in (tmp_path / "uncertainty.md").read_text()
    summary = json.loads(json.dumps(summarise_study(tmp_path), allow_nan=False))
    assert summary["uncertainty"][0]["mean"] is None
    assert summary["verdicts"][2]["verdict"] == "supported"
    assert "excluded: kmeans (5 of 5 folds)" in summary["verdicts"][2]["remarks"]


def test_unlabelled_study_has_only_internal_metrics(tmp_path):
    write_study_report(write_study(tmp_path, labelled=False, sweep=SWEEP))
    assert pd.read_csv(tmp_path / "measures.csv")["silhouette"].tolist() == [0.25] * 5
    assert not (tmp_path / "accuracy.csv").exists() and not (tmp_path / "ttest.csv").exists()
    assert [verdict["claim"] for verdict in summarise_study(tmp_path)["verdicts"]] == ["uncertainty"]


def test_verdict_is_omitted_without_proposed_method(tmp_path, skip_figures):
    path = write_study(tmp_path, sweep=SWEEP) / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"proposed": None}))
    write_study_report(tmp_path)
    assert not (tmp_path / "verdict.csv").exists()
    assert summarise_study(tmp_path)["verdicts"] == summarise_study(tmp_path)["ttest"] == []


def test_csv_tables_escape_spreadsheet_formulas(tmp_path, skip_figures):
    write_study_report(write_study(tmp_path, accuracy={"=cmd()": 0.2, "null": 0.3, PROPOSED: 0.6}))
    table = pd.read_csv(tmp_path / "ttest.csv", keep_default_na=False)
    assert table["method"].tolist() == ["'=cmd()", "null"]
    for cell in pd.read_csv(tmp_path / "clusters.csv", dtype=str).fillna("").values.ravel():
        assert not cell.startswith("=")


def test_json_summary_contains_tables(report_directory):
    summary = json.loads(json.dumps(summarise_study(report_directory), allow_nan=False))
    assert summary["format"] == 2
    assert summary["accuracy"][0]["classes"] == dict(
        zip(SPECIAL_CHARACTER_NAMES, [1, 0.25, 0.5], strict=True)
    )
    accuracies = [row["accuracy"] for row in summary["sweep"] if row["method"] == PROPOSED]
    assert accuracies == pytest.approx([0.6, 0.85, 0.4])


def test_json_summary_rejects_newer_format(tmp_path):
    (tmp_path / "manifest.json").write_text(json.dumps({"format": LATEST_FORMAT + 1}))
    with pytest.raises(InputError, match=f"format {LATEST_FORMAT + 1}"):
        summarise_study(tmp_path)
