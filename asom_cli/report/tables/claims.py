"""Evaluate the paper's three claims on one study's fold scores, and describe the outcomes."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from asom_cli.metrics.significance import SIGNIFICANCE_LEVEL, PairedTest, compare_with_baselines
from asom_cli.metrics.verdict import (
    CLAIMED_LEVEL,
    CONTRADICTED,
    SUPPORTED,
    Verdict,
    evaluate_best_claim,
    evaluate_significance_claim,
)
from asom_cli.report.fold_scores import FoldScores
from asom_cli.report.results import MAJORITY, Study
from asom_cli.report.tables.formatting import (
    format_interval,
    format_p_value,
    format_score,
    format_signed,
    join_names,
)

CLAIMS = {
    "accuracy": "Highest accuracy",
    "significance": f"Better than every baseline at p < {CLAIMED_LEVEL}",
    "uncertainty": "Lowest uncertainty",
}
BORDERLINE_P_RANGE = (SIGNIFICANCE_LEVEL / 5, SIGNIFICANCE_LEVEL * 5)
"""The corrected p-value varies by about this factor between seeds (results/benchmarks/verdict-seeds.md)."""
DECISION_RULE = (
    f"A claim of the best score is supported if the method is better than every baseline at "
    f"p < {SIGNIFICANCE_LEVEL}, and contradicted if a baseline is better at p < {SIGNIFICANCE_LEVEL}. "
    "Otherwise it is not supported: the test is inconclusive. "
    "The test is corrected for overlapping training sets and for the number of baselines, and the advantage of a "
    "method whose clusters match the classes at chance level is disregarded. The significance claim uses the "
    "paper's uncorrected t-test instead, must hold in most repeats, and is never contradicted."
)


@dataclass
class ClaimResult:
    """The verdict on one key of `CLAIMS` for `method`, with the mean scores that were compared."""

    claim: str
    method: str
    verdict: Verdict
    mean: float
    baseline_mean: float
    remarks: list[str]
    """Caveats that are shown with the verdict and do not affect it."""

    @property
    def conclusion(self) -> str:
        """The outcome as a sentence."""
        verdict, method = self.verdict, self.method
        if verdict.rival is None:
            return "No baseline could be compared."
        if self.claim == "significance":
            verb = "finds" if verdict.outcome == SUPPORTED else "does not find"
            return f"The paper's own test {verb} {method} better than every baseline."
        comparative = "more accurate" if self.claim == "accuracy" else "less uncertain"
        sentence = {
            SUPPORTED: f"{method} is {comparative} than every baseline.",
            CONTRADICTED: f"{verdict.rival} is {comparative} than {method}.",
        }.get(verdict.outcome, f"It is inconclusive whether {method} is {comparative} than every baseline.")
        if self.is_borderline:
            p_value = verdict.test.p_corrected
            sentence += f" The result is borderline (p = {p_value:.3f}), and may change with the seed."
        return sentence

    @property
    def is_borderline(self) -> bool:
        """Whether the corrected p decides the outcome, and is near enough to the threshold to depend on the seed."""
        lower_bound, upper_bound = BORDERLINE_P_RANGE
        verdict = self.verdict
        return (
            self.claim != "significance"
            and lower_bound < verdict.test.p_corrected < upper_bound
            and not verdict.disregarded
        )

    @property
    def evidence(self) -> str:
        """The scores and test results that decide the verdict."""
        verdict, test = self.verdict, self.verdict.test
        if verdict.rival is None:
            return "No comparison is defined."
        if self.claim == "significance":
            return (
                f"Better than {verdict.beaten} of {verdict.compared} baselines at p < {CLAIMED_LEVEL}. Lowest t "
                f"against {verdict.rival}: mean difference {format_signed(test.difference)}, "
                f"uncorrected {_format_p_relation(test.p)}."
            )
        return (
            f"{format_score(self.mean)} against {format_score(self.baseline_mean)} for {verdict.rival}: mean "
            f"difference {format_signed(test.difference)} (95% CI {format_interval(test.low, test.high)}), "
            f"corrected {_format_p_relation(test.p_corrected)}."
        )

    @property
    def power(self) -> str:
        """The minimum detectable effect as a sentence."""
        effect, baseline = self.verdict.test.detectable, self.verdict.rival
        if np.isnan(effect):
            return "The minimum detectable effect is undefined."
        if effect >= 1:
            return f"The data set is too small to detect any difference from {baseline} with 80% power."
        return f"The minimum detectable effect against {baseline} is {format_score(effect)} (80% power)."

    def to_record(self) -> dict[str, Any]:
        """Return the row of `verdict.csv`, in column order."""
        verdict, test_fields = self.verdict, asdict(self.verdict.test)
        minimum_effect = test_fields.pop("detectable")
        return {
            "claim": self.claim,
            "verdict": verdict.outcome,
            "mean": self.mean,
            "rival": verdict.rival,
            "rival_mean": self.baseline_mean,
            **test_fields,
            "beaten": verdict.beaten,
            "compared": verdict.compared,
            "remarks": " ".join(self.remarks),
            "detectable": minimum_effect,
        }


def evaluate_claims(
    study: Study, scores: FoldScores | None = None, method: str | None = None
) -> list[ClaimResult]:
    """Evaluate the testable claims: none without a proposed method, and only "uncertainty" without labels.

    `scores` defaults to the study's fold scores, and `method` to its proposed method.
    """
    scores, method = scores or study.scores, method or study.proposed
    scored_methods = set(scores.folds["method"])
    baselines = [name for name in study.baselines if name in scored_methods]
    if method is None or method not in scored_methods or not baselines:
        return []
    uncertainty, input_uncertainty = (
        _evaluate_claim("uncertainty", column, scores, method, baselines)
        for column in ("uncertainty", "uncertainty_input")
    )
    if input_uncertainty.verdict.rival is not None:
        uncertainty.remarks.append(
            f"In the input space the claim would be {input_uncertainty.verdict.outcome}: "
            f"{format_score(input_uncertainty.mean)} against {format_score(input_uncertainty.baseline_mean)} "
            f"for {input_uncertainty.verdict.rival}."
        )
    if not study.class_names:
        uncertainty.remarks.append("Without labels, no method could be tested against chance.")
        return [uncertainty]
    accuracy, significance = (
        _evaluate_claim(claim, "accuracy", scores, method, baselines)
        for claim in ("accuracy", "significance")
    )
    return [accuracy, significance, uncertainty]


def evaluate_frozen_claims(study: Study) -> list[ClaimResult]:
    """Evaluate the claims for `frozen-reading` against the same baselines; empty if the run did not include it."""
    return evaluate_claims(study, method=method) if (method := study.manifest["frozen"]) else []


def _evaluate_claim(
    claim: str, column: str, scores: FoldScores, method: str, baselines: list[str]
) -> ClaimResult:
    scores_by_method = {
        name: values
        for name, values in scores.get_scores_by_method(column).items()
        if name in (method, *baselines)
    }
    if claim == "significance":
        verdict = evaluate_significance_claim(
            scores_by_method, method, scores.repeats, is_forward_chaining=scores.is_forward_chaining
        )
    else:
        verdict = evaluate_best_claim(
            scores_by_method,
            method,
            scores.repeats,
            scores.is_above_chance,
            lowest=claim == "uncertainty",
            is_forward_chaining=scores.is_forward_chaining,
        )
    qualifications = []
    if verdict.disregarded:
        qualifications.append(
            f"The advantage of {join_names(list(verdict.disregarded))} is disregarded: the clusters match the "
            "classes at chance level."
        )
    undefined_counts = [
        f"{name} ({count} of {len(values)} folds)"
        for name, values in scores_by_method.items()
        if (count := np.isnan(values).sum())
    ]
    if undefined_counts:
        qualifications.append(f"Undefined and excluded: {join_names(undefined_counts)}.")
    means = scores.compute_means(column)
    return ClaimResult(
        claim, method, verdict, means[method], means.get(verdict.rival, np.nan), qualifications
    )


def find_methods_above_majority(scores: FoldScores) -> list[str]:
    """Return the methods that are significantly more accurate than the majority-class classifier."""
    paired_tests = compare_with_baselines(
        scores.get_scores_by_method("accuracy")[MAJORITY],
        scores.drop_references().get_scores_by_method("accuracy"),
        scores.repeats,
        scores.is_forward_chaining,
    )
    return [
        method
        for method, test in paired_tests.items()
        if test.difference < 0 and test.p_corrected < SIGNIFICANCE_LEVEL
    ]


def describe_majority_comparison(scores: FoldScores) -> str:
    """Return a sentence that names the methods of `find_methods_above_majority`."""
    better_methods = find_methods_above_majority(scores)
    predicate = (
        "significantly better than the majority-class classifier, "
        f"which scores {format_score(scores.compute_means('accuracy')[MAJORITY])}"
    )
    if not better_methods:
        return f"No method is {predicate}."
    other_methods = [
        name for name in scores.folds["method"].unique() if name not in (*better_methods, *scores.references)
    ]
    if len(other_methods) < len(better_methods):
        return f"Every method {f'but {join_names(other_methods)} ' if other_methods else ''}is {predicate}."
    return f"Only {join_names(better_methods)} {'are' if better_methods[1:] else 'is'} {predicate}."


def format_mean_difference(test: PairedTest) -> str:
    """Format the mean difference of `test` with its confidence interval."""
    return f"{format_signed(test.difference)} ({format_interval(test.low, test.high)})"


def _format_p_relation(p_value: float) -> str:
    text = format_p_value(p_value)
    return f"p {text}" if text.startswith("<") else f"p = {text}"
