"""Read a parameter sweep, and tabulate each variant's settings, scores and verdicts."""

import json
from dataclasses import dataclass, replace

import pandas as pd

from asom_cli.report.fold_scores import FoldScores
from asom_cli.report.results import Study, describe_label_use, format_data_statement
from asom_cli.report.tables.claims import ClaimResult, evaluate_claims
from asom_cli.report.tables.formatting import format_score
from asom_cli.report.tables.markup import TextTable
from asom_cli.report.tables.scores import ResultTable, build_method_table
from asom_cli.storage.migrations.results import has_sweep_confusion

BASE_VARIANT_LABEL = "as configured"


@dataclass
class Variant:
    """One combination of swept settings, with its scores and verdicts."""

    index: int
    settings: dict[str, str]
    label: str
    """The settings that differ from the base config."""
    scores: FoldScores
    claim_results: dict[str, ClaimResult]


def read_variants(study: Study) -> list[Variant]:
    """Return the variants of the study's sweep with the base config first; empty without a sweep."""
    swept_keys = study.manifest["swept"]
    if not swept_keys:
        return []
    variants: list[Variant] = []
    has_confusion = study.class_names and has_sweep_confusion(study.manifest)
    confusion = study.read_table("sweep-confusion") if has_confusion else None
    for index, folds in study.read_fold_table("sweep").groupby("variant"):
        scores = replace(
            study.scores,
            folds=folds,
            confusion=None if confusion is None else confusion[confusion["variant"] == index],
        )
        settings = {
            key: _format_yaml_value(value) for key, value in folds[swept_keys].fillna("null").iloc[0].items()
        }
        base_settings = variants[0].settings if variants else settings
        if "dataset.order_by" in settings:
            scores.is_forward_chaining = settings["dataset.order_by"] != "null"
        changes = [
            _describe_tuning(settings)
            if key in ("tune", "tune_by")
            else f"{_shorten_key(key, swept_keys)}={value}"
            for key, value in settings.items()
            if value != base_settings[key]
        ]
        label = ", ".join(dict.fromkeys(changes))
        claim_results = {result.claim: result for result in evaluate_claims(study, scores)}
        variants.append(Variant(int(index), settings, label or BASE_VARIANT_LABEL, scores, claim_results))
    return variants


def get_primary_metric(study: Study) -> str:
    return "accuracy" if study.class_names else "uncertainty"


def build_sweep_table(study: Study, variants: list[Variant]) -> ResultTable:
    """Return one CSV row per variant and method, and one text row per variant."""
    records = [
        {
            "variant": variant.index,
            **variant.settings,
            "method": method,
            "accuracy": folds["accuracy"].mean(),
            "accuracy_std": folds["accuracy"].std(),
            **folds[["uncertainty", "uncertainty_input"]].mean(),
            **variant.scores.agreement.loc[method],
            "clusters": folds["clusters"].mean(),
            "repeats": variant.scores.repeats,
        }
        for variant in variants
        for method, folds in variant.scores.folds.groupby("method", sort=False)
    ]
    tables = [_build_overview_table(study, variants)]
    if len({variant.settings.get("seed") for variant in variants}) > 1:
        tables.append(_build_seed_table(study, variants))
    frame = pd.DataFrame(records)
    if swept_data := study.manifest["swept_data"]:
        rows = [
            [variant.label, format_data_statement(data), " ".join(data["notes"])]
            for variant, data in zip(variants, swept_data, strict=True)
        ]
        frame[["data", "notes"]] = [rows[index][1:] for index in frame["variant"]]
        tables.append(TextTable("The data of each variant", ["Variant", "Data", "Notes"], rows))
    return ResultTable(frame, tables, has_per_row_data=bool(swept_data))


def _build_overview_table(study: Study, variants: list[Variant]) -> TextTable:
    metric, claims = get_primary_metric(study), list(variants[0].claim_results)
    rows = []
    for variant in variants:
        means = variant.scores.drop_references().compute_means(metric).dropna()
        ranked_means = means.sort_values(ascending=metric == "uncertainty", kind="stable")
        row = [
            variant.label,
            *([ranked_means.index[0], format_score(ranked_means.iloc[0])] if len(ranked_means) else ["", ""]),
        ]
        if claims:
            row.append(format_score(means.get(study.proposed, float("nan"))))
            row += [
                result.verdict.outcome if (result := variant.claim_results.get(claim)) else ""
                for claim in claims
            ]
        rows.append(row)
    header = ["Variant", "Best method", f"Its {metric}"]
    header += ["Proposed", *(f"{claim.capitalize()} claim" for claim in claims)] if claims else []
    notes = [
        f"The base config has {variants[0].scores.design}.",
        "Choosing a variant by its score in this table is post hoc selection, so that score is optimistically biased.",
    ]
    return TextTable("Sweep", header, rows, notes, highlighted_row=0)


def _build_seed_table(study: Study, variants: list[Variant]) -> TextTable:
    """Return the variation of each method's mean score between seeds, with other settings at their base values."""
    metric, base_settings = get_primary_metric(study), variants[0].settings
    seed_variants = [
        variant for variant in variants if variant.settings | {"seed": base_settings["seed"]} == base_settings
    ]
    means = pd.DataFrame([variant.scores.compute_means(metric) for variant in seed_variants])
    statistics = means.agg(["mean", "std", "min", "max"])
    rows = [list(map(format_score, statistics[method])) for method in statistics]
    return build_method_table(
        study,
        f"Mean {metric} over {len(seed_variants)} seeds",
        statistics.T,
        ["Mean", "Std", "Min", "Max"],
        rows,
        ["Other settings as configured."],
        best_selectors={0: min if metric == "uncertainty" else max},
    )


def _describe_tuning(settings: dict[str, str]) -> str:
    """Describe a variant's `tune` and `tune_by`. Without a shared grid, `tune_by` applies to the methods' own."""
    keys, tune_by = " and ".join(json.loads(settings["tune"])), settings["tune_by"]
    return (
        f"{keys} tuned by {tune_by} {describe_label_use(tune_by)}"
        if keys
        else f"no shared tune with tune_by={tune_by}"
    )


def _format_yaml_value(value: str) -> str:
    """Write Python's booleans in lower case, as a config does."""
    return value.lower() if value in ("True", "False") else value


def _shorten_key(key: str, keys: list[str]) -> str:
    """Return the last component of the dotted `key` if it is unique among `keys`, and otherwise `key`."""
    last_component = key.rpartition(".")[2]
    is_unique = sum(other_key.rpartition(".")[2] == last_component for other_key in keys) == 1
    return last_component if is_unique else key
