"""The sensitivity analysis: how the verdicts depend on the interpretation of the paper."""

from collections import Counter
from dataclasses import asdict

import pandas as pd

from asom_cli.metrics.verdict import CONTRADICTED, SUPPORTED
from asom_cli.report.paper.paper_study import SweptStudy
from asom_cli.report.results import MAJORITY
from asom_cli.report.tables.claims import CLAIMS, format_mean_difference
from asom_cli.report.tables.formatting import format_score, join_names
from asom_cli.report.tables.markup import TextTable, escape_markdown, render_markdown_table
from asom_cli.report.tables.scores import ResultTable
from asom_cli.report.tables.sweep import Variant

POST_HOC_LABEL = "selected post hoc"


def build_interpretation_table(study: SweptStudy) -> ResultTable:
    best_variant, records, rows = _find_best_variant(study), [], []
    for variant in study.variants:
        accuracy = variant.claim_results["accuracy"]
        mean_cluster_count = variant.scores.compute_means("clusters")[study.sweep_run.proposed]
        test, baseline = accuracy.verdict.test, accuracy.verdict.rival
        outcomes = {f"{claim}_claim": variant.claim_results[claim].verdict.outcome for claim in CLAIMS}
        records.append(
            {"variant": variant.index, **variant.settings}
            | {"accuracy": accuracy.mean, "clusters": mean_cluster_count, "rival": baseline}
            | {key: asdict(test)[key] for key in ("difference", "low", "high", "p", "p_corrected")}
            | {**outcomes, "best_with_hindsight": variant is best_variant}
        )
        label = f"{variant.label} (best, {POST_HOC_LABEL})" if variant is best_variant else variant.label
        comparison = f"{format_mean_difference(test)} against {baseline}"
        rows.append(
            [label, format_score(accuracy.mean), f"{mean_cluster_count:.1f}", comparison, *outcomes.values()]
        )
    header = ["Interpretation", "Accuracy", "Clusters", "Mean difference"]
    header += [f"{claim.capitalize()} claim" for claim in CLAIMS]
    notes = [
        f"{study.sweep_note} Every other row names the settings that it changes, for all methods that have them.",
        f"Accuracy and clusters are those of {study.sweep_run.proposed}; the mean difference has its 95% confidence "
        "interval. The best interpretation is the one with the highest mean difference.",
    ]
    table = TextTable(f"Interpretations: {study.name}", header, rows, notes, highlighted_row=0)
    return ResultTable(pd.DataFrame(records), [table])


def render_interpretation_section(studies: list[SweptStudy]) -> list[str]:
    list_items = [
        f"- **{title}:** {_describe_outcome_counts(studies, SUPPORTED, claim)}"
        + ("" if claim == "significance" else f" {_describe_outcome_counts(studies, CONTRADICTED, claim)}")
        for claim, title in CLAIMS.items()
    ]
    list_items.append(f"- **All three at once:** {_describe_outcome_counts(studies, SUPPORTED, *CLAIMS)}")
    header = ["Study", f"Best interpretation, {POST_HOC_LABEL}", "Accuracy", "Majority", "Mean difference"]
    header += ["Accuracy claim", "Best baseline as configured"]
    return [
        "## Sensitivity to the interpretation",
        "The paper leaves choices open ([the method](../docs/method.md) lists ours). We ran each study under other "
        f"interpretations too, {sum(len(study.variants) for study in studies)} runs in all, and applied the same "
        f"decision rule to each.{_describe_reduced_repeats(studies)}",
        "\n".join(list_items),
        *_describe_empty_clusters(studies),
        "![The proposed method's mean accuracy difference under every interpretation](paper/readings.png)",
        f"The best interpretation of each study is **{POST_HOC_LABEL}**, on the same folds that score it, so its "
        "score and interval are optimistically biased and are no evidence for the claim. An interpretation can also "
        "rank first by making the baselines worse, which the last column shows unless it changes the data. With "
        "imbalanced classes, assigning nearly all samples to one cluster scores well: compare each accuracy with "
        "that of the majority-class classifier.",
        render_markdown_table(header, list(map(_render_best_variant_row, studies))),
    ]


def _describe_outcome_counts(studies: list[SweptStudy], outcome: str, *claims: str) -> str:
    """Return a sentence that counts, per study, the variants in which all `claims` have `outcome`."""
    study_counts = []
    for study in studies:
        variant_count = sum(
            all(variant.claim_results[claim].verdict.outcome == outcome for claim in claims)
            for variant in study.variants
        )
        if variant_count:
            study_counts.append(f"{study.name} ({variant_count} of {len(study.variants)})")
    scope = f"some interpretations of {join_names(study_counts)}" if study_counts else "no interpretation"
    return f"{outcome.capitalize()} under {scope}."


def _describe_reduced_repeats(studies: list[SweptStudy]) -> str:
    repeat_counts = [
        f"{study.name} has {sweep_repeats} of {study.main_run.scores.repeats}"
        for study in studies
        if (sweep_repeats := study.variants[0].scores.repeats) < study.main_run.scores.repeats
    ]
    if not repeat_counts:
        return ""
    return (
        f" To save time they have fewer repeats than the studies ({join_names(repeat_counts)}), so they have less "
        "statistical power, and the row “as configured” can differ from the verdict above."
    )


def _describe_empty_clusters(studies: list[SweptStudy]) -> list[str]:
    collapsed_variants = [
        variant
        for study in studies
        for variant in study.variants
        if variant.scores.compute_means("clusters")[study.sweep_run.proposed]
        < study.sweep_run.manifest["clusters"]
    ]
    if not collapsed_variants:
        return []
    change_counts = Counter(change for variant in collapsed_variants for change in variant.label.split(", "))
    change, count = change_counts.most_common(1)[0]
    return [
        f"The proposed method left clusters empty in {len(collapsed_variants)} of these runs, {count} of them with "
        f"{escape_markdown(change)}."
    ]


def _find_best_variant(study: SweptStudy) -> Variant:
    return max(study.variants, key=lambda variant: variant.claim_results["accuracy"].verdict.test.difference)


def _render_best_variant_row(study: SweptStudy) -> list[str]:
    best_variant = _find_best_variant(study)
    accuracy = best_variant.claim_results["accuracy"]
    baseline_means = study.variants[0].scores.compute_means("accuracy")[study.sweep_run.baselines]
    return [
        f"[{study.name}](paper/readings-{study.key}.md)",
        escape_markdown(best_variant.label),
        format_score(accuracy.mean),
        format_score(best_variant.scores.compute_means("accuracy")[MAJORITY]),
        f"{format_mean_difference(accuracy.verdict.test)} against {escape_markdown(str(accuracy.verdict.rival))}",
        accuracy.verdict.outcome,
        f"{escape_markdown(baseline_means.idxmax())} {format_score(baseline_means.max())}",
    ]
