"""A run with a `conditions` section: every method is fitted on each dataset, under each condition, with each seed."""

import json
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, override

import numpy as np
import pandas as pd
from scipy import sparse

from asom_cli.errors import InputError
from asom_cli.experiment.cache import compute_code_version, compute_key, get_library_versions
from asom_cli.experiment.config.conditions import Condition
from asom_cli.experiment.config.loading import make_paths_relative
from asom_cli.experiment.config.schema import Config
from asom_cli.experiment.config.sweep import list_swept_keys
from asom_cli.experiment.config.yaml_text import format_yaml
from asom_cli.experiment.entries import ExtractedDataset, FoldClustering, FoldSplit
from asom_cli.experiment.fold import FULL_DATA_FOLD, create_fold_resources
from asom_cli.experiment.perturbation import draw_perturbed_samples
from asom_cli.experiment.plan import VariantPlanner
from asom_cli.experiment.stages import ProgressListener, Run, RunOptions
from asom_cli.metrics.accuracy import compute_agreement, compute_class_f1_scores
from asom_cli.preprocessing.dataset import Dataset
from asom_cli.safe_text import write_csv
from asom_cli.storage.migrations.results import LATEST_FORMAT

MAX_TRIALS = 20_000
SMOKE_MAX_SAMPLES = 60


@dataclass(frozen=True)
class _Trial:
    """One draw from one dataset under one condition. All methods share it, so their scores are paired."""

    variant_index: int
    condition: Condition
    planner: VariantPlanner
    clustering_keys: dict[str, str]
    """By method name."""


class ConditionsRun(Run):
    """Fits each method on all samples of each trial. No method uses labels, so nothing is held out.

    `repeats` is the number of seeds, and the variants of `sweep` are the datasets.
    """

    def __init__(self, config: Config, options: RunOptions, listener: ProgressListener) -> None:
        super().__init__(config, options, listener)
        assert config.conditions
        self.design = config.conditions
        self.design.check_methods([method_entry.name for method_entry in config.methods])
        self.max_samples = min(
            self.design.samples, SMOKE_MAX_SAMPLES if options.smoke else self.design.samples
        )
        if keys := [key for key in list_swept_keys(config) if not key.startswith("dataset.")]:
            raise InputError(
                f"sweep: '{keys[0]}' cannot be swept with `conditions`. Add a named method for each value."
            )
        if config.supervised or config.tune or any(method_entry.tune for method_entry in config.methods):
            raise InputError(
                "`conditions` holds out no samples, so it supports neither `supervised` nor `tune`."
            )
        if any(source.has_coefficients for source in self.sources):
            raise InputError("`conditions` adds samples, so it does not support `dataset.coefficients`.")
        if (n_trials := len(self.variants) * len(self.design.levels) * config.repeats) > MAX_TRIALS:
            raise InputError(
                f"{n_trials:,} combinations of dataset, condition and seed exceed the limit of {MAX_TRIALS:,}."
            )

    @override
    def _plan_tasks(self) -> None:
        self._trials = []
        seeds = range(self.config.seed, self.config.seed + self.config.repeats)
        for index, condition, seed in product(range(len(self.variants)), self.design.levels, seeds):
            perturbation = condition.model_dump(exclude={"name"})
            key = compute_key("trial", self.planners[index].dataset_key, perturbation, self.max_samples, seed)
            config = self.variants[index].model_copy(update={"seed": seed, "folds": 1, "repeats": 1})
            planner = VariantPlanner(config, key, key, self.external_settings, self.plan)
            keys = {
                method_entry.name: planner.plan_clustering(method_entry, FULL_DATA_FOLD)
                for method_entry in config.methods
            }
            self._trials.append(_Trial(index, condition, planner, keys))

    @override
    def _extract_datasets(self) -> None:
        super()._extract_datasets()
        for index in range(len(self.variants)):
            dataset = self.load_dataset(index).dataset
            if len(dataset.class_names) < 2 or sparse.issparse(dataset.X):
                raise InputError(
                    f"`conditions` requires dense features and at least 2 classes: {dataset.title}."
                )
            for trial in self._trials:
                if trial.variant_index == index:
                    self._extract_trial(trial, dataset)

    def _extract_trial(self, trial: _Trial, source: Dataset) -> None:
        planner = trial.planner
        if not (self._is_pending(planner.dataset_key) or self._is_pending(planner.split_keys[0])):
            return
        assert source.classes is not None
        rng = create_fold_resources(planner.config.seed, FULL_DATA_FOLD).create_rng("conditions")
        X, classes = draw_perturbed_samples(source.X, source.classes, trial.condition, self.max_samples, rng)
        class_names = [str(index) for index in range(classes.max() + 1)]
        dataset = Dataset(source.title, X, [], np.arange(len(X)), classes, class_names)
        self.cache.save_entry(planner.dataset_key, ExtractedDataset(dataset, duplicate_count=0))
        self.cache.save_entry(planner.split_keys[0], FoldSplit(np.zeros(len(X), np.int32), n_folds=1))

    def compute_results_key(self) -> str:
        """Return a key that is equal for runs with equal result files."""
        keys = [trial.clustering_keys for trial in self._trials]
        return compute_key(compute_code_version(), self.config.dump_settings(), keys)

    def write_results(self, staging_directory: Path, output_directory: Path) -> None:
        """Write the result files to `staging_directory`, with paths relative to `output_directory`."""
        records = [record for trial in self._trials for record in self._score_trial(trial)]
        write_csv(staging_directory / "scores.csv", pd.DataFrame(records), "%.4g")
        settings = make_paths_relative(self.config.dump_settings(), output_directory)
        (staging_directory / "config.yaml").write_text(format_yaml(settings), encoding="utf-8")
        datasets = [self.load_dataset(index).dataset for index in range(len(self.variants))]
        manifest = {
            "format": LATEST_FORMAT,
            "name": self.config.name,
            "key": self.compute_results_key(),
            "versions": get_library_versions(),
            "seed": self.config.seed,
            "repeats": self.config.repeats,
            "methods": [method_entry.name for method_entry in self.config.methods],
            "swept": list_swept_keys(self.config),
            "conditions": settings["conditions"] | {"samples": self.max_samples},
            "data": {"synthetic": self.options.smoke or any(dataset.synthetic for dataset in datasets)},
            "datasets": [
                {"title": dataset.title, "hashes": self.get_file_hashes(index)}
                for index, dataset in enumerate(datasets)
            ],
        }
        (staging_directory / "manifest.json").write_text(json.dumps(manifest, indent=1) + "\n")

    def _score_trial(self, trial: _Trial) -> list[dict[str, Any]]:
        """Return one row of scores.csv per method. Only the labelled samples are scored."""
        classes = self.cache.load_entry(trial.planner.dataset_key, ExtractedDataset).dataset.classes
        assert classes is not None
        is_labelled, records = classes >= 0, []
        for method, key in trial.clustering_keys.items():
            clusters = self.cache.load_entry(key, FoldClustering).labels[is_labelled].astype(np.intp)
            f1_scores = compute_class_f1_scores(classes[is_labelled], clusters)
            records.append(
                {
                    "dataset": trial.variant_index,
                    "condition": trial.condition.name,
                    "seed": trial.planner.config.seed,
                    "method": method,
                    "ari": compute_agreement(classes[is_labelled], clusters)["ari"],
                    "f1": np.nanmean(f1_scores),
                    "f1_smallest": f1_scores[-1],
                    **{f"f1:{rank}": score for rank, score in enumerate(f1_scores, start=1)},
                }
            )
        return records
