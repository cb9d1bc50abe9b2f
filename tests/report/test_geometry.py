import numpy as np
import pytest

from asom_cli.report.geometry import compute_cell_vertices, find_cluster_borders, find_label_positions
from asom_cli.som.lattice import Lattice


def to_point_set(array):
    return frozenset(map(tuple, np.round(array, 6) + 0.0))


@pytest.mark.parametrize("toroidal", [False, True])
@pytest.mark.parametrize("kind", ["hex", "rect"])
def test_find_cluster_borders_returns_sides_between_different_clusters(kind, toroidal):
    lattice = Lattice(4, 5, kind, toroidal)
    neuron_labels = np.random.default_rng(0).integers(-1, 2, lattice.size)
    cells = [to_point_set(position + compute_cell_vertices(lattice)) for position in lattice.positions]
    expected = {
        cells[first_neuron] & cells[second_neuron]
        for first_neuron in range(lattice.size)
        for second_neuron in range(first_neuron)
        if neuron_labels[first_neuron] != neuron_labels[second_neuron]
        and len(cells[first_neuron] & cells[second_neuron]) == 2
    }
    assert (
        {to_point_set(border_segment) for border_segment in find_cluster_borders(lattice, neuron_labels)}
        == expected
        != set()
    )


def test_cell_corners_form_regular_hexagon():
    corners = compute_cell_vertices(Lattice(2, 2))
    np.testing.assert_allclose(np.linalg.norm(corners - np.roll(corners, 1, axis=0), axis=1), [3**-0.5] * 6)


def test_find_cluster_borders_is_empty_for_single_neuron():
    assert len(find_cluster_borders(Lattice(1, 1), np.zeros(1))) == 0


def test_label_position_of_ring_cluster_is_on_ring():
    neuron_labels = np.array([0, 0, 0, 0, 1, 0, 0, 0, 0])
    positions = find_label_positions(Lattice(3, 3, "rect"), neuron_labels)
    assert positions[1].tolist() == [1, 1] != positions[0].tolist()
