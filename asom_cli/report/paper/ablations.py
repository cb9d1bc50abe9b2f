"""The ablation study: the effect of each component and each setting of the method on accuracy."""

from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from asom_cli.experiment.config.sweep import TUNING_KEYS
from asom_cli.metrics.significance import SIGNIFICANCE_LEVEL, PairedTest, run_paired_test
from asom_cli.report.paper.paper_study import SweptStudy
from asom_cli.report.tables.formatting import format_interval, format_p_value, format_signed, join_names
from asom_cli.report.tables.markup import TextTable, escape_markdown, render_markdown_table
from asom_cli.report.tables.scores import ResultTable

HIGHER, LOWER, NOT_SIGNIFICANT, UNPAIRED = "higher", "lower", "unclear", "other data"
"""The values of the `accuracy` column of the CSV tables."""
ADDED_COMPONENTS = {
    "Clustering a map, not the samples": ("som+kmeans", "kmeans"),
    "Weighting the map by a": ("asom+kmeans", "som+kmeans"),
    "Asymmetric k-means on that map": ("asom+akmeans", "asom+kmeans"),
}
"""The steps from k-means to the proposed method, each as (method with the component, method without it)."""
REMOVED_COMPONENTS = {
    "Weighting clusters by η": "akmeans.cluster_coefficients: false",
    "Weighting neurons by their hit counts": "hit_weights: false",
    "Gaussian rather than linear similarity": "akmeans.similarity: linear",
    "Clustering the lattice, not the prototypes": "space: prototypes",
}
"""Components of the proposed method, each with the setting that removes it."""


@dataclass
class Effect:
    """The effect of one `change` on accuracy."""

    change: str
    test: PairedTest
    main_effect: float = np.nan
    """The mean difference over all pairs of variants that differ only in `change`."""
    pair_count: int = 1

    @property
    def direction(self) -> str:
        if not self.test.folds:
            return UNPAIRED
        if self.test.p_corrected < SIGNIFICANCE_LEVEL:
            return HIGHER if self.test.difference > 0 else LOWER
        return NOT_SIGNIFICANT


def compute_effects(study: SweptStudy) -> list[Effect]:
    """Return the effects of `ADDED_COMPONENTS`, followed by those of the swept settings."""
    accuracies, n_repeats = (
        study.main_run.scores.get_scores_by_method("accuracy"),
        study.main_run.scores.repeats,
    )
    component_effects = [
        Effect(component, run_paired_test(accuracies[method], accuracies[baseline], n_repeats))
        for component, (method, baseline) in ADDED_COMPONENTS.items()
        if method in accuracies and baseline in accuracies
    ]
    return component_effects + _compute_setting_effects(study) + _compute_tuning_effects(study)


def _compute_setting_effects(study: SweptStudy) -> list[Effect]:
    """Return the effect on the proposed method of changing one setting of the base config at a time."""
    base_variant = study.variants[0]
    accuracies = {
        tuple(variant.settings.values()): variant.scores.get_scores_by_method("accuracy")[
            str(study.sweep_run.proposed)
        ]
        for variant in study.variants
    }
    base_values, effects = tuple(base_variant.settings.values()), []
    for index, key in enumerate(base_variant.settings):
        if key in TUNING_KEYS:
            continue
        for new_value in dict.fromkeys(
            values[index] for values in accuracies if values[index] != base_values[index]
        ):
            pairs = {
                values: (accuracies[changed_values], before)
                for values, before in accuracies.items()
                if values[index] == base_values[index]
                and (changed_values := (*values[:index], new_value, *values[index + 1 :])) in accuracies
            }
            if base_values not in pairs:
                continue
            differences = {
                values: float(after.mean() - before.mean()) for values, (after, before) in pairs.items()
            }
            # These settings change the samples in each fold, so the folds are not paired.
            if key.startswith("dataset.") or key in ("seed", "folds", "repeats"):
                test = PairedTest(0, differences[base_values])
            else:
                test = run_paired_test(*pairs[base_values], base_variant.scores.repeats)
            effects.append(
                Effect(f"{key}: {new_value}", test, float(np.mean(list(differences.values()))), len(pairs))
            )
    return effects


def _compute_tuning_effects(study: SweptStudy) -> list[Effect]:
    """Return the effect of each variant that differs from the base config only in `TUNING_KEYS`."""
    base_variant, *variants = study.variants
    proposed = str(study.sweep_run.proposed)
    base_accuracies = base_variant.scores.get_scores_by_method("accuracy")[proposed]
    effects = []
    for variant in variants:
        if all(key in TUNING_KEYS for key, _ in variant.settings.items() - base_variant.settings.items()):
            accuracies = variant.scores.get_scores_by_method("accuracy")[proposed]
            test = run_paired_test(accuracies, base_accuracies, base_variant.scores.repeats)
            effects.append(Effect(variant.label, test, test.difference))
    return effects


def build_ablation_table(study: SweptStudy) -> ResultTable:
    records, rows = [], []
    for effect in compute_effects(study):
        test = effect.test
        statistics = {key: asdict(test)[key] for key in ("difference", "low", "high", "p", "p_corrected")}
        records.append(
            {"change": effect.change, "accuracy": effect.direction, **statistics}
            | {"overall": effect.main_effect, "pairs": effect.pair_count}
        )
        rows.append(
            [
                effect.change,
                format_signed(test.difference),
                format_interval(test.low, test.high),
                format_p_value(test.p_corrected),
                f"{format_signed(effect.main_effect)} ({effect.pair_count})" if effect.pair_count > 1 else "",
            ]
        )
    notes = [
        study.sweep_note,
        "The change in accuracy, with all other settings as configured. The last column is the mean over all pairs "
        "of interpretations that differ only in this change, and the number of pairs. A change of data has no "
        "paired test.",
    ]
    header = ["Change", "Mean difference", "95% CI", "Corrected p", "All pairs"]
    return ResultTable(pd.DataFrame(records), [TextTable(f"Ablations: {study.name}", header, rows, notes)])


def render_ablation_section(studies: list[SweptStudy]) -> list[str]:
    effects_by_change: dict[str, dict[str, Effect]] = {}
    for study in studies:
        for effect in compute_effects(study):
            effects_by_change.setdefault(effect.change, {})[study.name] = effect
    rows = [
        [
            escape_markdown(change),
            *(_render_effect(effects_by_change[change].get(study.name)) for study in studies),
        ]
        for change in sorted(effects_by_change, key=_get_sort_key)
    ]
    list_items = [
        f"- **{component}** {_describe_effects(effects_by_change[component], HIGHER, LOWER)}."
        for component in ADDED_COMPONENTS
        if component in effects_by_change
    ]
    list_items += [
        f"- **{component}** {_describe_effects(effects_by_change[change], LOWER, HIGHER)}."
        for component, change in REMOVED_COMPONENTS.items()
        if change in effects_by_change
    ]
    header = ["Change", *(f"[{study.name}](paper/ingredients-{study.key}.md)" for study in studies)]
    return [
        "## Ablations: which component improves accuracy?",
        "\n".join(list_items),
        render_markdown_table(header, rows),
        "Each cell is the change in mean accuracy, with all other settings as configured. The first rows add one "
        "component at a time, from k-means to the proposed method; the others change one of its settings. ▲ and ▼ "
        "mark p < 0.05 in the corrected test, not adjusted for multiple comparisons. † marks a change of data, which "
        "has no paired test. An empty cell is the study's own setting, or was not run. The column headers link to "
        "the confidence intervals. A change that leaves clusters empty can raise accuracy towards that of the "
        "majority-class classifier without recovering any class.",
    ]


def _render_effect(effect: Effect | None) -> str:
    symbols = {HIGHER: " ▲", LOWER: " ▼", NOT_SIGNIFICANT: "", UNPAIRED: " †"}
    return format_signed(effect.test.difference) + symbols[effect.direction] if effect else ""


def _get_sort_key(change: str) -> tuple[bool, str]:
    """Sort `ADDED_COMPONENTS` first in their given order, then settings by name, then changes of data."""
    return change.startswith("dataset."), "" if change in ADDED_COMPONENTS else change


def _describe_effects(
    effects_by_study: dict[str, Effect], beneficial_direction: str, harmful_direction: str
) -> str:
    phrases = {
        beneficial_direction: "increases accuracy",
        harmful_direction: "decreases accuracy",
        NOT_SIGNIFICANT: "has no significant effect",
    }
    return "; ".join(
        f"{phrase} in {join_names(names)}"
        for direction, phrase in phrases.items()
        if (names := [name for name, effect in effects_by_study.items() if effect.direction == direction])
    )
