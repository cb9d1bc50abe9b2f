"""Estimate mean scores and effects, and test the predictions, from the result files of a conditions run."""

from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from asom_cli.experiment.config.conditions import ConditionsDesign
from asom_cli.metrics.significance import SIGNIFICANCE_LEVEL, adjust_p_values, run_one_sample_test
from asom_cli.numeric.arrays import Vector
from asom_cli.report.map_view import read_json
from asom_cli.report.results import read_csv

METRIC_NAMES = {"ari": "ARI", "f1": "mean F1", "f1_smallest": "F1 of the smallest class"}
HELD, CONTRADICTED, INCONCLUSIVE = "held", "contradicted", "inconclusive"


class ConditionsStudy:
    """One output directory of a conditions run.

    The replicates of all intervals and tests are the seeds. With several datasets they are the datasets, each
    averaged over its seeds.
    """

    def __init__(self, directory: Path) -> None:
        self.manifest = read_json(directory / "manifest.json")
        self.design = ConditionsDesign.model_validate(self.manifest["conditions"])
        self.conditions = [condition.name for condition in self.design.levels]
        self.methods: list[str] = self.manifest["methods"]
        self.is_synthetic: bool = self.manifest["data"]["synthetic"]
        self.n_datasets = len(self.manifest["datasets"])
        # Rows are matched by position, because formula escaping may have changed a name in the CSV file.
        index = pd.MultiIndex.from_product(
            [range(self.n_datasets), self.conditions, range(self.manifest["repeats"]), self.methods],
            names=["dataset", "condition", "seed", "method"],
        )
        scores = read_csv(directory / "scores.csv", None).drop(columns=list(index.names)).set_axis(index)
        self.class_metrics = [column for column in scores if column not in METRIC_NAMES]
        replicate = "dataset" if self.n_datasets > 1 else "seed"
        replicate_scores = scores.groupby(["condition", "method", replicate]).mean()
        self._scores = dict(iter(replicate_scores.groupby(["condition", "method"])))

    @property
    def statement(self) -> str:
        """The data and the design, for the note below every table."""
        title = (
            f"{self.n_datasets} data sets" if self.n_datasets > 1 else self.manifest["datasets"][0]["title"]
        )
        origin = "SYNTHETIC data" if self.is_synthetic else "Real data with synthetic perturbations"
        n_seeds = self.manifest["repeats"]
        return (
            f"{origin}: {title}. Each condition has {n_seeds} {'seed' if n_seeds == 1 else 'seeds'}, and each seed "
            f"draws up to {self.design.samples:,} labelled samples, the same for all methods. Noise and outliers are "
            "trained on and not scored. Intervals are 95% t intervals over the "
            f"{'data sets' if self.n_datasets > 1 else 'seeds'}."
        )

    def get_scores(self, condition: str, method: str, metric: str) -> Vector:
        """Return one score per replicate."""
        return self._scores[condition, method][metric].to_numpy()

    @cached_property
    def means(self) -> pd.DataFrame:
        """`mean`, `low` and `high`, indexed by metric, condition and method.

        The metric `f1:N` is the F1 score of the N-th largest class. Only a run on a single dataset has it.
        """
        metrics = [*METRIC_NAMES, *(self.class_metrics if self.n_datasets == 1 else [])]
        index = pd.MultiIndex.from_product(
            [metrics, self.conditions, self.methods], names=["metric", "condition", "method"]
        )
        tests = [
            run_one_sample_test(self.get_scores(condition, method, metric))
            for metric, condition, method in index
        ]
        return pd.DataFrame(
            [(test.difference, test.low, test.high) for test in tests], index, ["mean", "low", "high"]
        )

    @cached_property
    def effects(self) -> pd.DataFrame:
        """The paired differences, indexed by metric, contrast and condition. `p_holm` adjusts for the conditions."""
        records = {}
        for metric in METRIC_NAMES:
            for contrast in self.design.contrasts:
                for condition in self.conditions:
                    differences = self.get_scores(condition, contrast.method, metric) - self.get_scores(
                        condition, contrast.baseline, metric
                    )
                    test = run_one_sample_test(differences)
                    records[metric, contrast.name, condition] = {
                        **{key: getattr(test, key) for key in ("difference", "low", "high")},
                        "wins": np.count_nonzero(differences > 0),
                        "losses": np.count_nonzero(differences < 0),
                        "p": test.p,
                    }
        effects = pd.DataFrame.from_dict(records, orient="index").rename_axis(
            ["metric", "contrast", "condition"]
        )
        p_values = effects["p"].to_numpy().reshape(-1, len(self.conditions))
        return effects.assign(p_holm=np.concatenate([adjust_p_values(row) for row in p_values]))

    def get_effects(self, metric: str, contrast_name: str) -> pd.DataFrame:
        """Return the rows of `effects` for one contrast, indexed by condition."""
        return self.effects.xs(metric).xs(contrast_name)

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """Each prediction with its effect and `outcome`. `p_holm` adjusts for the predictions."""
        records = [
            prediction.model_dump()
            | self.get_effects(prediction.metric, prediction.contrast).loc[prediction.condition].to_dict()
            for prediction in self.design.predictions
        ]
        if not records:
            return pd.DataFrame()
        table = pd.DataFrame(records).astype({"wins": int, "losses": int})
        table["p_holm"] = adjust_p_values(table["p"].to_numpy())
        has_expected_sign = (table["difference"] > 0) == (table["effect"] == "positive")
        outcomes = np.where(has_expected_sign, HELD, CONTRADICTED)
        return table.assign(outcome=np.where(table["p_holm"] < SIGNIFICANCE_LEVEL, outcomes, INCONCLUSIVE))
