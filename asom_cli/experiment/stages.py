"""One run of a config: fetch → extract → train → cluster → evaluate."""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from asom_cli.errors import InputError
from asom_cli.experiment.cache import Cache, compute_key
from asom_cli.experiment.config.external import resolve_external_settings
from asom_cli.experiment.config.schema import Config
from asom_cli.experiment.config.sweep import expand_sweep
from asom_cli.experiment.config.tuning import expand_candidates
from asom_cli.experiment.entries import ExtractedDataset, FoldClustering, SourceCoefficients
from asom_cli.experiment.extract import extract_aligned_dataset, extract_dataset, group_identical_rows
from asom_cli.experiment.fold import FULL_DATA_FOLD, create_fold_resources
from asom_cli.experiment.plan import (
    STAGE_BY_STEP,
    FullDataFit,
    Plan,
    Task,
    VariantPlanner,
    plan_full_data_fits,
)
from asom_cli.experiment.splitting import split_folds
from asom_cli.experiment.workers import TaskExecutor, open_dask_executor, open_local_executor
from asom_cli.methods.external.classes import Plugin
from asom_cli.numeric.threads import limit_blas_threads
from asom_cli.storage.files import compute_sha256
from asom_cli.studies.source import DatasetSource
from asom_cli.studies.user_file import UserFile

STAGES = ("fetch", "extract", "train", "cluster", "evaluate")


@dataclass(frozen=True)
class RunOptions:
    data_dir: Path
    cache_dir: Path
    jobs: int = 1
    force: bool = False
    smoke: bool = False
    scheduler: str | None = None
    plugins: tuple[Plugin, ...] = ()


class ProgressListener(Protocol):
    def report_progress(self, description: str, completed: int, total: int | None) -> None: ...

    def report_download(self, file_name: str, completed: int, total: int | None) -> None: ...

    def report_stage(self, stage: str, status: str) -> None: ...


class Run:
    """The execution of one config. After `run_stages`, it stores the cache keys of all results."""

    def __init__(
        self, config: Config, options: RunOptions, listener: ProgressListener, for_report: bool = True
    ) -> None:
        """`for_report` adds the tasks that only a study's report needs: the full-data fit and permutation tests."""
        self.config, self.options, self.listener = config, options, listener
        self.for_report = for_report
        self.external_settings = {
            method_entry.name: resolve_external_settings(method_entry, options.plugins)
            for method_entry in config.methods
        }
        for method_entry in config.methods:
            for candidate in expand_candidates(config, method_entry):
                if (candidate.entry.params, candidate.entry.projection_params) != (
                    method_entry.params,
                    method_entry.projection_params,
                ):
                    resolve_external_settings(candidate.entry, options.plugins)
        self.variants = expand_sweep(config)
        self.sources: list[DatasetSource] = []
        for variant in self.variants:
            if variant.dataset not in self.sources:
                self.sources.append(variant.dataset)
        self.cache = Cache(options.cache_dir)
        self.timings: dict[str, float] = {}

    def run_stages(self, last_stage: str, on_submitted: Callable[[], None] | None = None) -> None:
        """Run the stages up to `last_stage`, skipping cached tasks.

        `on_submitted` is called in this process after the clustering tasks, if any, are submitted to the workers.
        """
        self.cache.create_directory()
        with self._time_stage("fetch"):
            for source in self.sources:
                self._fetch_source(source)
            self._build_plan()
        self._report_fetched_files()
        if last_stage == "fetch":
            return
        with self._time_stage("extract"), limit_blas_threads():
            self._extract_datasets()
        self.run_tasks(last_stage, on_submitted)

    def run_tasks(self, last_stage: str, on_submitted: Callable[[], None] | None = None) -> None:
        """Run the stages after `extract`, up to `last_stage`."""
        tasks_by_step = {step: self._find_pending_tasks(step) for step in _list_steps(last_stage)}
        all_tasks = [task for tasks in tasks_by_step.values() for task in tasks]
        if self.options.scheduler and all_tasks:
            executor = open_dask_executor(self.cache, self.options.scheduler, all_tasks)
        else:
            executor = open_local_executor(self.cache, self.options.jobs, len(all_tasks))
        with executor as execute_tasks:
            for step, tasks in tasks_by_step.items():
                self._run_step(step, tasks, execute_tasks, on_submitted if step == "clusterings" else None)

    def preview_stages(self, last_stage: str) -> None:
        """Report what `run_stages` would compute, without writing any file."""
        try:
            self._build_plan()
        except InputError as error:
            status = (
                "would generate synthetic files" if self.options.smoke else f"would try to download. {error}"
            )
            self.listener.report_stage("fetch", status)
            self._build_plan(files_exist=False)
        else:
            self._report_fetched_files()
        if last_stage != "fetch":
            is_pending = self._is_pending(self.planners[0].dataset_key)
            self.listener.report_stage("extract", "would compute" if is_pending else "cached")
        for step in _list_steps(last_stage):
            n_pending, n_tasks = len(self._find_pending_tasks(step)), len(self.plan.steps[step])
            status = f"{step}: would compute {n_pending}, {n_tasks - n_pending} cached"
            if n_tasks:
                self.listener.report_stage(STAGE_BY_STEP[step], status)

    def load_dataset(self, variant_index: int = 0) -> ExtractedDataset:
        """Return the cached dataset of a sweep variant; index 0 is the config itself."""
        return self.cache.load_entry(self.planners[variant_index].dataset_key, ExtractedDataset)

    def load_full_data_fit(self) -> tuple[FullDataFit, FoldClustering]:
        """Return the fit on all samples, with the settings that tuning selected, and its clustering."""
        fits = self._full_data_fits
        clustering = self.cache.load_entry(fits[0].clustering_key, FoldClustering)
        return next(
            (fit for fit in fits if fit.candidate.values == clustering.tuned_values), fits[0]
        ), clustering

    def get_file_hashes(self, variant_index: int = 0) -> dict[str, str]:
        """Return the SHA-256 of each data file of a sweep variant, by relative path."""
        return self._file_hashes[self.sources.index(self.variants[variant_index].dataset)]

    def _report_fetched_files(self) -> None:
        noun = "synthetic files" if self.options.smoke else "files"
        self.listener.report_stage("fetch", f"{len(self.get_file_hashes())} {noun} available")

    def _get_data_directory(self, source: DatasetSource) -> Path:
        if self.options.smoke:
            return self.cache.directory / f"synthetic-{compute_key(source.model_dump(mode='json'))}"
        return self.options.data_dir

    def _fetch_source(self, source: DatasetSource) -> None:
        directory = self._get_data_directory(source)
        if not self.options.smoke:
            source.fetch(directory, self.listener.report_download)
        elif not directory.exists():
            with tempfile.TemporaryDirectory(dir=self.cache.directory) as staging_directory:
                source.write_synthetic(Path(staging_directory) / "data")
                # The rename fails only if a concurrent run has created `directory`.
                with suppress(OSError):
                    (Path(staging_directory) / "data").rename(directory)

    def _build_plan(self, files_exist: bool = True) -> None:
        self._file_hashes = [self._hash_files(source) if files_exist else {} for source in self.sources]
        self.plan, self.planners = Plan(), []
        for index, variant in enumerate(self.variants):
            source, file_hashes = variant.dataset, self.get_file_hashes(index)
            key = unscaled_key = compute_key(
                "dataset", source.model_dump(mode="json"), file_hashes, self.options.smoke
            )
            if (
                any(method_entry.parsed.requires_non_negative for method_entry in variant.methods)
                and source.with_nonnegative_features() != source
            ):
                unscaled_key = compute_key("unscaled", key)
            self.planners.append(
                VariantPlanner(variant, key, unscaled_key, self.external_settings, self.plan)
            )
        self._plan_tasks()

    def _plan_tasks(self) -> None:
        # The full-data tasks take the longest, so they are scheduled first.
        if self.for_report:
            self._full_data_fits = plan_full_data_fits(self.planners[0])
        self.fold_evaluation_keys = [planner.plan_fold_evaluations() for planner in self.planners]
        self.repeat_evaluation_keys = [
            planner.plan_repeat_evaluations(self.for_report) for planner in self.planners
        ]

    def _hash_files(self, source: DatasetSource) -> dict[str, str]:
        directory = self._get_data_directory(source)
        root = source.get_root_directory(directory)
        return {
            path.relative_to(root).as_posix(): compute_sha256(path) for path in source.list_files(directory)
        }

    def _extract_datasets(self) -> None:
        planners_by_dataset: dict[str, list[VariantPlanner]] = {}
        for planner in self.planners:
            planners_by_dataset.setdefault(planner.dataset_key, []).append(planner)
        has_classes, statuses = set(), []
        for planners in planners_by_dataset.values():
            extracted_dataset, is_computed = self._extract_dataset(planners[0])
            self._split_dataset(extracted_dataset, planners)
            has_classes.add(extracted_dataset.dataset.classes is not None)
            statuses.append((extracted_dataset.dataset.X.shape, is_computed))
        if len(has_classes) > 1:
            raise InputError(
                "sweep: the datasets must all have classes, or all have none. Use one config for each."
            )
        n_samples, n_features = statuses[0][0]
        status = "computed" if any(is_computed for _, is_computed in statuses) else "cached"
        self.listener.report_stage("extract", f"{n_samples:,} samples × {n_features:,} features: {status}")

    def _extract_dataset(self, planner: VariantPlanner) -> tuple[ExtractedDataset, bool]:
        """Cache the datasets of `planner`. Return the scaled one, and whether either had to be computed."""
        source, key, unscaled_key = planner.config.dataset, planner.dataset_key, planner.unscaled_dataset_key
        pending_keys = set(filter(self._is_pending, {key, unscaled_key}))
        directory = self._get_data_directory(source)
        if pending_keys:
            self.listener.report_progress("features", 0, None)
        if key in pending_keys:
            dataset, annotations = source.load_annotated(directory, self.options.jobs)
            # The studies follow the paper's protocol, in which duplicates may be in different folds.
            groups = group_identical_rows(dataset) if isinstance(source, UserFile) else None
            self.cache.save_entry(key, extract_dataset(dataset, source.deduplicate, groups, annotations))
        extracted_dataset = self.cache.load_entry(key, ExtractedDataset)
        if planner.coefficients_key and self._is_pending(planner.coefficients_key):
            assert extracted_dataset.coefficients is not None
            self.cache.save_entry(
                planner.coefficients_key, SourceCoefficients(extracted_dataset.coefficients)
            )
        if pending_keys - {key}:
            dataset = source.with_nonnegative_features().load(directory, self.options.jobs)
            self.cache.save_entry(unscaled_key, extract_aligned_dataset(dataset, extracted_dataset))
        return extracted_dataset, bool(pending_keys)

    def _split_dataset(self, extracted: ExtractedDataset, planners: list[VariantPlanner]) -> None:
        splits = {
            key: (planner.config, repeat_index)
            for planner in planners
            for repeat_index, key in enumerate(planner.split_keys)
        }
        for key, (config, repeat_index) in splits.items():
            if self._is_pending(key):
                resources = create_fold_resources(config.seed, FULL_DATA_FOLD)
                rng = resources.create_rng(f"split {repeat_index}" if repeat_index else "split")
                self.cache.save_entry(key, split_folds(extracted, config.folds, repeat_index, rng))

    def _is_pending(self, key: str) -> bool:
        return self.options.force or key not in self.cache

    def _find_pending_tasks(self, step: str) -> list[Task]:
        return [
            task for task in self.plan.steps[step].values() if any(map(self._is_pending, task.output_keys))
        ]

    def _run_step(
        self,
        step: str,
        tasks: list[Task],
        execute_tasks: TaskExecutor,
        on_submitted: Callable[[], None] | None,
    ) -> None:
        with self._time_stage(STAGE_BY_STEP[step]):
            if tasks:
                self.listener.report_progress(step, 0, len(tasks))
                completions = execute_tasks(tasks)
                if on_submitted:
                    on_submitted()
                for n_completed, _ in enumerate(completions, start=1):
                    self.listener.report_progress(step, n_completed, len(tasks))
        counts = {"computed": len(tasks), "cached": len(self.plan.steps[step]) - len(tasks)}
        if summary := ", ".join(f"{count} {status}" for status, count in counts.items() if count):
            self.listener.report_stage(STAGE_BY_STEP[step], f"{step}: {summary}")

    @contextmanager
    def _time_stage(self, stage: str) -> Iterator[None]:
        start_time = time.perf_counter()
        yield
        self.timings[stage] = round(self.timings.get(stage, 0) + time.perf_counter() - start_time, 2)


def _list_steps(last_stage: str) -> list[str]:
    return [step for step, stage in STAGE_BY_STEP.items() if STAGES.index(stage) <= STAGES.index(last_stage)]
