"""The formatted tables and sentences of a conditions run."""

from asom_cli.metrics.significance import SIGNIFICANCE_LEVEL
from asom_cli.report.conditions.effects import METRIC_NAMES, ConditionsStudy
from asom_cli.report.tables.formatting import (
    format_interval,
    format_p_value,
    format_score,
    format_signed,
    join_names,
)
from asom_cli.report.tables.markup import TextTable

MIN_DESCRIBED_EFFECT = 0.05
"""Sentences omit smaller effects, even if they are significant."""
EFFECT_NOTE = (
    f"Only effects of at least {MIN_DESCRIBED_EFFECT} with p < {SIGNIFICANCE_LEVEL} are named (paired t-test, "
    "Holm-adjusted for the conditions)."
)


def describe_effects(study: ConditionsStudy, contrast_name: str) -> str:
    """Return a predicate that names the conditions under which the contrast raises and lowers the ARI."""
    effects = study.get_effects("ari", contrast_name)
    differences = effects.loc[effects["p_holm"] < SIGNIFICANCE_LEVEL, "difference"]
    clauses = []
    for verb, sign in (("raises", 1), ("lowers", -1)):
        magnitudes = (sign * differences).sort_values(ascending=False)
        names = [
            f"“{condition}” ({format_signed(sign * magnitude, 2)})"
            for condition, magnitude in magnitudes[magnitudes >= MIN_DESCRIBED_EFFECT].items()
        ]
        if names:
            clauses.append(f"{verb} the ARI under {join_names(names)}")
    return "; it ".join(clauses) or "has no notable effect on the ARI"


def list_findings(study: ConditionsStudy) -> list[str]:
    """Return one sentence per contrast."""
    return [
        f"{contrast.factor} ({contrast.level}) {describe_effects(study, contrast.name)}."
        for contrast in study.design.contrasts
    ]


def build_contrast_table(study: ConditionsStudy) -> TextTable:
    rows = [
        [contrast.factor, contrast.level, contrast.method, contrast.baseline]
        for contrast in study.design.contrasts
    ]
    notes = ["An effect is the score of the method minus that of the baseline, on the same samples."]
    return TextTable("Contrasts", ["Factor", "Level", "Method", "Baseline"], rows, notes)


def build_overview_table(study: ConditionsStudy) -> TextTable:
    """Return the ARI of the first contrast's two methods, and their difference, under each condition."""
    contrast = study.design.contrasts[0]
    methods = [contrast.method, contrast.baseline]
    rows = [
        [
            str(row.Index),
            *(format_score(study.means["mean"]["ari", row.Index, method]) for method in methods),
            format_signed(row.difference),
            format_interval(row.low, row.high),
        ]
        for row in study.get_effects("ari", contrast.name).itertuples()
    ]
    return TextTable("Mean ARI", ["Condition", *methods, "Difference", "95% CI"], rows)


def build_effect_table(study: ConditionsStudy) -> TextTable:
    rows = []
    for contrast in study.design.contrasts:
        effects = [study.get_effects(metric, contrast.name) for metric in METRIC_NAMES]
        for condition, *estimates in zip(
            study.conditions, *(table.itertuples() for table in effects), strict=True
        ):
            cells = [
                cell
                for row in estimates
                for cell in (format_signed(row.difference), format_interval(row.low, row.high))
            ]
            rows.append([contrast.name, condition, *cells])
    header = [
        "Contrast",
        "Condition",
        *(cell for name in METRIC_NAMES.values() for cell in (f"Δ {name}", "95% CI")),
    ]
    return TextTable("Effects", header, rows, [study.statement])


def build_mean_tables(study: ConditionsStudy) -> list[TextTable]:
    """Return one table per condition, with each method's ARI and F1 scores."""
    metrics = [
        metric
        for metric in study.means.index.unique("metric")
        if metric != "f1_smallest" or study.n_datasets > 1
    ]
    header = [
        "Method",
        *(METRIC_NAMES.get(metric, metric.replace("f1:", "F1, class ")) for metric in metrics),
    ]
    cells = {
        row.Index: format_score(row.mean)
        + ("" if study.means["low"].isna().all() else f" ± {row.high - row.mean:.3f}")
        for row in study.means.itertuples()
    }
    return [
        TextTable(
            condition,
            header,
            [[method, *(cells[metric, condition, method] for metric in metrics)] for method in study.methods],
        )
        for condition in study.conditions
    ]


def build_prediction_table(study: ConditionsStudy) -> TextTable:
    rows = [
        [
            row.statement,
            row.outcome,
            METRIC_NAMES[row.metric],
            format_signed(row.difference),
            format_interval(row.low, row.high),
            f"{row.wins} to {row.losses}",
            format_p_value(row.p_holm),
        ]
        for row in study.predictions.itertuples()
    ]
    header = ["Prediction", "Outcome", "Score", "Effect", "95% CI", "Wins to losses", "Adjusted p"]
    note = (
        f"A prediction held if its effect has the predicted sign at p < {SIGNIFICANCE_LEVEL} (two-sided paired "
        "t-test, Holm-adjusted for the predictions), and is contradicted if it has the opposite sign at that level."
    )
    return TextTable("Predictions", header, rows, [note, study.statement])
