import threading
import time

import pytest

from asom_cli.numeric.processes import open_process_pool
from asom_cli.numeric.threads import map_in_threads


def sum_range_in_threads(n_items):
    return sum(map_in_threads(abs, range(n_items), 2))


@pytest.mark.parametrize("n_items", [2, 9])
def test_map_in_threads_supports_nested_calls(n_items):
    assert list(map_in_threads(sum_range_in_threads, range(n_items), 2)) == [
        sum(range(stop)) for stop in range(n_items)
    ]


def test_forked_worker_creates_new_thread_pool():
    assert sum_range_in_threads(9) == 36
    with open_process_pool(sum_range_in_threads, 2) as map_unordered:
        assert sorted(map_unordered([5, 9])) == [10, 36]


@pytest.mark.parametrize("n_items", [2, 9])
def test_map_in_threads_waits_for_running_tasks_after_exception(n_items):
    task_started, running_items = threading.Event(), set()

    def run_task(item):
        if item == 0:
            task_started.wait()
            raise ZeroDivisionError
        running_items.add(item)
        task_started.set()
        time.sleep(0.05)
        running_items.remove(item)

    with pytest.raises(ZeroDivisionError):
        list(map_in_threads(run_task, range(n_items), 2))
    assert not running_items
