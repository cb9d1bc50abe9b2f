"""The cache under Windows' file sharing rules, simulated."""

import numpy as np
import pytest

from asom_cli.experiment import cache as cache_module
from asom_cli.experiment.cache import MMAP_THRESHOLD_BYTES, Cache
from asom_cli.experiment.entries import FoldSplit
from tests.windows import list_open_paths, simulate_sharing_violations

LARGE_ARRAY = np.arange(MMAP_THRESHOLD_BYTES // 4)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    simulate_sharing_violations(monkeypatch)
    (cache := Cache(tmp_path)).create_directory()
    return cache


@pytest.mark.parametrize("offset", [0, 1])
def test_entry_can_be_rewritten_while_memory_mapped(cache, offset):
    cache.save_entry("key", FoldSplit(LARGE_ARRAY, 2, np.arange(3)))
    mapped_entry = cache.load_entry("key", FoldSplit)
    assert any(path.startswith(str(cache.directory)) for path in list_open_paths())
    cache.save_entry("key", FoldSplit(LARGE_ARRAY + offset, 2, np.arange(3) + offset))
    assert "key" in cache
    np.testing.assert_array_equal(cache.load_entry("key", FoldSplit).fold_indices, LARGE_ARRAY + offset)
    np.testing.assert_array_equal(mapped_entry.fold_indices, LARGE_ARRAY)


def test_corrupt_large_array_is_rewritten(cache):
    cache.save_entry("key", FoldSplit(LARGE_ARRAY, 2))
    next(cache.directory.glob("*.npy")).write_bytes(b"truncated")
    assert "key" not in cache
    cache.save_entry("key", FoldSplit(LARGE_ARRAY, 2))
    assert "key" in cache


def test_save_succeeds_if_concurrent_run_writes_and_maps_same_entry(cache, monkeypatch):
    replace_atomically, mapped_entries = cache_module.replace_atomically, []

    def replace_after_other_run(path):
        monkeypatch.setattr(cache_module, "replace_atomically", replace_atomically)
        cache.save_entry("key", FoldSplit(LARGE_ARRAY, 2))
        mapped_entries.append(cache.load_entry("key", FoldSplit))
        return replace_atomically(path)

    monkeypatch.setattr(cache_module, "replace_atomically", replace_after_other_run)
    cache.save_entry("key", FoldSplit(LARGE_ARRAY, 2))
    assert mapped_entries and "key" in cache
