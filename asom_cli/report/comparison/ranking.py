"""Compute and tabulate mean ranks and significance tests from a comparison's result files."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special

from asom_cli.experiment.config.schema import PROPOSED
from asom_cli.metrics.ranks import (
    TIE_DECIMALS,
    compute_mean_ranks,
    compute_min_dataset_count,
    run_friedman_test,
    run_signed_rank_tests,
)
from asom_cli.metrics.significance import SIGNIFICANCE_LEVEL
from asom_cli.report.map_view import read_json
from asom_cli.report.results import format_method_label, read_csv
from asom_cli.report.tables.formatting import (
    UNDEFINED,
    format_p_value,
    format_score,
    format_signed,
    join_names,
)
from asom_cli.report.tables.markup import TextTable, mark_best

METRIC_NAMES = {"ari": "adjusted Rand index", "accuracy": "accuracy", "nmi": "normalised mutual information"}


class Ranking:
    """One output directory of `asom compare`, with the methods sorted by mean rank."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.manifest = read_json(directory / "manifest.json")
        self.metric_name = METRIC_NAMES[self.manifest["rank_by"]]
        score_rows = read_csv(directory / "scores.csv", {"dataset": str, "method": str})
        # Rows are matched by position, because formula escaping may have changed a name in the CSV file.
        dataset_names = [dataset["name"] for dataset in self.manifest["datasets"]]
        methods = self.manifest["methods"]
        tables = {
            metric: pd.DataFrame(
                score_rows[metric].to_numpy(float).reshape(len(dataset_names), -1), dataset_names, methods
            )
            for metric in METRIC_NAMES
        }
        scores = tables[self.manifest["rank_by"]]
        means = {metric: table.mean().to_numpy() for metric, table in tables.items()}
        ranks = pd.DataFrame({"method": methods, "mean_rank": compute_mean_ranks(scores.to_numpy()), **means})
        self.ranks = ranks.sort_values("mean_rank", kind="stable", ignore_index=True)
        self.methods: list[str] = self.ranks["method"].tolist()
        self.scores = scores[self.methods]
        self.friedman = run_friedman_test(self.scores.to_numpy())
        self.tests = run_signed_rank_tests(self.scores.to_numpy())

    @property
    def reference_scores(self) -> pd.DataFrame:
        """The ranking metric of the reference classifiers, with one row per data set."""
        names = self.manifest.get("references", [])
        if not names:
            return self.scores[[]]
        scores = read_csv(self.directory / "references.csv", {"method": str})
        columns = {
            name: scores.loc[scores["method"] == name, self.manifest["rank_by"]].to_numpy() for name in names
        }
        return pd.DataFrame(columns, self.scores.index)

    @property
    def test_frame(self) -> pd.DataFrame:
        """The rows of `tests.csv`."""
        records = [
            asdict(test) | {"first": self.methods[test.first], "second": self.methods[test.second]}
            for test in self.tests
        ]
        return pd.DataFrame(
            records, columns=["first", "second", "difference", "wins", "losses", "p", "p_holm"]
        )

    @property
    def design(self) -> str:
        """The experimental design as a sentence."""
        manifest = self.manifest
        repeats_text = f", repeated {manifest['repeats']} times" if manifest["repeats"] > 1 else ""
        return (
            f"{len(self.methods)} methods on {len(self.scores)} data sets, ranked by {self.metric_name} on held-out "
            f"samples ({manifest['folds']} folds{repeats_text})."
        )

    def _find_significantly_worse_methods(self) -> list[str]:
        """Return the methods that are significantly worse than the top-ranked method."""
        return [
            self.methods[test.second]
            for test in self.tests
            if test.first == 0 and test.p_holm < SIGNIFICANCE_LEVEL and test.wins > test.losses
        ]

    @property
    def verdict(self) -> str:
        """The top-ranked method, how many methods it outperforms significantly, and the rank of the paper's."""
        mean_ranks, n_methods = self.ranks["mean_rank"].tolist(), len(self.methods)
        text = f"{self.methods[0]} has the best mean rank"
        if n_methods > 1:
            worse_count = len(self._find_significantly_worse_methods())
            noun = "other methods" if n_methods > 2 else "other method"
            text += f", and is significantly better than {worse_count} of {n_methods - 1} {noun}"
        if (index := self.paper_method_index) is not None:
            rank = mean_ranks.index(mean_ranks[index]) + 1
            text += f". The paper's method, {PROPOSED}, ranks {rank} of {n_methods}"
        return f"{text}."

    @property
    def findings(self) -> list[str]:
        """Sentences on the top-ranked method and on the Friedman test."""
        best_method, worse_methods = self.methods[0], self._find_significantly_worse_methods()
        other_methods = [method for method in self.methods[1:] if method not in worse_methods]
        sentences = [f"{best_method} has the best mean rank, {self.ranks['mean_rank'][0]:.2f}."]
        if worse_methods:
            sentences.append(f"{best_method} is significantly better than {join_names(worse_methods)}.")
        if other_methods:
            sentences.append(f"{best_method} is not significantly better than {join_names(other_methods)}.")
        if self.tests and len(self.scores) < (
            min_dataset_count := compute_min_dataset_count(len(self.methods))
        ):
            sentences.append(
                f"With {len(self.methods)} methods, no difference can be significant on fewer than "
                f"{min_dataset_count} data sets."
            )
        if self.friedman:
            statistic, p_value = self.friedman
            outcome = "differ" if p_value < SIGNIFICANCE_LEVEL else "do not differ"
            sentences.append(
                f"Friedman test: χ² = {statistic:.1f}, p = {p_value:.2g}, so the mean ranks {outcome} significantly."
            )
        return sentences

    @property
    def intervals(self) -> pd.DataFrame:
        """Each method's `mean` rank, and the `low` and `high` of its 95% t interval over the data sets."""
        ranks, n_methods = self.scores.round(TIE_DECIMALS).rank(axis=1, ascending=False), len(self.methods)
        margin = special.stdtrit(len(ranks) - 1, 0.975) * ranks.sem()
        means = self.ranks.set_index("method")["mean_rank"]
        frame = pd.DataFrame({"mean": means, "low": means - margin, "high": means + margin})
        return frame.clip(1, n_methods).rename_axis("method").reset_index()

    @property
    def paper_method_index(self) -> int | None:
        """The index of the paper's method in `methods`, if it was compared."""
        return self.methods.index(PROPOSED) if PROPOSED in self.methods else None

    def format_method_label(self, method: str) -> str:
        """Return `method`, marked if it is the paper's or tuned."""
        roles = {"proposed": None, "ours": [], "references": [], "tuned": self.manifest.get("tuned", {})}
        label = format_method_label(method, roles)
        return f"{label} (paper)" if method == PROPOSED else label

    def build_rank_table(self) -> TextTable:
        scores = [
            mark_best(list(map(format_score, self.ranks[metric]))) for metric in ("ari", "accuracy", "nmi")
        ]
        header = ["Method", "Mean rank", "Mean ARI", "Mean accuracy", "Mean NMI"]
        notes = [
            self.design,
            "Rank 1 is the best on a data set. ARI is 0 at chance level, and 1 for perfect agreement.",
        ]
        return TextTable("Mean ranks", header, self._build_rank_rows(scores), notes, self.paper_method_index)

    def build_interval_table(self) -> TextTable:
        intervals = [
            UNDEFINED if np.isnan(row.low) else f"{row.low:.2f} to {row.high:.2f}"
            for row in self.intervals.itertuples()
        ]
        note = (
            "The mean rank and its 95% confidence interval (CI) over the data sets; 1 is best. Methods are compared by "
            "paired tests, so two can differ significantly although their intervals overlap."
        )
        title = f"Rank by {self.metric_name}"
        rows = self._build_rank_rows([intervals])
        return TextTable(title, ["Method", "Mean", "95% CI"], rows, [note], self.paper_method_index)

    def _build_rank_rows(self, columns: list[list[str]]) -> list[list[str]]:
        """Return, for each method, its label, its mean rank and its cells in `columns`."""
        labels = list(map(self.format_method_label, self.methods))
        ranks = mark_best([f"{rank:.2f}" for rank in self.ranks["mean_rank"]], min)
        return list(map(list, zip(labels, ranks, *columns, strict=True)))

    def build_test_table(self) -> TextTable:
        rows = [
            [
                first_method,
                second_method,
                format_signed(difference),
                str(wins),
                str(losses),
                *map(format_p_value, p_values),
            ]
            for first_method, second_method, difference, wins, losses, *p_values in self.test_frame.itertuples(
                index=False
            )
        ]
        header = ["Method", "Against", "Mean difference", "Wins", "Losses", "p", "Adjusted p"]
        note = (
            "Wilcoxon signed-rank test over the data sets, with Holm's adjustment for all pairwise comparisons. "
            f"A difference is significant if the adjusted p is below {SIGNIFICANCE_LEVEL}."
        )
        return TextTable("Pairwise comparisons", header, rows, [note])

    def build_score_table(self) -> TextTable:
        """Return one row per data set, with the best method marked. The references follow, and do not compete."""
        references = self.reference_scores
        rows = [
            [
                dataset["name"],
                *mark_best(list(map(format_score, self.scores.iloc[index]))),
                *map(format_score, references.iloc[index]),
                *(f"{dataset[key]:,}" for key in ("objects", "features", "classes")),
            ]
            for index, dataset in enumerate(self.manifest["datasets"])
        ]
        method_labels = [
            *map(self.format_method_label, self.methods),
            *(f"{name} (reference)" for name in references),
        ]
        header = ["Data set", *method_labels, "Samples", "Features", "Classes"]
        paper_index = self.paper_method_index
        return TextTable(
            f"The {self.metric_name} on each data set",
            header,
            rows,
            highlighted_column=None if paper_index is None else 1 + paper_index,
        )
