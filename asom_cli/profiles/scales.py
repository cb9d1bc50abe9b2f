"""Outlier-robust scales for colours and histograms, and the marker-feature score."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from asom_cli.numeric.arrays import Labels, Matrix, Vector
from asom_cli.profiles.circular import RADIANS_PER_HOUR, compute_phasors, compute_resultant_length
from asom_cli.profiles.statistics import Moments
from asom_cli.profiles.variables import Variables, is_integer_valued

TAIL_FRACTION = 0.05
MAX_BINS = 24
SKEW_THRESHOLD = 0.15
"""A histogram gets an asinh axis if half of the values above its lower bound lie within this fraction of its range."""
MIN_RELATIVE_SCORE = 0.2
"""A marker feature needs at least this fraction of the group's highest score."""
MAX_REFERENCE_SCORE = 3
"""The cap on that highest score, so that one very large effect size does not hide the other marker features."""


def compute_robust_range(values: ArrayLike) -> tuple[Vector, Vector]:
    """Return the minimum and maximum of `values` along the last axis, ignoring NaN.

    Both are clipped to the range of the middle 90%, extended by half its length on each side.
    """
    sorted_values = np.sort(np.asarray(values, float))
    minimum, lower_bound, upper_bound, maximum = _get_order_statistics(sorted_values)
    # Include the middle 90% of the unique values, so that a column of mostly zeros has a non-zero range.
    sorted_values[..., 1:][sorted_values[..., 1:] == sorted_values[..., :-1]] = np.nan
    sorted_values.sort()
    _, unique_low, unique_high, _ = _get_order_statistics(sorted_values)
    lower_bound, upper_bound = np.minimum(lower_bound, unique_low), np.maximum(upper_bound, unique_high)
    return np.maximum(minimum, lower_bound - (upper_bound - lower_bound) / 2), np.minimum(
        maximum, upper_bound + (upper_bound - lower_bound) / 2
    )


def _get_order_statistics(sorted_values: Matrix) -> Matrix:
    """Return the minimum, the bounds of the middle 90% and the maximum of `sorted_values`, which has NaN last."""
    last_index = np.maximum(np.isfinite(sorted_values).sum(axis=-1, keepdims=True) - 1, 0)
    tail_length = np.where(last_index >= 3, np.ceil(TAIL_FRACTION * last_index), 0).astype(int)
    indices = np.concatenate(
        [np.zeros_like(last_index), tail_length, last_index - tail_length, last_index], axis=-1
    )
    return np.moveaxis(np.take_along_axis(sorted_values, indices, axis=-1), -1, 0)


def compute_histogram_edges(values: Vector) -> Vector:
    """Return bin edges over the robust range of `values`: uniform, one bin per integer, or asinh-spaced if skewed."""
    values = values[np.isfinite(values)]
    if not len(values):
        return np.array([0.0, 1.0])
    lower_bound, upper_bound = map(float, compute_robust_range(values))
    if lower_bound == upper_bound:
        return np.array([lower_bound - 0.5, lower_bound + 0.5])
    if upper_bound - lower_bound < MAX_BINS and is_integer_valued(values):
        return np.arange(np.ceil(lower_bound), np.floor(upper_bound) + 2) - 0.5
    cofactor = (np.median(values[values > lower_bound]) - lower_bound) / 2
    if lower_bound >= 0 and 2 * cofactor < SKEW_THRESHOLD * (upper_bound - lower_bound):
        return lower_bound + cofactor * np.sinh(
            np.linspace(0, np.arcsinh((upper_bound - lower_bound) / cofactor), MAX_BINS + 1)
        )
    return np.linspace(lower_bound, upper_bound, MAX_BINS + 1)


@dataclass
class Baseline:
    """Statistics of all samples, against which groups are scored. Each array has shape (n_variables,)."""

    mean: Vector
    centre: Vector
    """The winsorized mean. For a time of day, the circular mean."""
    scale: Vector
    """The winsorized standard deviation, 0 for a constant.

    For a time of day, the standard deviation of its points on the unit circle, sqrt(1 - R²), converted to hours.
    """
    rule: Vector
    """The score to use: "both" (two-sided effect size), "above" (one-sided), "circular" (effect size on the
    unit circle), "rare" (enrichment) or "never" (the label)."""

    @classmethod
    def from_moments(cls, variables: Variables, overall_moments: Moments, sample_indices: Labels) -> Self:
        mean = overall_moments.mean[:, 0]
        centre, scale = mean.copy(), np.nan_to_num(overall_moments.std[:, 0])
        is_circular, n_dense = variables.circular_mask, len(variables.dense_variables)
        linear_indices, start = np.flatnonzero(~is_circular[:n_dense]), 0
        for block in variables.iter_blocks(linear_indices, sample_indices):
            lower_bound, upper_bound = compute_robust_range(block)
            non_constant = np.flatnonzero(lower_bound < upper_bound)
            winsorized_block = np.clip(
                block[non_constant], lower_bound[non_constant, None], upper_bound[non_constant, None]
            )
            centre[linear_indices[start + non_constant]] = np.nanmean(winsorized_block, axis=1)
            scale[linear_indices[start + non_constant]] = np.nanstd(winsorized_block, axis=1)
            start += len(block)
        # R² = exp(-std²), with the circular standard deviation in radians.
        angular_std = RADIANS_PER_HOUR * scale[is_circular]
        scale[is_circular] = np.sqrt(-np.expm1(-(angular_std**2))) / RADIANS_PER_HOUR
        # The standard deviation of a constant is rounding error.
        scale[scale <= 1e-10 * np.abs(centre)] = 0
        X = variables.sparse_values
        is_rare = variables.sparse_nonzero_counts < variables.n_rows / 2
        is_rare[X.indices[X.data < 0]] = False
        rules = ["circular" if circular else "both" for circular in is_circular[:n_dense]]
        for variable, rare in zip(variables.sparse_variables, is_rare, strict=True):
            rules.append("rare" if rare or variable.kind == "word" else "both")
        rules += [
            "never" if level.role == "label" else "above" for level in variables.all_variables[len(rules) :]
        ]
        return cls(mean, centre, scale, np.array(rules))

    def compute_marker_scores(self, moments: Moments) -> Matrix:
        """Return non-negative scores of shape (n_variables, n_groups). The report's scripts mirror this."""
        centre, rule, is_circular = self.centre[:, None], self.rule[:, None], self.rule == "circular"
        differences = moments.mean - centre
        if is_circular.any():
            # Compare mean resultant vectors, because the mean direction of evenly spread times is arbitrary.
            overall_length = np.sqrt(np.fmax(1 - (RADIANS_PER_HOUR * self.scale[is_circular, None]) ** 2, 0))
            lengths = compute_resultant_length(moments.std[is_circular])
            resultants = lengths * compute_phasors(differences[is_circular])
            differences[is_circular] = np.abs(resultants - overall_length) / RADIANS_PER_HOUR
        effect_sizes = differences / np.where(self.scale > 0, self.scale, np.nan)[:, None]
        conditions = [np.isin(rule, ["both", "circular"]), rule == "above", rule == "rare"]
        scores = [np.abs(effect_sizes), effect_sizes, compute_enrichment_scores(moments.mean, centre)]
        return np.fmax(np.select(conditions, scores), 0)


def compute_enrichment_scores(means: Matrix, overall_means: Matrix) -> Matrix:
    """Return the marker score of sparse, non-negative variables: each one's term in the Kullback-Leibler divergence.

    It is positive where `means` exceeds `overall_means`. Effect sizes would favour the rarest words, and plain
    differences the most frequent ones.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        return means * np.log(means / overall_means)


def select_marker_features(scores: Vector, max_count: int) -> Labels:
    """Return the indices of at most `max_count` marker features of one group, by descending score."""
    threshold = max(MIN_RELATIVE_SCORE * min(scores.max(initial=0), MAX_REFERENCE_SCORE), 1e-6)
    candidates = np.flatnonzero(scores >= threshold)
    return candidates[np.argsort(-scores[candidates], kind="stable")[:max_count]]
