"""The task graph of a run. Methods and variants that need the same result share one task and cache key."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from asom_cli.errors import InputError
from asom_cli.experiment.cache import compute_key
from asom_cli.experiment.config.schema import MAJORITY, SUPERVISED, Config, NamedMethod, Settings
from asom_cli.experiment.config.tuning import TuningCandidate, expand_candidates
from asom_cli.experiment.entries import CacheEntry
from asom_cli.experiment.evaluation import (
    evaluate_classification,
    evaluate_classified_repeat,
    evaluate_clustering,
    evaluate_majority,
    evaluate_repeat,
)
from asom_cli.experiment.fold import (
    FULL_DATA_FOLD,
    cluster_samples,
    count_fold_neighbours,
    count_repeat_neighbours,
    project_samples,
    select_fold_coefficients,
)
from asom_cli.experiment.selection import select_clustering
from asom_cli.experiment.supervised import classify_samples
from asom_cli.methods.external.classes import EstimatorRole
from asom_cli.methods.registry import get_projection

STAGE_BY_STEP = {
    "coefficients": "train",
    "maps": "train",
    "clusterings": "cluster",
    "tuning": "cluster",
    "scores": "evaluate",
}
"""In execution order: the tasks of a step depend only on earlier steps."""

type TaskFunction = Callable[..., Sequence[CacheEntry]]


@dataclass(frozen=True)
class Task:
    function: TaskFunction
    dataset_key: str
    split_key: str
    fold_index: int
    seed: int
    settings: dict[str, Any]
    """The keyword arguments of `function` that are plain values."""
    input_keys: dict[str, str]
    """The cache keys of its other keyword arguments."""
    output_keys: list[str]


@dataclass
class Plan:
    steps: dict[str, dict[str, Task]] = field(default_factory=lambda: {step: {} for step in STAGE_BY_STEP})


@dataclass
class VariantPlanner:
    """Plans one config on one dataset. Each `plan_` method adds a result's tasks to `plan`, and returns its key."""

    config: Config
    dataset_key: str
    unscaled_dataset_key: str
    """The dataset for the methods that require non-negative features."""
    external_settings: dict[str, dict[EstimatorRole, dict[str, Any]]]
    """By method name, the settings of its third-party estimators."""
    plan: Plan

    @cached_property
    def split_keys(self) -> list[str]:
        """The key of each repeat's split."""
        config = self.config
        return [
            compute_key("split", self.dataset_key, config.folds, config.seed, repeat_index)
            for repeat_index in range(config.repeats)
        ]

    @property
    def coefficients_key(self) -> str | None:
        """The key of the source's own coefficients, if it has any."""
        return compute_key("coefficients", self.dataset_key) if self.config.dataset.has_coefficients else None

    def plan_fold_evaluations(self) -> dict[tuple[str, int], str]:
        """Return the keys by method and fold. Fold numbers continue across repeats, so each fold has its own seed."""
        folds = range(self.config.folds * self.config.repeats)
        settings = {"ratio_bounds": self.config.uncertainty_band}
        keys = {
            (method_entry.name, fold): self._add_task(
                "scores",
                evaluate_clustering,
                fold,
                settings,
                clustering=self.plan_clustering(method_entry, fold),
            )
            for method_entry in self.config.methods
            for fold in folds
        }
        for fold in folds if self.config.supervised else ():
            keys[SUPERVISED, fold] = self._add_task(
                "scores", evaluate_classification, fold, {}, classification=self.plan_classification(fold)
            )
        return keys | {
            (MAJORITY, fold): self._add_task("scores", evaluate_majority, fold, {}) for fold in folds
        }

    def plan_repeat_evaluations(self, with_p_value: bool) -> dict[tuple[str, int], str]:
        """Add the pooled evaluation tasks, and return their cache keys by (method name, repeat index)."""
        keys, settings = {}, {"with_p_value": with_p_value}
        for repeat_index in range(self.config.repeats):
            folds = range(repeat_index * self.config.folds, (repeat_index + 1) * self.config.folds)
            for method_entry in self.config.methods:
                clusterings = {f"fold_{fold}": self.plan_clustering(method_entry, fold) for fold in folds}
                keys[method_entry.name, repeat_index] = self._add_task(
                    "scores", evaluate_repeat, folds[0], settings, **clusterings
                )
            if self.config.supervised:
                classifications = {f"fold_{fold}": self.plan_classification(fold) for fold in folds}
                keys[SUPERVISED, repeat_index] = self._add_task(
                    "scores", evaluate_classified_repeat, folds[0], settings, **classifications
                )
            keys[MAJORITY, repeat_index] = self._add_task("scores", evaluate_repeat, folds[0], settings)
        return keys

    def plan_classification(self, fold: int) -> str:
        return self._add_task("clusterings", classify_samples, fold, {})

    def plan_clustering(self, entry: NamedMethod, fold: int) -> str:
        """Return the key of the clustering of `entry`; if it is tuned, that of the fold's best candidate."""
        # Candidates that differ only in settings that the method ignores have one key.
        values_by_key: dict[str, dict[str, Any]] = {}
        for candidate in (candidates := self.candidates[entry.name]):
            values_by_key.setdefault(self._plan_candidate(candidate, fold), candidate.values)
        if len(values_by_key) == 1:
            if entry.tune and len(candidates) > 1:
                raise InputError(
                    f"tune of '{entry.name}': the method does not depend on {', '.join(entry.tune)}. Remove `tune`."
                )
            return next(iter(values_by_key))
        settings = {
            "tune_by": self.config.get_tuning_criterion(entry),
            "candidate_values": list(values_by_key.values()),
        }
        clusterings = {f"candidate_{index}": key for index, key in enumerate(values_by_key)}
        return self._add_task("tuning", select_clustering, fold, settings, **clusterings)

    def _plan_candidate(self, candidate: TuningCandidate, fold: int) -> str:
        method_entry, method, method_settings = candidate.entry, candidate.entry.parsed, candidate.settings
        params = {"clusterer": method_entry.params, "transformer": method_entry.projection_params}
        external_settings = {
            role: settings | {"params": params[role]}
            for role, settings in self.external_settings[method_entry.name].items()
        }
        settings = {
            "method": "+".join(filter(None, [method.projection_name, method.clusterer_name])),
            "settings": external_settings.get("clusterer")
            or getattr(method_settings, method.clusterer_name).model_dump(mode="json"),
            "clusters": method_settings.clusters,
        }
        if method.is_map_based:
            settings |= {"space": method_settings.space, "hit_weights": method_settings.hit_weights}
        input_keys = {}
        if method.projection_name:
            input_keys["projection"] = self.plan_projection(
                method_settings, method.projection_name, fold, external_settings.get("transformer")
            )
        if method.is_asymmetric:
            settings["coefficient_exponent"] = method_settings.coefficient_exponent
            input_keys["neighbour_counts"] = self.plan_neighbour_counts(method_settings.tau, fold)
        dataset_key = self.unscaled_dataset_key if method.requires_non_negative else self.dataset_key
        return self._add_task("clusterings", cluster_samples, fold, settings, dataset_key, **input_keys)

    def plan_projection(
        self, method_settings: Settings, name: str, fold: int, external_settings: dict[str, Any] | None = None
    ) -> str:
        projection, input_keys = get_projection(name), {}
        settings: dict[str, Any] = {
            "projection_name": name,
            "settings": external_settings
            or getattr(method_settings, projection.config_section).model_dump(mode="json"),
        }
        if projection.uses_coefficients:
            settings["coefficient_exponent"] = method_settings.coefficient_exponent
            input_keys["neighbour_counts"] = self.plan_neighbour_counts(method_settings.tau, fold)
        return self._add_task("maps", project_samples, fold, settings, **input_keys)

    def plan_neighbour_counts(self, tau: float | str, fold: int) -> str:
        if key := self.coefficients_key:
            return self._add_task("coefficients", select_fold_coefficients, fold, {}, coefficients=key)
        if tau == "auto":
            return self._add_task("coefficients", count_fold_neighbours, fold, {})
        # One pass over the sample pairs serves all folds of a repeat. Its task is keyed by the first fold.
        first_fold = max(fold, 0) // self.config.folds * self.config.folds
        task_key = self._add_task("coefficients", count_repeat_neighbours, first_fold, {"tau": tau})
        output_keys = self.plan.steps["coefficients"][task_key].output_keys
        output_keys[1:] = [f"{task_key}-{index}" for index in range(self.config.folds)]
        return output_keys[fold - first_fold - FULL_DATA_FOLD]

    @cached_property
    def candidates(self) -> dict[str, list[TuningCandidate]]:
        """The candidates of each method, by name."""
        return {
            method_entry.name: expand_candidates(self.config, method_entry)
            for method_entry in self.config.methods
        }

    def _add_task(
        self,
        step: str,
        function: TaskFunction,
        fold: int,
        settings: dict[str, Any],
        dataset_key: str | None = None,
        **input_keys: str,
    ) -> str:
        dataset_key = dataset_key or self.dataset_key
        split_key = self.split_keys[max(fold, 0) // self.config.folds]
        key = compute_key(function.__name__, dataset_key, split_key, fold, settings, input_keys)
        task = Task(function, dataset_key, split_key, fold, self.config.seed, settings, input_keys, [key])
        self.plan.steps[step].setdefault(key, task)
        return key


@dataclass(frozen=True)
class FullDataFit:
    """The cache keys of the fit that the figures show: one method, fitted on all samples."""

    method: str
    clustering_key: str
    map_keys: dict[str, str]
    """By map name. The clustered map is last."""
    neighbour_counts_key: str | None
    candidate: TuningCandidate


def plan_full_data_fits(planner: VariantPlanner) -> list[FullDataFit]:
    """Return one fit per candidate. All have the `clustering_key` of the one that tuning selects."""
    config = planner.config
    method_entry = next(
        (method_entry for method_entry in config.methods if method_entry.name == config.proposed_method),
        config.methods[0],
    )
    return [
        _plan_full_data_fit(planner, method_entry, candidate)
        for candidate in planner.candidates[method_entry.name]
    ]


def _plan_full_data_fit(
    planner: VariantPlanner, entry: NamedMethod, candidate: TuningCandidate
) -> FullDataFit:
    config, settings = planner.config, candidate.settings
    map_keys, neighbour_counts_key = (
        {"symmetric": planner.plan_projection(settings, "som", FULL_DATA_FOLD)},
        None,
    )
    if any(other_entry.parsed.is_asymmetric for other_entry in config.methods):
        asymmetric_keys = {"asymmetric": planner.plan_projection(settings, "asom", FULL_DATA_FOLD)}
        map_keys = (
            map_keys | asymmetric_keys
            if entry.parsed.projection_name == "asom"
            else asymmetric_keys | map_keys
        )
        neighbour_counts_key = planner.plan_neighbour_counts(settings.tau, FULL_DATA_FOLD)
    return FullDataFit(
        entry.name, planner.plan_clustering(entry, FULL_DATA_FOLD), map_keys, neighbour_counts_key, candidate
    )
