"""Write a study's tables, figures and HTML report from its result files."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from asom_cli.report.map_view import MapView
from asom_cli.report.page.document import write_interactive_report
from asom_cli.report.page.glossary import describe_methods, read_config
from asom_cli.report.results import Study
from asom_cli.report.tables import scores
from asom_cli.report.tables.claims import CLAIMS, DECISION_RULE, describe_majority_comparison, evaluate_claims
from asom_cli.report.tables.confusion import build_confusion_tables, crop_confusion_matrix
from asom_cli.report.tables.intervals import IntervalChart, build_interval_table
from asom_cli.report.tables.profiles import build_profile_frame
from asom_cli.report.tables.sweep import build_sweep_table, read_variants
from asom_cli.safe_text import write_csv
lazy from asom_cli.report.figures.gallery import export_study_figures

SCORE_TICKS = [0, 0.25, 0.5, 0.75, 1]


def load_libraries() -> None:
    """Import the report's slow dependencies, so that a run can overlap the imports with cross-validation."""
    for module_name in ("asom_cli.report.figures.gallery", "matplotlib.backends.backend_pdf", "scipy.stats"):
        import_module(module_name)


def write_study_report(
    directory: Path, n_jobs: int = 1, on_tables_written: Callable[[], None] = lambda: None
) -> None:
    """Add the tables, `figures/` and `report.html` to a `directory` of result files of `asom run`.

    `on_tables_written` runs in this process while up to `n_jobs` worker processes render the figures.
    """
    study, view = Study(directory), MapView.from_directory(directory)
    variants = read_variants(study)
    with export_study_figures(study, view, variants, n_jobs) as pending_figures:
        result_tables = scores.build_study_tables(study)
        intervals = result_tables["intervals"] = build_interval_table(study)
        if study.class_names:
            result_tables["confusion-matrices"] = build_confusion_tables(study)
            result_tables["classes"] = scores.build_class_table(study)
        if verdict_table := scores.build_verdict_table(study):
            result_tables["verdict"] = verdict_table
        if variants:
            result_tables["sweep-summary"] = build_sweep_table(study, variants)
        for name, table in result_tables.items():
            table.write_files(directory / name, study)
        scores.write_cluster_tables(study, view)
        write_csv(
            directory / "profiles.csv", build_profile_frame(view).assign(synthetic=study.data["synthetic"])
        )
        on_tables_written()
        figures = dict(pending_figures)
    write_interactive_report(
        directory,
        "study.html",
        view,
        study=study,
        claim_results=evaluate_claims(study),
        claims=CLAIMS,
        rule=DECISION_RULE,
        majority=describe_majority_comparison(study.scores) if study.class_names else "",
        tables={name: table.text_tables for name, table in result_tables.items()},
        chart=IntervalChart(intervals.text_tables[0], intervals.frame, SCORE_TICKS),
        glossary=describe_methods(read_config(directory), study.methods),
        confusion_fractions=[
            crop_confusion_matrix(study, method)[1].tolist() for method in study.methods if study.class_names
        ],
        figures=figures,
    )
