import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.mixture import GaussianMixture

from asom_cli import AsymmetricMixture, asymmetric_coefficients
from tests.clustering.helpers import get_partition


def make_overlapping_gaussians():
    rng = np.random.default_rng(0)
    return np.vstack([rng.normal(0, [1, 2], (200, 2)), rng.normal([5, 1], 1, (70, 2))]) @ [[1, 0.4], [0, 1]]


def test_amixture_converges_to_fixed_point_of_weighted_em():
    X = make_overlapping_gaussians()
    a = asymmetric_coefficients(X, 1.5)
    model = AsymmetricMixture(2, covariance="full", tau=1.5, tol=1e-12, random_state=0).fit(X)
    components = list(zip(model.eta_, model.cluster_centers_, model.covariances_, strict=True))
    joint = np.array(
        [eta * multivariate_normal(mean, covariance).pdf(X) for eta, mean, covariance in components]
    )
    np.testing.assert_array_equal(model.labels_, joint.argmax(axis=0))
    for responsibilities, (eta, mean, covariance) in zip(joint / joint.sum(axis=0), components, strict=True):
        assert eta == pytest.approx(responsibilities.sum() / model.max_density_, rel=1e-4)
        np.testing.assert_allclose(mean, np.average(X, axis=0, weights=a * responsibilities), atol=1e-4)
        np.testing.assert_allclose(covariance, np.cov(X.T, aweights=a * responsibilities, ddof=0), atol=1e-4)


@pytest.mark.parametrize("covariance", ["spherical", "diag", "tied", "full"])
def test_amixture_with_constant_coefficients_equals_gaussian_mixture(covariance):
    X = make_overlapping_gaussians()
    model = AsymmetricMixture(2, covariance=covariance, tol=1e-10, random_state=0)
    model.fit(X, coefficients=np.full(len(X), 0.3))
    reference = GaussianMixture(2, covariance_type=covariance, tol=1e-10, max_iter=500, random_state=0).fit(X)
    assert get_partition(model.labels_) == get_partition(reference.predict(X))
    np.testing.assert_allclose(np.sort(model.cluster_centers_, 0), np.sort(reference.means_, 0), atol=1e-3)
