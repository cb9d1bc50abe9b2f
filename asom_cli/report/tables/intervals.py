"""Each method's mean score with its confidence interval, which a report shows first."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from asom_cli.metrics.significance import run_paired_test
from asom_cli.report.results import Study
from asom_cli.report.tables.formatting import UNDEFINED, format_score
from asom_cli.report.tables.markup import TextTable
from asom_cli.report.tables.scores import ResultTable, build_method_table
from asom_cli.report.tables.sweep import get_primary_metric


@dataclass
class IntervalChart:
    """The input of the HTML report's interval plot."""

    table: TextTable
    """The method labels, and their means and intervals as text."""
    frame: pd.DataFrame
    """The `mean`, `low` and `high` of each row of `table`."""
    ticks: list[float]
    """Evenly spaced, from the start of the axis to its end."""

    @property
    def positions(self) -> list[list[float | None]]:
        """Each row's mean, low and high as percentages of the axis; None if undefined."""
        start, end = self.ticks[0], self.ticks[-1]
        percentages = 100 * (self.frame[["mean", "low", "high"]].to_numpy(float) - start) / (end - start)
        return [
            [None if np.isnan(value) else value for value in row] for row in percentages.round(2).tolist()
        ]


def compute_score_intervals(study: Study) -> pd.DataFrame:
    """Return the `mean`, `low` and `high` of the primary metric by method, with the verdict's variance correction."""
    scores = study.scores
    paired_tests = {
        method: run_paired_test(
            values, np.zeros_like(values), scores.repeats, is_forward_chaining=scores.is_forward_chaining
        )
        for method, values in scores.get_scores_by_method(get_primary_metric(study)).items()
    }
    rows = [(test.difference, test.low, test.high) for test in paired_tests.values()]
    return pd.DataFrame(rows, pd.Index(paired_tests, name="method"), ["mean", "low", "high"]).clip(0, 1)


def build_interval_table(study: Study) -> ResultTable:
    frame, metric = compute_score_intervals(study), get_primary_metric(study)
    rows = [
        [format_score(mean), UNDEFINED if np.isnan(low) else f"{format_score(low)} to {format_score(high)}"]
        for mean, low, high in frame.itertuples(index=False)
    ]
    is_lower_better = metric == "uncertainty"
    note = (
        f"The mean over {study.scores.design} and its 95% confidence interval (CI), corrected for overlapping training "
        f"sets; {'lower' if is_lower_better else 'higher'} is better. Methods are compared by paired tests, so two "
        "can differ significantly although their intervals overlap."
    )
    table = build_method_table(
        study,
        f"{metric.capitalize()} on held-out samples",
        frame,
        ["Mean", "95% CI"],
        rows,
        [note],
        best_selectors={0: min if is_lower_better else max},
    )
    return ResultTable(frame.reset_index(), [table])
