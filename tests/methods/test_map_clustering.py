import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from asom_cli import SOM, AutoClustering, InputError, MapClustering, asymmetric_coefficients
from asom_cli.experiment.config.schema import PAPER_METHODS

X, TRUE_LABELS = make_blobs(240, 3, centers=[(0, 0, 0), (9, 0, 0), (0, 9, 0)], random_state=0)


@pytest.mark.parametrize("method", [*PAPER_METHODS, "auto"])
def test_fitted_labels_match_predict_and_every_neuron_has_label(method):
    model = MapClustering(3, method=method, random_state=0).fit(X)
    assert (model.labels_ == model.predict(X)).all()
    assert (model.neurons_ == model.locate(X)[0]).all()
    assert len(model.neuron_labels_) == len(model.som_.prototypes_)
    assert adjusted_rand_score(TRUE_LABELS, model.labels_) > 0.7


def test_auto_clustering_and_map_clustering_fit_same_display_map():
    template = SOM((4, 4), init="sample", epochs=2, random_state=7)
    auto_estimator = AutoClustering(1, som=template, random_state=0).fit(X)
    expected = MapClustering(1, som=template, random_state=0).fit(X)
    np.testing.assert_array_equal(auto_estimator.som_.prototypes_, expected.som_.prototypes_)
    np.testing.assert_array_equal(auto_estimator.neurons_, expected.neurons_)
    assert not hasattr(template, "prototypes_")


def test_som_and_asom_differ_only_by_coefficients():
    def fit_prototypes(method, tau):
        return MapClustering(3, method=method, tau=tau, random_state=0).fit(X).som_.prototypes_

    np.testing.assert_allclose(fit_prototypes("asom+kmeans", 1000), fit_prototypes("som+kmeans", 1000))
    assert not np.allclose(fit_prototypes("asom+kmeans", 1), fit_prototypes("som+kmeans", 1))


def test_hit_weights_weight_neurons_by_sample_count():
    model = MapClustering(3, method="asom+akmeans", tau=1.5, random_state=0).fit(X)
    rho, a = (cdist(X, X) <= 1.5).sum(axis=1), asymmetric_coefficients(X, 1.5)
    assert model.clusterer_.eta_ == pytest.approx(np.bincount(model.labels_) / rho.max())
    assert model.clusterer_.coefficients_ == pytest.approx(
        [a[model.neurons_ == neuron].mean() for neuron in np.unique(model.neurons_)]
    )


def test_disabled_hit_weights_give_neurons_unit_weight():
    model = MapClustering(3, method="asom+akmeans", tau=1.5, hit_weights=False, random_state=0).fit(X)
    max_density, neighbour_counts = (
        (cdist(X, X) <= 1.5).sum(axis=1).max(),
        (cdist(model.som_.prototypes_, X) <= 1.5).sum(axis=1),
    )
    assert model.clusterer_.eta_ == pytest.approx(np.bincount(model.neuron_labels_) / max_density)
    assert model.clusterer_.coefficients_ == pytest.approx(np.maximum(neighbour_counts, 1) / max_density)


@pytest.mark.parametrize(
    ("space", "toroidal", "n_dimensions"),
    [("lattice", False, 2), ("lattice", True, 4), ("prototypes", False, 3)],
)
def test_space_determines_dimension_of_centroids(space, toroidal, n_dimensions):
    model = MapClustering(
        3, method="som+kmeans", space=space, som=SOM((8, 8), toroidal=toroidal), random_state=0
    ).fit(X)
    assert model.clusterer_.cluster_centers_.shape == (3, n_dimensions)
    assert (model.transform(X).argmin(axis=1) == model.labels_).all()


@pytest.mark.parametrize("n_clusters", [1, 2])
def test_every_neuron_has_cluster_with_more_neurons_than_samples(n_clusters):
    model = MapClustering(
        n_clusters, method="asom+akmeans", som=SOM((20, 20), sigma=(0.05, 0.05)), random_state=0
    ).fit(X[:5])
    assert set(model.neuron_labels_) == set(range(n_clusters))


@pytest.mark.parametrize("method", PAPER_METHODS)
@pytest.mark.parametrize(
    "data", [np.ones((20, 2)), X[:20, :1], X[:2]], ids=["equal samples", "one feature", "two samples"]
)
def test_degenerate_input_gives_one_cluster_when_n_clusters_is_one(method, data):
    assert MapClustering(1, method=method, random_state=0).fit(data).n_clusters_ == 1


@pytest.mark.parametrize(
    ("params", "expected_message"),
    [
        ({"n_clusters": 5, "method": "asom+akmeans", "som": SOM((2, 2))}, "occupy only [34] of"),
        ({"method": "asom+akmean"}, r"Did you mean 'asom\+akmeans'"),
        ({"method": "kmeans", "clusterer_params": {"restart": 2}}, "Did you mean 'restarts'"),
        ({"n_clusters": 0, "method": "kmeans"}, "at least 1"),
    ],
)
def test_fit_names_invalid_parameter_in_error(params, expected_message):
    with pytest.raises(InputError, match=expected_message):
        MapClustering(**params).fit(X)


def test_grid_search_supports_pipeline_with_data_frames():
    frame = pd.DataFrame(X[:, :2], columns=["a", "b"])
    pipeline = make_pipeline(
        StandardScaler(), MapClustering(method="som+kmeans", som=SOM(), space="prototypes", random_state=0)
    )
    grid = {"mapclustering__n_clusters": [2, 3], "mapclustering__som__epochs": [3, 6]}
    search = GridSearchCV(pipeline.set_output(transform="pandas"), grid, scoring="adjusted_rand_score", cv=2)
    assert search.fit(frame, TRUE_LABELS).best_params_["mapclustering__n_clusters"] == 3
    with pytest.raises(ValueError, match="feature names"):
        search.best_estimator_[-1].predict(frame[["b", "a"]])
