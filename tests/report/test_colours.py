from itertools import combinations

import numpy as np
import pytest

from asom_cli.report.colours import COLOURS, assign_cluster_colours, find_adjacent_clusters
from asom_cli.som.lattice import Lattice


@pytest.mark.parametrize("n_clusters", [3, 13, 40, 200])
@pytest.mark.parametrize("toroidal", [False, True])
def test_cluster_colours_differ_between_adjacent_clusters(n_clusters, toroidal):
    lattice = Lattice(20, 20, toroidal=toroidal)
    labelings = np.random.default_rng(n_clusters).integers(-1, n_clusters, (2, lattice.size))
    colours = assign_cluster_colours(n_clusters, find_adjacent_clusters(lattice, *labelings))
    for neuron_labels in labelings:
        for first_label, second_label in neuron_labels[lattice.edges]:
            assert (
                first_label == second_label
                or min(first_label, second_label) < 0
                or colours[first_label] != colours[second_label]
            )


def test_cluster_colours_are_unique_up_to_palette_size():
    assert sorted(assign_cluster_colours(len(COLOURS), [])) == sorted(COLOURS)


def test_cluster_colours_extend_palette_for_complete_graph():
    assert len(set(assign_cluster_colours(50, list(combinations(range(50), 2))))) == 50
