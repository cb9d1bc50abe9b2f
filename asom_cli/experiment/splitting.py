"""Stratified group k-fold splitting, and forward-chaining splitting."""

import numpy as np
import pandas as pd

from asom_cli.errors import InputError
from asom_cli.experiment.entries import NEVER_HELD_OUT, ExtractedDataset, FoldSplit
from asom_cli.numeric.arrays import Labels, Vector


def split_folds(
    extracted: ExtractedDataset, n_folds: int, repeat: int, rng: np.random.Generator
) -> FoldSplit:
    """Return the folds of `repeat`. Every fold holds out a labelled sample, unless the data has no classes."""
    classes, n_samples = extracted.dataset.classes, len(extracted.dataset.ids)
    is_scored = np.ones(n_samples, bool) if classes is None else classes >= 0
    groups = np.arange(n_samples) if extracted.groups is None else extracted.groups
    representatives = _draw_representatives(groups, is_scored, rng)
    qualifier = "" if is_scored.all() else "labelled "
    if extracted.times is not None:
        block_indices = _split_by_time(extracted.times, is_scored, n_folds, qualifier)
        fold_indices = np.where(block_indices > 0, repeat * n_folds + block_indices - 1, NEVER_HELD_OUT)
    else:
        if n_folds > (n_scored_groups := np.count_nonzero(is_scored[representatives])):
            unit = "samples" if len(representatives) == n_samples else extracted.group_description
            raise InputError(
                f"folds={n_folds} exceeds the limit of {n_scored_groups} {qualifier}{unit}. Reduce folds."
            )
        # Round-robin over the groups by class and descending size. A class may have fewer groups than `n_folds`.
        if classes is not None:
            representatives = representatives[np.argsort(classes[representatives], kind="stable")]
        fold_by_group = np.empty(len(representatives), np.int32)
        fold_by_group[groups[representatives]] = repeat * n_folds + np.arange(len(representatives)) % n_folds
        fold_indices = fold_by_group[groups]
    return FoldSplit(
        fold_indices.astype(np.int32, copy=False),
        n_folds,
        representatives if len(representatives) < n_samples else None,
        is_forward_chaining=extracted.times is not None,
    )


def _draw_representatives(groups: Labels, is_scored: Vector, rng: np.random.Generator) -> Labels:
    """Return one random sample per group, a scored one if it has any, shuffled and then by descending group size."""
    group_sizes, indices = np.bincount(groups), rng.permutation(len(groups))
    if len(group_sizes) == len(groups):
        return indices
    indices = indices[np.argsort(~is_scored[indices], kind="stable")]
    indices = indices[~pd.Index(groups[indices]).duplicated()]
    return indices[np.argsort(-group_sizes[groups[indices]], kind="stable")]


def _split_by_time(times: Vector, is_scored: Vector, n_folds: int, qualifier: str) -> Labels:
    """Return each sample's index among `n_folds + 1` consecutive blocks, with about equal scored sample counts.

    Samples with equal `times` share a block.
    """
    distinct_times, counts = np.unique(times[is_scored], return_counts=True)
    if n_folds >= len(distinct_times):
        raise InputError(
            f"folds={n_folds} requires {n_folds + 1} distinct values of dataset.order_by in the {qualifier}rows; "
            f"got {len(distinct_times)}. Reduce folds."
        )
    block_numbers = np.arange(1, n_folds + 1)
    start_indices = np.searchsorted(
        np.cumsum(counts), block_numbers * counts.sum() / (n_folds + 1), side="right"
    )
    # Ties can make quantiles coincide, so force the start indices to increase strictly.
    offsets = np.maximum.accumulate(start_indices - block_numbers).clip(0, len(distinct_times) - 1 - n_folds)
    return np.searchsorted(distinct_times[offsets + block_numbers], times, side="right")
