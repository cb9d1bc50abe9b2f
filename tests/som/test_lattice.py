import numpy as np
import pytest
from scipy.spatial.distance import cdist

from asom_cli import SOM, InputError
from asom_cli.som.lattice import Lattice, choose_default_shape
from asom_cli.som.neighbourhood import smooth_over_lattice
from asom_cli.som.quality import compute_umatrix

LATTICES = [
    Lattice(rows, cols, kind, toroidal)
    for rows, cols in [(6, 5), (4, 7), (5, 4), (1, 5), (5, 1)]
    for kind in ("hex", "rect")
    for toroidal in (False, True)
    if not (toroidal and rows % 2)
]


def compute_reference_distances(lattice):
    """Return all lattice distances; on a torus, the minimum over the lattice and its eight periodic copies."""
    shifts = (-1, 0, 1) if lattice.toroidal else (0,)
    periodic_positions = [lattice.positions + lattice.extent * (x, y) for x in shifts for y in shifts]
    return np.min([cdist(lattice.positions, copy) for copy in periodic_positions], axis=0)


def test_interior_hexagonal_neuron_has_six_neighbours_at_distance_one():
    positions = Lattice(7, 6).positions
    neighbour_counts = np.isclose(cdist(positions, positions), 1).sum(axis=1).reshape(7, 6)
    assert (neighbour_counts[1:-1, 1:-1] == 6).all()
    assert positions[6] == pytest.approx([0.5, np.sqrt(3) / 2])


@pytest.mark.parametrize(("kind", "expected_degree"), [("hex", 6), ("rect", 4)])
def test_toroidal_lattice_has_constant_degree(kind, expected_degree):
    assert (np.bincount(Lattice(6, 5, kind, toroidal=True).edges.ravel()) == expected_degree).all()


def test_toroidal_coordinates_wrap_around_edges():
    points = Lattice(6, 8, "rect", toroidal=True).coordinates
    assert np.linalg.norm(points[0] - points[7]) == pytest.approx(np.linalg.norm(points[0] - points[1]))


@pytest.mark.parametrize("lattice", LATTICES, ids=str)
def test_smoothing_matches_full_kernel_matrix(lattice):
    values, distances = (
        np.random.default_rng(0).normal(size=(lattice.size, 3)),
        compute_reference_distances(lattice),
    )
    gaussian = np.exp(-(distances**2) / (2 * 1.3**2))
    np.testing.assert_allclose(
        smooth_over_lattice(values, lattice, 1.3, "gaussian"), gaussian @ values, atol=1e-10
    )
    np.testing.assert_allclose(
        smooth_over_lattice(values, lattice, 2, "step"), (distances < 2 + 1e-9) @ values, atol=1e-10
    )


@pytest.mark.parametrize("lattice", [lattice for lattice in LATTICES if not lattice.toroidal], ids=str)
def test_umatrix_is_one_when_prototypes_equal_positions(lattice):
    np.testing.assert_allclose(compute_umatrix(lattice.positions, lattice), 1)


@pytest.mark.parametrize("lattice", LATTICES, ids=str)
def test_umatrix_is_mean_distance_to_adjacent_prototypes(lattice):
    prototypes = np.random.default_rng(0).normal(size=(lattice.size, 3))
    is_adjacent = np.isclose(compute_reference_distances(lattice), 1)
    expected = [
        distances[mask].mean()
        for distances, mask in zip(cdist(prototypes, prototypes), is_adjacent, strict=True)
    ]
    np.testing.assert_allclose(compute_umatrix(prototypes, lattice), expected)


@pytest.mark.parametrize("shape", [(11, 7), (7, 11), (1, 5)])
@pytest.mark.parametrize("kind", ["hex", "rect"])
def test_topographic_error_matches_reference_loop(shape, kind):
    X = np.random.default_rng(0).normal(size=(300, 4))
    som = SOM(shape, lattice=kind, random_state=0).fit(X)
    error_count = 0
    for x in X:
        bmu, second_bmu = np.argsort(np.linalg.norm(som.prototypes_ - x, axis=1))[:2]
        error_count += np.linalg.norm(som.positions_[bmu] - som.positions_[second_bmu]) > 1.01
    assert som.topographic_error(X) == pytest.approx(error_count / len(X))


def test_default_shape_grows_with_n_samples_up_to_maximum():
    assert [choose_default_shape(n_samples) for n_samples in (1, 400, 10**7)] == [(2, 2), (10, 10), (30, 30)]


@pytest.mark.parametrize(
    ("params", "expected_message"),
    [
        ({"shape": (10**5, 10**5)}, "exceeds the limit"),
        ({"shape": (0, 3)}, "at least 1"),
        ({"shape": (3, 3), "toroidal": True}, "even number of rows"),
        ({"lattice": "hexa"}, "Did you mean 'hex'"),
        ({"sigma": (3, 0)}, "sigma must be a pair .* between 1e-6 and 1e6"),
        ({"epochs": 0}, "epochs"),
        ({"init": np.zeros((2, 2))}, "init must have shape"),
    ],
)
def test_fit_names_invalid_parameter_in_error(params, expected_message):
    with pytest.raises(InputError, match=expected_message):
        SOM(**params).fit(np.eye(9))
