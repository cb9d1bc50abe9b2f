import numpy as np
import pytest
from scipy import sparse
from sklearn.decomposition import PCA, TruncatedSVD

from asom_cli.numeric.low_rank import compute_pca


def make_matrix(n_samples, n_features):
    return np.random.default_rng(0).normal(size=(n_samples, n_features)) * 0.7 ** np.arange(n_features) + 1


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("shape", [(40, 6), (8, 90), (320, 310)])
def test_pca_matches_scikit_learn(shape, convert):
    X = make_matrix(*shape)
    expected = PCA(3, svd_solver="full").fit(X)
    mean, components, deviations = compute_pca(convert(X), 3)
    np.testing.assert_allclose(mean, expected.mean_)
    np.testing.assert_allclose(components, expected.components_, atol=1e-6)
    np.testing.assert_allclose(deviations**2, expected.explained_variance_)


def test_uncentred_pca_matches_truncated_svd():
    X = sparse.csr_array(make_matrix(60, 50))
    expected = TruncatedSVD(3, algorithm="arpack", random_state=0).fit(X).components_
    np.testing.assert_allclose(compute_pca(X, 3, center=False)[1], expected, atol=1e-6)


def test_dominant_feature_does_not_hide_other_components():
    X = make_matrix(320, 310)
    X[:, 0] *= 1e5
    np.testing.assert_allclose(
        compute_pca(X, 3)[2] ** 2, PCA(3, svd_solver="full").fit(X).explained_variance_, 1e-3
    )


@pytest.mark.parametrize("X", [np.ones((5, 4)), sparse.csr_array((70, 90))])
def test_components_beyond_rank_are_zero(X):
    _, components, deviations = compute_pca(X, 3)
    assert components.shape == (3, X.shape[1])
    assert not components.any()
    assert not deviations.any()
