"""The fixed decision rule from scores per fold to a verdict on each of the paper's claims."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from asom_cli.metrics.significance import (
    SIGNIFICANCE_LEVEL,
    PairedTest,
    compare_with_baselines,
    compute_uncorrected_detectable_effect,
    run_uncorrected_tests,
)
from asom_cli.numeric.arrays import Vector

SUPPORTED, NOT_SUPPORTED, CONTRADICTED = "supported", "not supported", "contradicted"
CLAIMED_LEVEL = 0.001


@dataclass(frozen=True)
class Verdict:
    outcome: str
    rival: str | None
    """The baseline that determines the outcome. None if no comparison is defined."""
    test: PairedTest
    """The test of the proposed method minus that baseline."""
    beaten: int
    """The number of baselines against which the claim holds."""
    compared: int
    disregarded: tuple[str, ...] = ()
    """Significantly better methods that do not determine the outcome, because their ARI is at chance level."""


UNTESTED = Verdict(NOT_SUPPORTED, None, PairedTest(0), 0, 0)


def evaluate_best_claim(
    scores: dict[str, Vector],
    proposed: str,
    n_repeats: int = 1,
    is_above_chance: Callable[[str], bool] = lambda method: True,
    *,
    lowest: bool = False,
    is_forward_chaining: bool = False,
) -> Verdict:
    """Return supported if `proposed` is significantly better than every baseline, contradicted if worse than one.

    The test is the corrected t-test with Holm's adjustment. Only a method that `is_above_chance` can determine the
    outcome. `scores` has one value per fold, NaN if undefined; a baseline with no defined difference is excluded.
    """
    paired_tests = {
        name: test
        for name, test in _test_baselines(scores, proposed, n_repeats, is_forward_chaining).items()
        if test.folds
    }
    if not paired_tests:
        return UNTESTED
    improvements = {
        name: -test.difference if lowest else test.difference for name, test in paired_tests.items()
    }
    significant_methods = [
        name for name, test in paired_tests.items() if test.p_corrected < SIGNIFICANCE_LEVEL
    ]
    n_wins = sum(improvements[name] > 0 for name in significant_methods)
    better_methods = (
        [proposed]
        if n_wins == len(paired_tests)
        else [name for name in significant_methods if improvements[name] < 0]
    )
    above_chance_methods = [name for name in better_methods if is_above_chance(name)]
    outcome = (
        NOT_SUPPORTED
        if not above_chance_methods
        else SUPPORTED
        if proposed in above_chance_methods
        else CONTRADICTED
    )
    baseline = min(
        above_chance_methods if outcome == CONTRADICTED else list(paired_tests), key=improvements.__getitem__
    )
    disregarded_methods = tuple(name for name in better_methods if name not in above_chance_methods)
    return Verdict(outcome, baseline, paired_tests[baseline], n_wins, len(paired_tests), disregarded_methods)


def evaluate_significance_claim(
    scores: dict[str, Vector], proposed: str, n_repeats: int = 1, *, is_forward_chaining: bool = False
) -> Verdict:
    """Return supported if, in most repeats, `proposed` is better than every baseline at uncorrected p < 0.001.

    The outcome is never contradicted, because that would count the accuracy result twice.
    """
    paired_tests = {
        name: test
        for name, test in _test_baselines(scores, proposed, n_repeats, is_forward_chaining).items()
        if not np.isnan(test.t)
    }
    if not paired_tests:
        return UNTESTED
    differences = {name: scores[proposed] - scores[name] for name in paired_tests}
    is_better = np.array(
        [
            [t > 0 and p < CLAIMED_LEVEL for t, p in run_uncorrected_tests(values, n_repeats)]
            for values in differences.values()
        ]
    )
    outcome = SUPPORTED if is_better.all(axis=0).mean() > 0.5 else NOT_SUPPORTED
    baseline = min(paired_tests, key=lambda name: paired_tests[name].t)
    effect = compute_uncorrected_detectable_effect(differences[baseline], n_repeats, CLAIMED_LEVEL)
    n_wins = int(np.sum(is_better.mean(axis=1) > 0.5))
    return Verdict(
        outcome, baseline, replace(paired_tests[baseline], detectable=effect), n_wins, len(paired_tests)
    )


def _test_baselines(
    scores: dict[str, Vector], proposed: str, n_repeats: int, is_forward_chaining: bool
) -> dict[str, PairedTest]:
    baselines = {name: scores[name] for name in scores if name != proposed}
    return compare_with_baselines(scores[proposed], baselines, n_repeats, is_forward_chaining)
