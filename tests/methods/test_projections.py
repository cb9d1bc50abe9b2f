import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import cluster, datasets, decomposition, manifold
from sklearn.metrics import adjusted_rand_score

from asom_cli import MapClustering, asymmetric_coefficients, load, save
from asom_cli.methods.external.estimators import ExternalClusterer, ExternalTransformer
from asom_cli.methods.projections.isomap import Isomap
from asom_cli.methods.projections.pca import PrincipalComponents

X, CLASSES = datasets.make_blobs(120, 6, cluster_std=3, random_state=0)
X_NEW = X[:30] + np.random.default_rng(0).normal(0, 3, (30, 6))


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_pca_projection_matches_scikit_learn(container):
    embedding = PrincipalComponents(random_state=0).fit(container(X)).transform(container(X_NEW))
    np.testing.assert_allclose(embedding, decomposition.PCA(2).fit(X).transform(X_NEW), atol=1e-8)


def test_isomap_embedding_of_new_samples_correlates_with_scikit_learn():
    swiss_roll, _ = datasets.make_swiss_roll(700, random_state=0)
    embedding = Isomap(random_state=0).fit(swiss_roll[:600]).transform(swiss_roll[600:])
    expected = (
        manifold.Isomap(n_neighbors=10, eigen_solver="dense")
        .fit(swiss_roll[:600])
        .transform(swiss_roll[600:])
    )
    assert np.corrcoef(embedding[:, 0], expected[:, 0])[0, 1] > 0.995


@pytest.mark.parametrize("method", ["pca+akmeans", "isomap+akmeans"])
def test_projected_method_computes_coefficients_in_input_space_and_survives_save(method, tmp_path):
    model = MapClustering(
        3, method=method, tau=6.0, projection_params={"n_components": 3}, random_state=0
    ).fit(X)
    np.testing.assert_array_equal(model.clusterer_.coefficients_, asymmetric_coefficients(X, 6.0))
    assert model.clusterer_.cluster_centers_.shape == (3, 3)
    save(model, tmp_path / "model.npz")
    np.testing.assert_array_equal(load(tmp_path / "model.npz").predict(X), model.labels_)


def test_external_clusterer_without_predict_uses_nearest_training_sample():
    model = ExternalClusterer(
        4, reference={"name": "sklearn.cluster.AgglomerativeClustering"}, params={}
    ).fit(X)
    expected = cluster.AgglomerativeClustering(4).fit_predict(X)
    np.testing.assert_array_equal(model.labels_, expected)
    np.testing.assert_array_equal(model.predict(X_NEW), expected[cdist(X_NEW, X).argmin(axis=1)])


@pytest.mark.parametrize(("name", "params"), [("AgglomerativeClustering", {}), ("DBSCAN", {"eps": 7})])
def test_external_clusterer_treats_weights_as_repeated_samples(name, params):
    weights = np.random.default_rng(0).integers(1, 5, len(X))
    model = ExternalClusterer(reference={"name": f"sklearn.cluster.{name}"}, params=params)
    expected = getattr(cluster, name)(**params).fit_predict(X.repeat(weights, axis=0))
    assert adjusted_rand_score(model.fit(X, sample_weight=weights).labels_.repeat(weights), expected) == 1


def test_external_transformer_without_transform_reproduces_training_embedding():
    params = {"n_neighbors": 60, "random_state": 0}
    model = ExternalTransformer(reference={"name": "sklearn.manifold.SpectralEmbedding"}, params=params).fit(
        X
    )
    np.testing.assert_allclose(
        model.transform(X), manifold.SpectralEmbedding(**params).fit_transform(X), atol=1e-7
    )
