import numpy as np
import pytest
from scipy.spatial.distance import cdist

from asom_cli import AsymmetricDBSCAN, InputError, asymmetric_coefficients
from asom_cli.clustering.dbscan import DBSCAN
from tests.clustering.helpers import find_components, get_partition, make_blob_samples


@pytest.mark.parametrize("settings", [{}, {"radius": 0.9, "min_weight": 2.55}])
@pytest.mark.parametrize("seed", range(3))
def test_adensity_matches_reference_implementation(seed, settings):
    X = make_blob_samples(seed, 150, std=1.5)
    model, a = AsymmetricDBSCAN(3, tau=1.0, **settings).fit(X), asymmetric_coefficients(X, 1.0)
    scaled_distances = cdist(X, X) / model.radius_
    cores = np.flatnonzero((scaled_distances <= 1) @ a >= model.min_weight_ - 1e-9)
    components = find_components(cores, lambda i, j: scaled_distances[i, j] <= 1)
    distances = np.column_stack(
        [scaled_distances[:, list(component)].min(axis=1) for component in components]
    )
    is_within_radius = distances.min(axis=1) <= 1
    sizes = np.bincount(distances[is_within_radius].argmin(axis=1))
    similarity = sizes * np.exp(-(distances**2)) * (distances <= 1)
    assert get_partition(model.labels_) == get_partition(
        np.where(is_within_radius, similarity.argmax(axis=1), -1)
    )


@pytest.mark.parametrize("seed", range(3))
def test_adensity_with_constant_coefficients_equals_dbscan(seed):
    X = make_blob_samples(seed, 150, std=2)
    model = AsymmetricDBSCAN(3, cluster_coefficients=False).fit(X, coefficients=np.full(150, 0.3))
    np.testing.assert_array_equal(model.labels_, DBSCAN(3).fit(X).labels_)


@pytest.mark.parametrize(("use_eta", "cluster"), [(True, 0), (False, 1)])
def test_adensity_eta_assigns_border_sample_to_larger_cluster(use_eta, cluster):
    X = np.repeat([[0.0], [1.5]], [30, 5], axis=0)
    model = AsymmetricDBSCAN(radius=1, min_weight=3, cluster_coefficients=use_eta)
    assert model.fit(X, coefficients=np.ones(35)).predict([[0.9]]) == cluster


def test_adensity_rejects_radius_without_min_weight():
    with pytest.raises(InputError, match="must both be set or both be None"):
        AsymmetricDBSCAN(radius=1).fit(make_blob_samples(0))
