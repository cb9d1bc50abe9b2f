import numpy as np
import pytest

from asom_cli.metrics.verdict import evaluate_best_claim, evaluate_significance_claim
from tests.metrics.simulation import simulate_equal_methods

PROPOSED_SCORES = np.full(10, 0.5)
UNDEFINED = np.full(10, np.nan)


def create_baseline(difference, noise=0.03):
    """Return scores with an uncorrected t of 3 * difference / noise, and a corrected t of 2.065 times that ratio."""
    return PROPOSED_SCORES + difference + noise * np.tile([1, -1], 5)


# With 9 degrees of freedom, p = 0.05 lies at t = 2.262, p = 0.025 at 2.685 and p = 0.001 at 4.781.
@pytest.mark.parametrize(
    ("difference", "best", "significance"),
    [
        (-0.048, "supported", "supported"),
        (-0.047, "supported", "not supported"),
        (-0.033, "supported", "not supported"),
        (-0.032, "not supported", "not supported"),
        (0, "not supported", "not supported"),
        (0.032, "not supported", "not supported"),
        (0.033, "contradicted", "not supported"),
        (0.4, "contradicted", "not supported"),
    ],
)
def test_verdicts_change_at_critical_values(difference, best, significance):
    scores = {
        "proposed": PROPOSED_SCORES,
        "weak": create_baseline(-0.45),
        "close": create_baseline(difference),
    }
    verdicts = evaluate_best_claim(scores, "proposed"), evaluate_significance_claim(scores, "proposed")
    assert [verdict.outcome for verdict in verdicts] == [best, significance]
    assert {verdict.rival for verdict in verdicts} == {"close"}
    assert verdicts[0].test.difference == pytest.approx(-difference)
    complement_scores = {name: 1 - values for name, values in scores.items()}
    assert evaluate_best_claim(complement_scores, "proposed", lowest=True).outcome == best


@pytest.mark.parametrize(("difference", "outcome"), [(0.038, "not supported"), (0.04, "contradicted")])
def test_evaluate_best_claim_adjusts_for_second_baseline(difference, outcome):
    assert (
        evaluate_best_claim(
            {"proposed": PROPOSED_SCORES, "equal": create_baseline(0), "close": create_baseline(difference)},
            "proposed",
        ).outcome
        == outcome
    )


def test_evaluate_best_claim_names_significantly_better_baseline():
    verdict = evaluate_best_claim(
        {
            "proposed": PROPOSED_SCORES,
            "erratic": create_baseline(0.1, noise=0.4),
            "steady": create_baseline(0.05),
        },
        "proposed",
    )
    assert (verdict.outcome, verdict.rival) == ("contradicted", "steady")


@pytest.mark.parametrize(
    ("differences", "collapsed", "outcome", "expected_baseline"),
    [
        ((0.3, -0.3), "first", "not supported", "first"),
        ((0.3, 0.2), "first", "contradicted", "second"),
        ((-0.2, -0.3), "proposed", "not supported", "first"),
    ],
)
def test_evaluate_best_claim_disregards_method_at_chance_level(
    differences, collapsed, outcome, expected_baseline
):
    scores = {
        "proposed": PROPOSED_SCORES,
        "first": create_baseline(differences[0]),
        "second": create_baseline(differences[1]),
    }
    verdict = evaluate_best_claim(scores, "proposed", is_above_chance=lambda method: method != collapsed)
    assert (verdict.outcome, verdict.rival, verdict.disregarded) == (outcome, expected_baseline, (collapsed,))


@pytest.mark.parametrize(
    ("first", "second", "outcome"),
    [("1110", "1111", "supported"), ("1100", "1111", "not supported"), ("1110", "0111", "not supported")],
)
def test_evaluate_significance_claim_requires_all_baselines_in_most_repeats(first, second, outcome):
    def create_repeats(win_pattern):
        return np.concatenate([create_baseline(-0.1 if flag == "1" else -0.04) for flag in win_pattern])

    scores = {
        "proposed": np.tile(PROPOSED_SCORES, 4),
        "first": create_repeats(first),
        "second": create_repeats(second),
    }
    assert evaluate_significance_claim(scores, "proposed", n_repeats=4).outcome == outcome


def test_evaluate_best_claim_ignores_rounding_error_in_tie():
    scores = {"proposed": np.array([0.1 + 0.2, 0.1 + 0.2]), "same": np.array([0.3, 0.3])}
    assert evaluate_best_claim(scores, "proposed").outcome == "not supported"


def test_evaluate_best_claim_excludes_undefined_baseline():
    verdict = evaluate_best_claim(
        {"proposed": PROPOSED_SCORES, "undefined": UNDEFINED, "higher": create_baseline(0.2)},
        "proposed",
        lowest=True,
    )
    assert (verdict.outcome, verdict.rival, verdict.compared) == ("supported", "higher", 1)


@pytest.mark.parametrize("evaluate_claim", [evaluate_best_claim, evaluate_significance_claim])
def test_verdict_is_not_supported_without_comparison(evaluate_claim):
    for scores in (
        {"proposed": UNDEFINED, "a": create_baseline(-0.2)},
        {"proposed": PROPOSED_SCORES, "a": UNDEFINED},
        {"proposed": PROPOSED_SCORES},
    ):
        verdict = evaluate_claim(scores, "proposed")
        assert (verdict.outcome, verdict.rival) == ("not supported", None)


@pytest.mark.parametrize("n_methods", [2, 8])
def test_evaluate_best_claim_controls_false_positive_rate(n_methods):
    rng = np.random.default_rng(0)
    runs = [simulate_equal_methods(rng, n_samples=60, n_methods=n_methods, n_repeats=10) for _ in range(300)]
    assert (
        np.mean([evaluate_best_claim(scores, "0", 10).outcome != "not supported" for scores in runs]) <= 0.06
    )
