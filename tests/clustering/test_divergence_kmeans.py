import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import minimize_scalar

from asom_cli import DivergenceKMeans, InputError

POWERS = [(1, 0), (0, 1), (0.5, 0.5), (1, 1), (1, -1), (0, 0), (2, -0.5), (-1, 2)]


def compute_divergence(p, q, a, b):
    """Return the alpha-beta divergence, from its piecewise definition."""
    if a == b == 0:
        return np.log(p / q) ** 2 / 2
    if a == 0:
        return compute_divergence(q, p, b, a)
    if b == 0:
        return (p**a * np.log(p**a / q**a) - p**a + q**a) / a**2
    if a == -b:
        return (np.log(q**a / p**a) + p**a / q**a - 1) / a**2
    return -(p**a * q**b - a / (a + b) * p ** (a + b) - b / (a + b) * q ** (a + b)) / (a * b)


@pytest.mark.parametrize("direction", ["to-centroid", "from-centroid"])
@pytest.mark.parametrize(("alpha", "beta"), POWERS)
def test_divergence_kmeans_minimizes_divergence(alpha, beta, direction):
    rng = np.random.default_rng(0)
    X, weights = rng.gamma(2, 5, (60, 3)), rng.uniform(1, 3, 60)
    model = DivergenceKMeans(3, alpha=alpha, beta=beta, direction=direction, restarts=2, random_state=0)
    centres, labels = model.fit(X, sample_weight=weights).cluster_centers_, model.labels_

    def compute_cost(x, c):
        return compute_divergence(*((x, c) if direction == "to-centroid" else (c, x)), alpha, beta)

    assert labels.tolist() == [np.argmin([compute_cost(x, c).sum() for c in centres]) for x in X]
    for (cluster, feature), value in np.ndenumerate(centres):
        x, w = X[labels == cluster, feature], weights[labels == cluster]
        optimum = minimize_scalar(lambda c, x=x, w=w: w @ compute_cost(x, c), bounds=(x.min(), x.max()))
        assert value == pytest.approx(optimum.x, rel=1e-4)


@pytest.mark.parametrize(("alpha", "beta"), POWERS)
def test_divergence_kmeans_sparse_input_matches_dense(alpha, beta):
    rates = np.repeat([[9, 9, 0, 0.1], [0.1, 0, 9, 9]], 30, axis=0)
    X = 1.0 * np.random.default_rng(0).poisson(rates)
    models = [
        DivergenceKMeans(2, alpha=alpha, beta=beta, restarts=2, random_state=0).fit(container(X))
        for container in (np.asarray, sparse.csr_array)
    ]
    np.testing.assert_allclose(
        *(fitted_model.cluster_centers_[fitted_model.labels_] for fitted_model in models), rtol=1e-6
    )


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_divergence_kmeans_rejects_negative_values(container):
    X = np.array([[1.0, 2], [3, 0], [5, 1]])
    with pytest.raises(InputError, match=r"Negative values.*-2.*--scaling range"):
        DivergenceKMeans(2).fit(container(X - 2))
    with pytest.raises(InputError, match="Negative values"):
        DivergenceKMeans(2).fit(container(X)).predict(container(-X))


def test_divergence_kmeans_separates_zero_from_minimum_positive_value():
    X = np.column_stack([np.full(40, 1e4), np.repeat([0.0, 1.0], 20)])
    labels = DivergenceKMeans(2, random_state=0).fit_predict(X)
    assert labels.tolist() == [labels[0]] * 20 + [1 - labels[0]] * 20
