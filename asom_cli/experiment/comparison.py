"""`asom compare`: one config's methods on many files, and the result files from which its report is built."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from asom_cli.errors import InapplicableOptionError, InputError, SetupError
from asom_cli.experiment.cache import get_library_versions
from asom_cli.experiment.config.external import resolve_external_settings
from asom_cli.experiment.config.loading import update_config
from asom_cli.experiment.config.schema import MAJORITY, Config
from asom_cli.experiment.config.tuning import expand_candidates
from asom_cli.experiment.config.yaml_text import format_yaml
from asom_cli.experiment.results import (
    build_score_table,
    load_evaluations,
    summarise_method_notes,
)
from asom_cli.experiment.stages import ProgressListener, Run, RunOptions
from asom_cli.experiment.tuning_results import build_tuning_table
from asom_cli.numeric.processes import is_fork_safe, open_process_pool
from asom_cli.safe_text import write_csv
from asom_cli.storage.migrations.results import LATEST_FORMAT

MAX_FILES = 10_000
MAX_SMALL_FILE_BYTES = 2**22
SCORE_COLUMNS = {
    "pooled_ari": "ari",
    "accuracy": "accuracy",
    "pooled_nmi": "nmi",
    "uncertainty": "uncertainty",
    "clusters": "clusters",
}
"""From the columns of a run's score table to those of scores.csv."""


@dataclass(frozen=True)
class _DatasetResult:
    name: str
    scores: pd.DataFrame | None = None
    """The dataset's rows of scores.csv and references.csv. None if it failed."""
    tuning: pd.DataFrame | None = None
    manifest_entry: dict[str, Any] = field(default_factory=dict)
    error_message: str | None = None


class _SilentListener:
    """The listener of a worker process, which must not write to the terminal."""

    def report_progress(self, description: str, completed: int, total: int | None) -> None: ...

    def report_download(self, file_name: str, completed: int, total: int | None) -> None: ...

    def report_stage(self, stage: str, status: str) -> None: ...


class Comparison:
    """Runs `config` once for each of `files`, with that file as `dataset.path`."""

    def __init__(self, config: Config, files: Sequence[Path], options: RunOptions) -> None:
        if config.sweep:
            raise InputError(
                "`asom compare` does not support `sweep`. Add a named method for each setting instead."
            )
        if config.conditions:
            raise InputError("`asom compare` does not support `conditions`. Use `asom run` with that config.")
        if len(files) > MAX_FILES:
            raise InputError(f"{len(files):,} files exceed the limit of {MAX_FILES:,}.")
        for method_entry in config.methods:
            for candidate in expand_candidates(config, method_entry):
                resolve_external_settings(candidate.entry, options.plugins)
        if config.dataset.has_coefficients and not any(
            method_entry.parsed.is_asymmetric for method_entry in config.methods
        ):
            raise InputError("--coefficients requires an asymmetric method, such as asom+akmeans.")
        self.config, self.options, self.files = config, options, _name_datasets(files)
        self._results: list[_DatasetResult] = []

    @property
    def failures(self) -> dict[str, str]:
        """The error message of each failed dataset, by name."""
        return {
            result.name: result.error_message for result in self._results if result.error_message is not None
        }

    def score_datasets(
        self, listener: ProgressListener, on_finished: Callable[[str, str | None], None]
    ) -> None:
        """Score all datasets. `on_finished` receives each dataset's name and its error message, if it failed."""
        results = {}
        for result in self._iterate_results(listener):
            results[result.name] = result
            on_finished(result.name, result.error_message)
        self._results = [results[name] for name in self.files]
        if len(self.failures) == len(self.files):
            name, error_message = next(iter(self.failures.items()))
            raise InputError(f"No data set could be scored. {name}: {error_message}")

    def write_results(self, directory: Path, rank_by: str) -> None:
        successes = [result for result in self._results if result.error_message is None]
        scores = pd.concat([result.scores for result in successes], ignore_index=True)
        is_reference = scores["method"].isin(self.config.references)
        write_csv(directory / "scores.csv", scores[~is_reference].reset_index(drop=True))
        write_csv(directory / "references.csv", scores[is_reference].reset_index(drop=True))
        if len(tuning := pd.concat([result.tuning for result in successes], ignore_index=True)):
            write_csv(directory / "tuning.csv", tuning)
        settings = self.config.dump_settings()
        del settings["dataset"]["path"]
        (directory / "config.yaml").write_text(format_yaml(settings), encoding="utf-8")
        manifest = {
            "format": LATEST_FORMAT,
            "versions": get_library_versions(),
            **{key: settings[key] for key in ("seed", "folds", "repeats")},
            "methods": [method_entry.name for method_entry in self.config.methods],
            "references": self.config.references,
            "tuned": dict(zip(tuning["method"], tuning["tune_by"], strict=True)),
            "rank_by": rank_by,
            "datasets": [result.manifest_entry for result in successes],
            "failed": self.failures,
        }
        (directory / "manifest.json").write_text(json.dumps(manifest, indent=1) + "\n")

    def _iterate_results(self, listener: ProgressListener) -> Iterator[_DatasetResult]:
        """Score small datasets in one process each, since their tasks are short; then the others sequentially."""
        remaining_files, jobs = dict.fromkeys(self.files), self.options.jobs
        small_datasets = self._select_small_datasets()
        if is_fork_safe() and len(small_datasets) >= jobs > 1 and not self.options.scheduler:
            score = partial(
                self._try_dataset, options=replace(self.options, jobs=1), listener=_SilentListener()
            )
            # If a worker dies, the sequential pass identifies its dataset among the remaining ones.
            with suppress(BrokenExecutor), open_process_pool(score, jobs) as map_unordered:
                results = map_unordered(small_datasets)
                listener.report_progress("small data sets", 0, len(small_datasets))
                for n_completed, result in enumerate(results, start=1):
                    del remaining_files[result.name]
                    yield result
                    listener.report_progress("small data sets", n_completed, len(small_datasets))
        for name in remaining_files:
            yield self._try_dataset(name, self.options, listener)

    def _select_small_datasets(self) -> list[str]:
        """Return the names by descending file size, without files so large that other cores would be idle."""
        sizes = {name: path.stat().st_size for name, path in self.files.items() if path.is_file()}
        sizes = {name: file_size for name, file_size in sizes.items() if file_size <= MAX_SMALL_FILE_BYTES}
        max_size = sum(sizes.values()) / (2 * self.options.jobs)
        return sorted(
            (name for name in sizes if sizes[name] <= max_size), key=sizes.__getitem__, reverse=True
        )

    def _try_dataset(self, name: str, options: RunOptions, listener: ProgressListener) -> _DatasetResult:
        path = self.files[name]
        try:
            return _score_dataset(name, self._extract_dataset(path, options, listener))
        except SetupError, OSError:
            raise  # These are not specific to this dataset.
        except Exception as error:
            message = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            return _DatasetResult(name, error_message=message.replace(str(path.resolve()), str(path)))

    def _extract_dataset(
        self, path: Path, options: RunOptions, listener: ProgressListener, **dataset_overrides: Any
    ) -> Run:
        config = update_config(self.config, {"dataset": {"path": str(path.resolve()), **dataset_overrides}})
        run = Run(config, options, listener, for_report=False)
        try:
            run.run_stages("extract")
        except InapplicableOptionError:
            if dataset_overrides:
                raise
            # A directory or a sparse file contains its own classes, so --label applies only to the tables.
            return self._extract_dataset(path, options, listener, label=None)
        return run


def _score_dataset(name: str, run: Run) -> _DatasetResult:
    dataset = run.load_dataset().dataset
    if (n_classes := len(dataset.class_names)) < 2:
        raise InputError(
            f"Scoring requires at least 2 classes, got {n_classes}. Pass their column as --label."
        )
    run.run_tasks("evaluate")
    evaluations = load_evaluations(run)
    means = build_score_table(run, evaluations).groupby("method", sort=False)[list(SCORE_COLUMNS)].mean()
    scores = means.rename(columns=SCORE_COLUMNS).reset_index()
    tuning = build_tuning_table(run.config, evaluations)
    for table in (scores, tuning):
        table.insert(0, "dataset", name)
    manifest_entry = {
        "name": name,
        "objects": dataset.X.shape[0],
        "features": dataset.X.shape[1],
        "classes": n_classes,
        "majority": float(means.loc[MAJORITY, "accuracy"]),
        "hashes": run.get_file_hashes(),
        "notes": [*dataset.notes, *summarise_method_notes(run, evaluations)],
    }
    return _DatasetResult(name, scores, tuning, manifest_entry)


def _name_datasets(files: Sequence[Path]) -> dict[str, Path]:
    """Return the distinct `files` by their stem, or by their relative path if two stems are equal."""
    paths = {path.resolve(): path for path in files}
    names = [path.name if path.is_dir() else path.stem for path in paths]
    if len(set(names)) < len(names):
        root = os.path.commonpath(paths)
        names = [path.relative_to(root).as_posix() for path in paths]
    return dict(zip(names, paths.values(), strict=True))
