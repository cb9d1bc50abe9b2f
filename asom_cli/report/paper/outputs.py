"""Write the paper's Tables 1-8 and Figures 1-2 from our runs, and the README with the verdicts."""

from dataclasses import replace
from pathlib import Path

from asom_cli.report.comparison.ranking import Ranking
from asom_cli.report.figures import charts, map_figures
from asom_cli.report.figures.canvas import save_figure, use_report_style
from asom_cli.report.map_view import MapView
from asom_cli.report.paper.ablations import build_ablation_table
from asom_cli.report.paper.asymmetry import COMPARISON_DIRECTORY, render_asymmetry_section
from asom_cli.report.paper.conditions import render_conditions_sections
from asom_cli.report.paper.interpretations import build_interpretation_table
from asom_cli.report.paper.paper_study import PaperStudy, SweptStudy, read_paper_study
from asom_cli.report.paper.readme import write_readme
from asom_cli.report.results import Study
from asom_cli.report.tables import scores
from asom_cli.report.tables.formatting import format_p_value, format_signed
from asom_cli.report.tables.scores import ResultTable

STUDY_NAMES = {"bow": "Text", "power": "Power", "piano": "Piano", "ecg": "ECG"}
"""In the paper's order, which determines the table numbers."""
ADDITIONAL_STUDY_NAMES = {"power-no-date": "Power without the date", "digits": "Digits"}
FIGURE_NUMBERS = {"piano": 1, "ecg": 2}


def write_paper_outputs(results_directory: Path, output_directory: Path) -> None:
    """Write README.md and paper/ to `output_directory` from the studies and sweeps in `results_directory`."""
    studies = [read_paper_study(results_directory, key, name) for key, name in STUDY_NAMES.items()]
    additional_studies = {
        name: Study(results_directory / key)
        for key, name in ADDITIONAL_STUDY_NAMES.items()
        if (results_directory / key / "manifest.json").exists()
    }
    paper_directory = output_directory / "paper"
    with use_report_style():
        for index, study in enumerate(studies):
            _write_study_outputs(study, 2 * index + 1, paper_directory)
        if variants := {study.name: study.variants for study in studies if isinstance(study, SweptStudy)}:
            save_figure(
                charts.draw_interpretations(variants),
                paper_directory / "readings",
                is_synthetic=any(study.is_synthetic for study in studies),
            )
    comparison_directory = results_directory / COMPARISON_DIRECTORY
    has_comparison = (comparison_directory / "manifest.json").exists()
    asymmetry_sections = render_conditions_sections(results_directory)
    asymmetry_sections += render_asymmetry_section(Ranking(comparison_directory)) if has_comparison else []
    write_readme(
        output_directory / "README.md", studies, additional_studies, FIGURE_NUMBERS, asymmetry_sections
    )


def _write_study_outputs(study: PaperStudy, first_table_number: int, paper_directory: Path) -> None:
    """Write the study's two numbered tables, its figure if it has one, and the tables of its sweep."""
    run = study.main_run
    result_tables = [_build_accuracy_test_table(run), scores.build_uncertainty_table(run)]
    for number, result_table in enumerate(result_tables, first_table_number):
        table = result_table.text_tables[0]
        result_table.text_tables = [
            replace(table, title=f"{study.name}: {table.title.lower()}", number=number)
        ]
        result_table.write_files(paper_directory / f"table-{number}", run)
    if figure_number := FIGURE_NUMBERS.get(study.key):
        figure = map_figures.draw_umatrices(MapView.from_directory(run.directory)).figure
        save_figure(figure, paper_directory / f"figure-{figure_number}", is_synthetic=run.data["synthetic"])
    if isinstance(study, SweptStudy):
        build_interpretation_table(study).write_files(
            paper_directory / f"readings-{study.key}", study.sweep_run
        )
        build_ablation_table(study).write_files(paper_directory / f"ingredients-{study.key}", study.sweep_run)


def _build_accuracy_test_table(run: Study) -> ResultTable:
    """Return the accuracy table in the paper's layout, with each baseline's p-value next to its accuracy."""
    accuracy = scores.build_accuracy_table(run)
    frame = accuracy.frame[["method", "mean", "std"]].merge(
        scores.build_ttest_table(run).frame, "left", "method"
    )
    table = accuracy.text_tables[0]
    test_rows = [
        [format_signed(row.difference), format_p_value(row.p), format_p_value(row.p_corrected)]
        if row.folds > 0
        else ["", "", ""]
        for row in frame.itertuples()
    ]
    rows = [cells[:3] + test_cells for cells, test_cells in zip(table.rows, test_rows, strict=True)]
    header = [*table.header[:3], "Mean difference", "Uncorrected p", "Corrected p"]
    notes = [scores.format_accuracy_note(run), scores.format_ttest_note(run)]
    return ResultTable(frame, [replace(table, header=header, rows=rows, notes=notes)])
