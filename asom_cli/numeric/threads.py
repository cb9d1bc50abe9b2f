"""Thread parallelism whose results do not depend on the number of threads."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache

import sklearn  # noqa: F401  (loads the OpenMP and BLAS libraries that the controller must find)
from joblib import cpu_count
from threadpoolctl import ThreadpoolController

THREAD_NAME_PREFIX = "asom"
_get_controller = cache(ThreadpoolController)
_get_cpu_count = cache(cpu_count)
_thread_state = threading.local()


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Limit BLAS and OpenMP to one thread, because their rounding depends on the number of threads.

    Apple's Accelerate is limited only by VECLIB_MAXIMUM_THREADS, which the `asom` command sets at start-up.
    """
    if getattr(_thread_state, "is_limited", False):
        yield
        return
    _thread_state.is_limited = True
    try:
        with _get_controller().limit(limits=1):
            yield
    finally:
        _thread_state.is_limited = False


def resolve_thread_count(n_jobs: int | None) -> int:
    """Return the number of threads for `n_jobs`, as in scikit-learn: None is 1, -1 all CPUs, -2 all but one."""
    if not n_jobs:
        return 1
    return n_jobs if n_jobs > 0 else max(_get_cpu_count() + 1 + n_jobs, 1)


def split_into_blocks(length: int, block_size: int) -> list[slice]:
    """Return consecutive slices of at most `block_size` indices that cover `range(length)`."""
    return [slice(start, min(start + block_size, length)) for start in range(0, length, block_size)]


def map_in_threads[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], n_jobs: int | None
) -> Iterator[Result]:
    """Yield `function(item)` for each of `items`, in order, computed in `n_jobs` threads.

    About two items per thread are submitted in advance, which bounds memory and the latency of Ctrl-C.
    """
    n_threads = min(resolve_thread_count(n_jobs), len(items))
    with limit_blas_threads():
        if n_threads <= 1:
            yield from map(function, items)
            return
        pool = _get_thread_pool(resolve_thread_count(n_jobs))
        futures: deque[Future[Result]] = deque()
        try:
            if len(items) == n_threads:
                # Compute the first item in the calling thread, which saves one context switch.
                futures.extend(pool.submit(function, argument) for argument in items[1:])
                yield function(items[0])
            else:
                for argument in items:
                    futures.append(pool.submit(function, argument))
                    if len(futures) > 2 * n_threads:
                        yield futures.popleft().result()
            while futures:
                yield futures.popleft().result()
        finally:
            wait([future for future in futures if not future.cancel()])


def _get_thread_pool(n_threads: int) -> ThreadPoolExecutor:
    """Return the calling thread's pool, cached because starting threads can take longer than a small map's epoch.

    One pool per calling thread prevents a deadlock in nested calls of `map_in_threads`.
    """
    # The key includes the process ID, because a forked process inherits the pool but not its threads.
    if getattr(_thread_state, "pool_key", None) != (pool_key := (os.getpid(), n_threads)):
        _thread_state.pool_key, _thread_state.pool = (
            pool_key,
            ThreadPoolExecutor(n_threads, THREAD_NAME_PREFIX),
        )
    return _thread_state.pool
