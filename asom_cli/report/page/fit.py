"""The HTML report of `asom fit`. The browser draws its maps, so it does not import matplotlib."""

from pathlib import Path
from typing import Any

from asom_cli.report.map_view import MapView, read_json
from asom_cli.report.page.document import write_interactive_report
from asom_cli.report.tables.markup import TextTable

MAX_LISTED_COLUMNS = 500
SCORE_DESCRIPTIONS = {
    "stability": "Agreement of the clusters with refits on subsamples: 1 is identical, 0 is chance.",
    "silhouette": "Cluster separation: above 0.5 is distinct, near 0 overlapping. It is lower with many features.",
    "accuracy": "The fraction of rows whose cluster matches their label, with one label per cluster.",
    "ARI": "Adjusted Rand index of clusters and labels: 1 is identical, 0 is chance.",
    "NMI": "Normalized mutual information of clusters and labels: 1 is identical, 0 is independent.",
}


def write_fit_report(output_directory: Path) -> None:
    """Write `report.html` from `manifest.json` and `map.json` in `output_directory`."""
    manifest = read_json(output_directory / "manifest.json")
    scores = {"stability": manifest.get("stability")} | manifest["scores"]
    write_interactive_report(
        output_directory,
        "fit.html",
        MapView.from_directory(output_directory),
        fit_metadata={key: manifest.get(key) for key in ("cluster_stability", "empty", "revision")},
        manifest=manifest,
        scores=[
            (name, scores[name], description)
            for name, description in SCORE_DESCRIPTIONS.items()
            if scores.get(name) is not None
        ],
        columns=_build_column_table(manifest["columns"]),
    )


def _build_column_table(columns: list[dict[str, Any]]) -> TextTable:
    """Return the role of each column. Dropped columns are only counted, because their names may be confidential."""
    rows = [
        [column["name"], column["treatment"], column["reason"] or ""]
        for column in columns
        if (column["treatment"], column["reason"]) != ("left out", "--drop")
    ]
    notes = []
    if (n_unlisted := len(rows) - MAX_LISTED_COLUMNS) > 0:
        notes.append(f"{n_unlisted:,} more are listed in manifest.json.")
    if n_dropped := len(columns) - len(rows):
        notes.append(f"Columns excluded with --drop, and not listed: {n_dropped:,}.")
    return TextTable("Columns", ["Column", "Role", "Reason"], rows[:MAX_LISTED_COLUMNS], notes)
