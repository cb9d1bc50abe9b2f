"""Polygon geometry of a map's cells, shared by the HTML report and the figures."""

import numpy as np

from asom_cli.numeric.arrays import Labels, Matrix
from asom_cli.som.lattice import Lattice


def compute_cell_vertices(lattice: Lattice) -> Matrix:
    """Return the vertices of one cell relative to its neuron, with shape (n_sides, 2)."""
    n_sides = 6 if lattice.kind == "hex" else 4
    angles = np.pi * (2 * np.arange(n_sides) + 1) / n_sides
    return np.column_stack([np.cos(angles), np.sin(angles)]) / (2 * np.cos(np.pi / n_sides))


def find_shared_sides(lattice: Lattice) -> tuple[Labels, Matrix]:
    """Return the adjacent neuron pairs, (n_pairs, 2), and the endpoints of their shared sides, (n_pairs, 2, 2)."""
    start_positions, end_positions = lattice.positions[lattice.edges.T]
    # Edges that wrap around a toroidal map have no shared side in the drawing.
    is_drawn = np.isclose(np.linalg.norm(end_positions - start_positions, axis=1), 1)
    midpoints, directions = (
        (start_positions + end_positions)[is_drawn] / 2,
        (end_positions - start_positions)[is_drawn],
    )
    half_sides = directions[:, ::-1] * [1, -1] * compute_cell_vertices(lattice)[0, 1]
    return lattice.edges[is_drawn], np.stack([midpoints - half_sides, midpoints + half_sides], axis=1)


def find_cluster_borders(lattice: Lattice, neuron_labels: Labels) -> Matrix:
    """Return the endpoints of the cell sides between different clusters, with shape (n_sides, 2, 2)."""
    pairs, sides = find_shared_sides(lattice)
    return sides[neuron_labels[pairs[:, 0]] != neuron_labels[pairs[:, 1]]]


def find_label_positions(lattice: Lattice, neuron_labels: Labels) -> dict[int, Matrix]:
    """Return, for each cluster, the position of its neuron nearest to the cluster's median position."""
    label_positions = {}
    for cluster in np.unique(neuron_labels[neuron_labels >= 0]):
        positions = lattice.positions[neuron_labels == cluster]
        squared_distances = ((positions - np.median(positions, axis=0)) ** 2).sum(axis=1)
        label_positions[int(cluster)] = positions[np.argmin(squared_distances)]
    return label_positions
