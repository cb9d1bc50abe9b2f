"""Selection of the variables in the HTML report, which keeps it near 10 MB and within a phone's memory."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from asom_cli.numeric.arrays import Labels, Matrix
from asom_cli.profiles.listing import MAX_UNSAMPLED_ROWS
from asom_cli.profiles.scales import MAX_BINS
from asom_cli.profiles.statistics import count_nonzero_groups
from asom_cli.profiles.variables import Variables
from asom_cli.som.estimator import SOM

MAX_STORED_VALUES = 1_500_000
"""The limit on non-zero means and standard deviations (zeros compress well). Listed rows use up to half of it."""
MAX_DECOMPRESSED_VALUES = 12_000_000
MAX_SPARSE_VARIABLES = 30_000
MAX_HISTOGRAMS = 300
MAX_HISTOGRAM_VALUES = 300_000


def drop_rare_sparse_variables(variables: Variables, n_groups: int) -> Variables:
    """Keep the most frequent sparse variables: a vocabulary may have millions of words, too rare to be markers."""
    return variables.select_most_frequent_sparse(
        min(MAX_SPARSE_VARIABLES, MAX_DECOMPRESSED_VALUES // 3 // n_groups)
    )


@dataclass
class VariableSelection:
    """Indices into `Variables.all_variables`."""

    ranking: Labels
    """All variables: the label first, then each cluster's best marker, each cluster's second best, and so on."""
    stored_indices: Labels
    """The variables whose neuron and cluster means are stored, ascending."""
    histogram_indices: Labels
    """The stored variables that also have histograms and quartiles, ascending."""

    @classmethod
    def from_scores(
        cls, variables: Variables, marker_scores: Matrix, maps: list[tuple[SOM, Labels]], n_groups: int
    ) -> Self:
        """Select by `marker_scores`. `maps` contains each SOM with its BMUs; `n_groups` covers all partitions."""
        ranking = _rank_variables(variables, marker_scores)
        stored_indices = ranking[: _count_storable_variables(variables, ranking, maps, n_groups)]
        continuous_indices = stored_indices[
            [variables.all_variables[index].kind not in ("flag", "level", "word") for index in stored_indices]
        ]
        n_histograms = min(MAX_HISTOGRAMS, max(1, MAX_HISTOGRAM_VALUES // MAX_BINS // n_groups))
        return cls(ranking, np.sort(stored_indices), np.sort(continuous_indices[:n_histograms]))

    def remap_indices(self, variable_indices: Labels) -> list[int]:
        """Return the positions of `variable_indices` in `stored_indices`, omitting variables that are not stored."""
        is_stored = np.isin(variable_indices, self.stored_indices)
        return np.searchsorted(self.stored_indices, variable_indices[is_stored]).tolist()


def _rank_variables(variables: Variables, marker_scores: Matrix) -> Labels:
    ranks = np.argsort(np.argsort(-marker_scores, axis=0, kind="stable"), axis=0)
    best_ranks = np.where(marker_scores > 0, ranks, len(marker_scores)).min(axis=1)
    is_label = np.array([variable.role == "label" for variable in variables.all_variables])
    return np.lexsort([-marker_scores.max(axis=1), best_ranks, ~is_label])


def _count_storable_variables(
    variables: Variables, ranking: Labels, maps: list[tuple[SOM, Labels]], n_groups: int
) -> int:
    nonzero_counts = sum(count_nonzero_groups(variables, bmus, som.lattice_.size) for som, bmus in maps)
    value_counts = nonzero_counts + 2 * np.minimum(nonzero_counts, n_groups)
    capacity = MAX_STORED_VALUES * (1 - min(variables.n_rows / MAX_UNSAMPLED_ROWS, 1) / 2)
    n_storable = np.searchsorted(np.cumsum(value_counts[ranking]), capacity)
    n_neurons = sum(som.lattice_.size for som, _ in maps)
    return max(1, min(int(n_storable), MAX_DECOMPRESSED_VALUES // (n_neurons + 3 * n_groups)))
