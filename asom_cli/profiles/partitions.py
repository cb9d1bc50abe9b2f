"""The saved partition and its coarser and finer alternatives, with the statistics that the HTML report merges."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from asom_cli.methods.display import compute_majority_labels
from asom_cli.numeric.arrays import Labels, Matrix
from asom_cli.profiles.array_encoding import encode_array
from asom_cli.profiles.circular import find_arc_midpoint, unwrap_hours
from asom_cli.profiles.scales import MAX_BINS, compute_histogram_edges
from asom_cli.profiles.statistics import Moments, sum_by_group
from asom_cli.profiles.variables import Variables
from asom_cli.som.estimator import SOM

EMPTY_NEURON = -2
"""The label of a neuron without samples, on a map that was not clustered."""


@dataclass
class ReportPartition:
    labels: Labels
    """The cluster of each sample; -1 is noise."""
    neuron_labels: Labels
    stability: float | None = None

    @cached_property
    def sizes(self) -> Labels:
        return np.bincount(self.labels + 1, minlength=self.n_groups)

    @cached_property
    def n_groups(self) -> int:
        """The number of clusters plus 1: group 0 is the noise, and group c + 1 is cluster c."""
        return int(max(self.labels.max(), self.neuron_labels.max())) + 2


@dataclass
class CommonRefinement:
    """The subsets of samples that no partition separates.

    Every cluster is a union of subsets, so one pass over the data gives the statistics of all partitions.
    """

    subset_labels: Labels
    first_row_indices: Labels

    @classmethod
    def from_partitions(cls, partitions: list[ReportPartition]) -> Self:
        labels = np.zeros(len(partitions[0].labels), np.intp)
        for partition in partitions:
            labels = labels * partition.n_groups + partition.labels + 1
            labels = (np.cumsum(np.bincount(labels) > 0) - 1)[labels]
        first_row_indices = np.empty(labels.max() + 1, np.intp)
        first_row_indices[labels[::-1]] = np.arange(len(labels))[::-1]
        return cls(labels, first_row_indices)

    @property
    def n_subsets(self) -> int:
        return len(self.first_row_indices)

    def get_groups(self, partition: ReportPartition) -> Labels:
        """Return the group of each subset in `partition`."""
        return partition.labels[self.first_row_indices] + 1


def compute_histograms(
    variables: Variables, variable_indices: Labels, refinement: CommonRefinement, sample_indices: Labels
) -> tuple[list[list[float]], Matrix]:
    """Return each variable's bin edges, and counts of shape (n_variables * MAX_BINS, n_subsets).

    The edges are computed from `sample_indices`. The first and last bins include the values beyond them.
    """
    n_subsets = refinement.n_subsets
    edges, counts = [], [np.empty((0, n_subsets), int)]
    columns = (values for block in variables.iter_blocks(variable_indices) for values in block)
    for values, is_circular in zip(columns, variables.circular_mask[variable_indices], strict=True):
        if is_circular:
            values[:] = unwrap_hours(values, find_arc_midpoint(values[sample_indices]))
        edges.append(compute_histogram_edges(values[sample_indices]).tolist())
        bins = np.zeros(len(values), np.uint8)
        # With so few edges, comparisons are several times faster than a binary search.
        for edge in edges[-1][1:-1]:
            bins += values >= edge
        bins[np.isnan(values)] = MAX_BINS
        flat_indices = bins.astype(np.intp) * n_subsets + refinement.subset_labels
        flat_counts = np.bincount(flat_indices, minlength=MAX_BINS * n_subsets)
        counts.append(flat_counts[: MAX_BINS * n_subsets].reshape(MAX_BINS, -1))
    return edges, np.concatenate(counts)


def describe_partition(
    partition: ReportPartition,
    maps: list[tuple[SOM, Labels]],
    subset_moments: Moments,
    subset_histograms: Matrix,
    refinement: CommonRefinement,
    listed_rows: Labels,
) -> dict[str, Any]:
    """Return the entry of `partition` in `map.json`. Its matrices have one column per group."""
    groups, n_groups = refinement.get_groups(partition), partition.n_groups
    moments = subset_moments.merge_groups(groups, n_groups)
    neuron_labels = []
    for som, bmus in maps[:-1]:
        majority = compute_majority_labels(som, bmus, partition.labels, np.ones(len(bmus)))
        has_samples = np.bincount(bmus, minlength=len(majority)) > 0
        neuron_labels.append(np.where(has_samples, majority, EMPTY_NEURON).tolist())
    return {
        "stability": partition.stability,
        "sizes": partition.sizes.tolist(),
        "cells": [*neuron_labels, partition.neuron_labels.tolist()],
        "neuron_counts": [
            encode_array(_count_neuron_cluster_pairs(bmus, partition), "i4") for _, bmus in maps
        ],
        "rows": encode_array(partition.labels[listed_rows], "i4"),
        "count": encode_array(moments.count, "i4"),
        "mean": encode_array(moments.mean),
        "std": encode_array(moments.std),
        "histograms": encode_array(sum_by_group(subset_histograms, groups, n_groups), "i4"),
    }


def _count_neuron_cluster_pairs(bmus: Labels, partition: ReportPartition) -> Matrix:
    """Return the neuron, cluster and sample count of each pair that occurs, with shape (3, n_pairs)."""
    pairs, counts = np.unique(bmus * partition.n_groups + partition.labels + 1, return_counts=True)
    neurons, groups = np.divmod(pairs, partition.n_groups)
    return np.array([neurons, groups - 1, counts])
