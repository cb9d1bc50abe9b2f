"""Task execution on local processes, or on a Dask cluster."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from joblib import Parallel, delayed, parallel_config
lazy import distributed

from asom_cli.errors import SetupError
from asom_cli.experiment.cache import Cache, compute_code_version
from asom_cli.experiment.entries import CacheEntry, ExtractedDataset, FoldSplit
from asom_cli.experiment.fold import Fold, LabelledSamples
from asom_cli.experiment.plan import Task
from asom_cli.numeric.processes import USES_FORK, is_fork_safe, limit_worker_count, open_process_pool
from asom_cli.numeric.threads import limit_blas_threads

CONNECT_TIMEOUT_SECONDS = 5
WORKER_TIMEOUT_SECONDS = 30

type TaskExecutor = Callable[[list[Task]], Iterator[None]]
"""Submits tasks, and yields each time the outputs of one task are in the cache."""


@dataclass
class _TaskCall:
    """A task with its inputs. Dask sends this one object with the call, so it can retry if a worker dies."""

    task: Task
    inputs: dict[str, CacheEntry]
    n_threads: int


def _execute_call(call: _TaskCall, samples: LabelledSamples, split: FoldSplit) -> dict[str, CacheEntry]:
    task = call.task
    with limit_blas_threads():
        fold = Fold(samples, split, task.fold_index, task.seed, call.n_threads)
        cache_entries = task.function(fold, **task.settings, **call.inputs)
    return dict(zip(task.output_keys, cache_entries, strict=True))


@dataclass
class _TaskStore:
    """Reads the inputs of tasks from `cache`, and writes their outputs. Datasets and splits are read once."""

    cache: Cache
    samples: dict[str, LabelledSamples] = field(default_factory=dict)
    splits: dict[str, FoldSplit] = field(default_factory=dict)

    def load_shared_inputs(self, task: Task) -> tuple[LabelledSamples, FoldSplit]:
        if task.dataset_key not in self.samples:
            dataset = self.cache.load_entry(task.dataset_key, ExtractedDataset).dataset
            self.samples[task.dataset_key] = LabelledSamples.from_dataset(dataset)
        if task.split_key not in self.splits:
            self.splits[task.split_key] = self.cache.load_entry(task.split_key, FoldSplit)
        return self.samples[task.dataset_key], self.splits[task.split_key]

    def load_arguments(self, task: Task, n_threads: int) -> tuple[_TaskCall, LabelledSamples, FoldSplit]:
        inputs = {name: self.cache.load_entry(key, CacheEntry) for name, key in task.input_keys.items()}
        return _TaskCall(task, inputs, n_threads), *self.load_shared_inputs(task)

    def save_outputs(self, entries: dict[str, CacheEntry]) -> None:
        for key, cache_entry in entries.items():
            self.cache.save_entry(key, cache_entry)

    def execute_task(self, task_and_thread_count: tuple[Task, int]) -> None:
        self.save_outputs(_execute_call(*self.load_arguments(*task_and_thread_count)))


@contextmanager
def open_local_executor(cache: Cache, jobs: int, n_tasks: int) -> Iterator[TaskExecutor]:
    """Yield an executor whose workers access `cache` directly. Active processes × threads is at most `jobs`."""
    # Where the pool would fork and that is unsafe, the tasks run in this process, on `jobs` threads.
    n_processes = 1 if USES_FORK and not is_fork_safe() else limit_worker_count(min(jobs, n_tasks))
    with open_process_pool(_TaskStore(cache).execute_task, n_processes) as map_unordered:
        yield lambda tasks: map_unordered((task, jobs // min(n_processes, len(tasks))) for task in tasks)


@contextmanager
def open_dask_executor(cache: Cache, address: str, all_tasks: list[Task]) -> Iterator[TaskExecutor]:
    """Yield an executor for the scheduler at `address`. Only this process accesses `cache`."""
    store = _TaskStore(cache)
    for task in all_tasks:
        store.load_shared_inputs(task)

    def execute_tasks(tasks: list[Task]) -> Iterator[None]:
        calls = (delayed(_execute_call)(*store.load_arguments(task, 1)) for task in tasks)
        return map(store.save_outputs, Parallel(-1, return_as="generator_unordered", batch_size=1)(calls))

    shared_inputs = [*store.samples.values(), *store.splits.values()]
    with _connect_to_cluster(address), parallel_config("dask", scatter=shared_inputs):
        yield execute_tasks


def _compute_worker_version() -> str:
    return compute_code_version("report")


@contextmanager
def _connect_to_cluster(address: str) -> Iterator[None]:
    try:
        client = distributed.Client(address, timeout=CONNECT_TIMEOUT_SECONDS)
    except ImportError as error:
        raise SetupError('--scheduler requires Dask. In the checkout, run: pip install ".[dask]"') from error
    except (OSError, ValueError) as error:
        raise SetupError(
            f"Cannot connect to a Dask scheduler at {address}. "
            "Start one with `dask scheduler`, and pass --scheduler tcp://HOST:PORT."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=WORKER_TIMEOUT_SECONDS)
            versions = client.run(_compute_worker_version)
        except TimeoutError as error:
            raise SetupError(
                f"The Dask scheduler has no workers after {WORKER_TIMEOUT_SECONDS} s. "
                f"Start one with `dask worker {address}`."
            ) from error
        except ImportError as error:
            raise SetupError(
                f"A Dask worker is missing a package: {error}. Install asom on every worker."
            ) from error
        # Results of another version would be cached under this version's keys.
        if mismatches := [
            worker for worker, version in versions.items() if version != _compute_worker_version()
        ]:
            raise SetupError(
                f"The Dask worker {mismatches[0]} has another version of asom, numpy, scipy, pandas or scikit-learn."
            )
        yield
