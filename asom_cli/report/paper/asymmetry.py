"""The README section on the effect of asymmetry, from a comparison of the paper's methods on many data sets."""

from dataclasses import replace

from asom_cli.metrics.ranks import SignedRankTest
from asom_cli.metrics.significance import SIGNIFICANCE_LEVEL
from asom_cli.report.comparison.ranking import Ranking
from asom_cli.report.tables.formatting import format_p_value, format_signed
from asom_cli.report.tables.markup import escape_markdown, render_markdown_table

COMPARISON_DIRECTORY = "asymmetry"
CONTRASTS = {
    "The asymmetric map, on the lattice": ("asom+kmeans", "som+kmeans"),
    "The asymmetric map, on prototypes": ("asom+kmeans on prototypes", "som+kmeans on prototypes"),
    "Asymmetric k-means on the asymmetric map": ("asom+akmeans", "asom+kmeans"),
    "Both: the paper's method": ("asom+akmeans", "som+kmeans"),
    "Both, on prototypes: the frozen interpretation": ("frozen-reading", "som+kmeans on prototypes"),
}
"""Pairs of (method, baseline) that differ only in asymmetry."""


def render_asymmetry_section(ranking: Ranking) -> list[str]:
    rows, outcomes = [], []
    for contrast, (method, baseline) in CONTRASTS.items():
        # A comparison stored by an earlier release lacks some of the methods.
        if method not in ranking.methods:
            continue
        test = _get_test(ranking, method, baseline)
        outcomes.append(
            "not significant"
            if test.p_holm >= SIGNIFICANCE_LEVEL
            else "better"
            if test.wins > test.losses
            else "worse"
        )
        rows.append(
            [
                contrast,
                f"**{outcomes[-1]}**",
                f"`{method}` against `{baseline}`",
                format_signed(test.difference),
                f"{test.wins} to {test.losses}",
                format_p_value(test.p),
                format_p_value(test.p_holm),
            ]
        )
    conclusion = (
        f"**The asymmetric method is significantly better in {outcomes.count('better')} of {len(rows)} comparisons, "
        f"and significantly worse in {outcomes.count('worse')}.**"
    )
    failures = [f"{name} could not be scored: {cause}" for name, cause in ranking.manifest["failed"].items()]
    frozen_test = _get_test(ranking, "frozen-reading", "som+kmeans")
    header = ["Asymmetric stage", "Result", "Methods", "Mean difference", "Wins to losses", "p", "Adjusted p"]
    return [
        "## Does it help on unperturbed data?",
        f"{conclusion} We ran {escape_markdown(ranking.design)} Unlabelled samples are trained on and not scored.",
        render_markdown_table(header, rows),
        f"![Critical-difference diagram]({COMPARISON_DIRECTORY}/critical-difference.png)",
        "A bar joins methods that do not differ significantly (Wilcoxon signed-rank test, Holm-adjusted for all "
        "pairs). " + escape_markdown(" ".join([*ranking.findings, *failures])),
        f"Against `som+kmeans` on the lattice, the frozen interpretation wins {frozen_test.wins} and loses "
        f"{frozen_test.losses}. It was selected on the benchmark battery, whose data sets are among these, so its "
        f"result is optimistically biased. [Ranks]({COMPARISON_DIRECTORY}/ranks.md) · "
        f"[scores per data set]({COMPARISON_DIRECTORY}/scores.csv) · [all tests]({COMPARISON_DIRECTORY}/tests.csv)",
    ]


def _get_test(ranking: Ranking, method: str, baseline: str) -> SignedRankTest:
    """Return the test of `method` minus `baseline`."""
    first, second = ranking.methods.index(method), ranking.methods.index(baseline)
    test = next(test for test in ranking.tests if {test.first, test.second} == {first, second})
    if test.first == first:
        return test
    return replace(
        test, first=first, second=second, difference=-test.difference, wins=test.losses, losses=test.wins
    )
