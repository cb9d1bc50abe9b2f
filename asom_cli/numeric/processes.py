"""A pool of local worker processes."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from contextlib import contextmanager
from typing import Any

from asom_cli.numeric.threads import THREAD_NAME_PREFIX

USES_FORK = sys.platform == "linux"
"""Whether workers start by fork. A spawned worker imports the numeric libraries again, which takes seconds."""
MAX_WINDOWS_WORKERS = 61
"""The limit of `ProcessPoolExecutor`, which follows from the number of handles that Windows can wait for."""

_worker_function: Callable[[Any], Any]


def is_fork_safe() -> bool:
    """Return whether this process can fork safely: it is no worker, and runs no application threads."""
    non_main_threads = set(threading.enumerate()) - {threading.main_thread()}
    return (
        USES_FORK
        and threading.current_thread() not in non_main_threads
        and all(thread.daemon or thread.name.startswith(THREAD_NAME_PREFIX) for thread in non_main_threads)
        and multiprocessing.parent_process() is None
    )


def limit_worker_count(n_workers: int) -> int:
    """Return `n_workers`, or the platform's maximum number of worker processes if that is lower."""
    return min(n_workers, MAX_WINDOWS_WORKERS) if sys.platform == "win32" else n_workers


@contextmanager
def open_process_pool[Item, Result](
    function: Callable[[Item], Result], n_workers: int
) -> Iterator[Callable[[Iterable[Item]], Iterator[Result]]]:
    """Yield a callable that maps `function` over items in `n_workers` processes, in order of completion.

    `function` is sent to each worker once. With `n_workers <= 1`, it runs in this process.
    """
    if n_workers <= 1:
        yield lambda items: map(function, items)
        return
    context = multiprocessing.get_context("fork" if USES_FORK else "spawn")
    pool = ProcessPoolExecutor(
        limit_worker_count(n_workers), context, initializer=_initialize_worker, initargs=(function,)
    )

    def map_unordered(items: Iterable[Item]) -> Iterator[Result]:
        # Python warns about forking a multi-threaded process. The threads are idle pools that no worker uses.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            futures = [pool.submit(_call_worker_function, argument) for argument in items]
        return (future.result() for future in as_completed(futures))

    try:
        yield map_unordered
    except BaseException:
        pool.kill_workers()
        raise
    pool.shutdown()


def _call_worker_function(item: Any) -> Any:
    return _worker_function(item)


def _initialize_worker(function: Callable[[Any], Any]) -> None:
    """Store `function`, leave SIGINT to the parent, and exit when the parent terminates."""

    def exit_when_orphaned() -> None:
        # This waits for a process handle on Windows, where `os.getppid()` never changes, and for a pipe elsewhere.
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    global _worker_function
    _worker_function = function
    # Garbage collection would write to every inherited object, and so trigger copy-on-write of the parent's memory.
    gc.freeze()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_when_orphaned, daemon=True).start()
