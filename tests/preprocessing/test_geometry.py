"""Cyclic times, coordinates and row scaling."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from scipy.stats import zscore
from sklearn.metrics.pairwise import haversine_distances
from sklearn.preprocessing import normalize

from asom_cli.errors import InputError
from asom_cli.profiles.variables import Variables
from tests.preprocessing.tables import create_customers, fit_preprocessor, load_frame

RNG = np.random.default_rng(0)
COUNTS = RNG.poisson(RNG.uniform(2, 9, 8) * RNG.choice([1, 10], (80, 1)))
COUNT_TABLE = {f"n{index}": column for index, column in enumerate(COUNTS.T)}
POSITIONS = {"Latitude": RNG.uniform(-80, 80, 40), "pickup_lon": RNG.uniform(-180, 180, 40)}


def test_time_of_day_distance_wraps_at_midnight():
    distances = squareform(pdist(load_frame({"start": ["23:30", "00:30", "11:30", "12:30"]}).X))
    assert (
        distances[0, 1]
        == pytest.approx(distances[2, 3])
        == pytest.approx(distances[0, 2] * np.sin(np.pi / 24))
    )


def test_coordinates_give_chord_distances():
    X = load_frame(POSITIONS, coordinates="latitude,pickup_lon").X
    arcs = squareform(
        haversine_distances(np.radians(np.column_stack(list(POSITIONS.values())))), checks=False
    )
    ratios = pdist(X) / np.sin(arcs / 2)
    np.testing.assert_allclose(ratios, ratios[0])
    assert X.var(axis=0).sum() == pytest.approx(2)


@pytest.mark.parametrize(
    ("columns", "message"), [("pickup_lon,latitude", "latitude 'pickup_lon'"), ("latitude", "two")]
)
def test_coordinates_reject_invalid_columns(columns, message):
    with pytest.raises(InputError, match=message):
        load_frame(POSITIONS, coordinates=columns)


@pytest.mark.parametrize(
    ("row_scaling", "expected"),
    [("total", normalize(COUNTS, "l1")), ("l2", normalize(COUNTS)), ("zscore", zscore(COUNTS, 1))],
)
def test_row_scaling_matches_libraries(row_scaling, expected, tmp_path):
    preprocessor, data = fit_preprocessor(COUNT_TABLE, row_scaling=row_scaling)
    np.testing.assert_allclose(data.X, expected, atol=1e-12)
    np.testing.assert_array_equal(data.get_feature_values(0), COUNTS[:, 0])
    np.testing.assert_array_equal(preprocessor.reencode(data), data.X)
    if row_scaling != "zscore":
        sparse.save_npz(tmp_path / "counts.npz", sparse.csr_array(COUNTS))
        np.testing.assert_allclose(
            fit_preprocessor(tmp_path / "counts.npz", row_scaling=row_scaling)[1].X.toarray(), expected
        )


def test_options_are_suggested_only_where_they_apply():
    assert "--row-scaling total" in load_frame(COUNT_TABLE).notes[-1]
    assert "--coordinates Latitude,pickup_lon" in load_frame(POSITIONS).notes[-1]
    assert not load_frame(COUNT_TABLE, row_scaling="total").notes
    assert not load_frame(dict(zip("abcdef", RNG.exponential(size=(6, 80)), strict=True))).notes
    assert not load_frame(create_customers()).notes


@pytest.mark.parametrize(
    ("longitudes", "expected"),
    [([150, 179, -179, 178], [150, 179, 181, 178]), ([-75, 10, -3, 2], [-75, 10, -3, 2])],
)
def test_longitudes_are_profiled_on_one_continuous_arc(longitudes, expected):
    data = load_frame({"lat": [1, 5, 2, 9], "lon": longitudes}, coordinates="lat,lon")
    assert Variables.from_dataset(data).dense_values[1].tolist() == expected
