"""Write the tables, figures and HTML report of a conditions run from its result files."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from asom_cli.report.conditions import tables
from asom_cli.report.conditions.effects import ConditionsStudy
from asom_cli.report.conditions.figure import draw_effects
from asom_cli.report.figures.canvas import use_report_style
from asom_cli.report.figures.gallery import export_figure
from asom_cli.report.page.rendering import render_report
from asom_cli.report.summary import SUMMARY_FORMAT
from asom_cli.report.tables.markup import write_tables
from asom_cli.safe_text import write_csv

FIGURE_STEMS = {"ari": "effects-ari", "f1_smallest": "effects-f1-smallest"}


def write_conditions_report(directory: Path) -> ConditionsStudy:
    """Add the tables, the figures and `report.html` to a `directory` of result files of a conditions run."""
    study = ConditionsStudy(directory)
    for stem, frame in _collect_frames(study).items():
        if len(frame):
            write_csv(directory / f"{stem}.csv", frame.assign(synthetic=study.is_synthetic))
    text_tables = {
        "contrasts": tables.build_contrast_table(study),
        "effects": tables.build_effect_table(study),
    }
    if study.design.predictions:
        text_tables["predictions"] = tables.build_prediction_table(study)
    for stem, table in text_tables.items():
        write_tables(directory / stem, [table], study.manifest["name"])
    with use_report_style():
        figures = [
            export_figure(draw_effects(study, metric), directory / stem, is_synthetic=study.is_synthetic)
            for metric, stem in FIGURE_STEMS.items()
        ]
    render_report(
        directory,
        "conditions.html",
        study=study,
        figures=figures,
        findings=tables.list_findings(study),
        findings_note=tables.EFFECT_NOTE,
        tables=text_tables,
        mean_tables=tables.build_mean_tables(study),
    )
    return study


def summarise_conditions(study: ConditionsStudy) -> dict[str, Any]:
    """Return the JSON summary that `--json` prints. Undefined values are None."""
    return {
        "format": SUMMARY_FORMAT,
        **{key: study.manifest[key] for key in ("name", "seed", "repeats", "conditions")},
        "data": study.manifest["data"] | {"statement": study.statement},
        **{
            stem: json.loads(frame.to_json(orient="records"))
            for stem, frame in _collect_frames(study).items()
        },
    }


def _collect_frames(study: ConditionsStudy) -> dict[str, pd.DataFrame]:
    return {
        "means": study.means.reset_index(),
        "effects": study.effects.reset_index(),
        "predictions": study.predictions,
    }
