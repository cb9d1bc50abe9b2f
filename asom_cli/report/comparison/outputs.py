"""Write a comparison's tables, diagram and HTML report from its result files."""

import math
from pathlib import Path
from typing import Any

from asom_cli.report.comparison.diagram import draw_critical_difference, draw_rank_intervals
from asom_cli.report.comparison.ranking import Ranking
from asom_cli.report.figures.canvas import save_figure, use_report_style
from asom_cli.report.figures.gallery import export_figure
from asom_cli.report.page.glossary import describe_methods, read_config
from asom_cli.report.page.rendering import render_report
from asom_cli.report.tables.intervals import IntervalChart
from asom_cli.report.tables.markup import write_tables
from asom_cli.safe_text import write_csv


def write_comparison_report(directory: Path) -> Ranking:
    """Add the tables, the diagram and `report.html` to a `directory` of result files of `asom compare`."""
    ranking = Ranking(directory)
    write_csv(directory / "ranks.csv", ranking.ranks)
    write_csv(directory / "tests.csv", ranking.test_frame)
    write_csv(directory / "intervals.csv", ranking.intervals)
    text_tables = {
        "intervals": ranking.build_interval_table(),
        "ranks": ranking.build_rank_table(),
        "scores": ranking.build_score_table(),
    }
    if ranking.tests:
        text_tables["tests"] = ranking.build_test_table()
    config = read_config(directory)
    for stem, table in text_tables.items():
        write_tables(directory / stem, [table], config["name"])
    with use_report_style():
        save_figure(draw_rank_intervals(ranking), directory / "intervals", is_synthetic=False)
        diagram = export_figure(
            draw_critical_difference(ranking), directory / "critical-difference", is_synthetic=False
        )
    render_report(
        directory,
        "comparison.html",
        ranking=ranking,
        diagram=diagram,
        tables=text_tables,
        chart=IntervalChart(
            text_tables["intervals"], ranking.intervals, _list_rank_ticks(len(ranking.methods))
        ),
        glossary=describe_methods(config, [*ranking.methods, *ranking.reference_scores]),
    )
    return ranking


def _list_rank_ticks(n_methods: int) -> list[float]:
    """Return two to six evenly spaced integers that cover the ranks from 1 to `n_methods`."""
    last_rank = max(n_methods, 2)
    step = math.ceil((last_rank - 1) / 5)
    return list(range(1, last_rank + step, step))


def summarise_comparison(ranking: Ranking) -> dict[str, Any]:
    """Return the JSON summary that `--json` prints."""
    return ranking.manifest | {
        "findings": ranking.findings,
        "ranks": ranking.ranks.to_dict("records"),
        "friedman": ranking.friedman and dict(zip(("statistic", "p"), ranking.friedman, strict=True)),
        "tests": ranking.test_frame.to_dict("records"),
    }
