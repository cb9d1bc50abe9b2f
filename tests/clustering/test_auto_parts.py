import numpy as np
import pytest
from scipy import sparse, stats
from scipy.cluster.hierarchy import cut_tree, ward
from scipy.sparse.csgraph import connected_components
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import normalize

from asom_cli.clustering.auto import mixture
from asom_cli.clustering.auto.background import find_background
from asom_cli.clustering.auto.classifier import condense_labels
from asom_cli.clustering.auto.communities import (
    agglomerate_groups,
    compute_association_gain,
    find_communities,
)
from asom_cli.numeric.cleaning import compute_jitter_scales, sample_distinct_rows
from asom_cli.numeric.excess_mass import DensityTree
from asom_cli.numeric.graph import NeighbourGraph
from tests.synthetic import shapes, unclustered
from tests.synthetic.conditions import make_four_gaussians

CORNERS = [[0, 0], [8, 0], [0, 8]]


def create_fitter(X):
    return mixture.MixtureFitter(X, np.ones(len(X)), np.ones(len(X)))


def test_excess_masses_match_connected_components_at_each_level():
    rng = np.random.default_rng(0)
    graph = NeighbourGraph(rng.normal(size=(60, 2)), rng.uniform(0.5, 2, 60), 20).connect_components()
    density_tree, core_distances = DensityTree(graph, 5), graph.compute_reachability_distances(5)[0]
    tree = density_tree.tree
    for *endpoints, height, mass in zip(
        tree.row, tree.col, tree.data, density_tree.excess_masses, strict=True
    ):
        is_lower = tree.data < height
        forest = sparse.coo_array((tree.data[is_lower], (tree.row[is_lower], tree.col[is_lower])), tree.shape)
        components = connected_components(forest, directed=False)[1]
        excess = graph.weights * (1 - (core_distances / height) ** 2)
        assert mass == pytest.approx(min(excess[components == components[end]].sum() for end in endpoints))


def test_separation_matches_loop():
    X, labels = make_blobs(90, centers=CORNERS, cluster_std=2, random_state=0)
    graph = NeighbourGraph(X, np.ones(90), 20).connect_components()
    core_distances, reachabilities = graph.compute_reachability_distances(5)
    edges = list(zip(labels[graph.edge_sources], labels[graph.edge_targets], reachabilities, strict=True))
    saddles = [min(length for a, b, length in edges if (a == label) != (b == label)) for label in range(3)]
    expected = np.mean(
        [max(1 - (core_distances[row] / saddles[label]) ** 2, 0) for row, label in enumerate(labels)]
    )
    assert DensityTree(graph, 5).compute_separation(labels) == pytest.approx(expected)


def test_condensed_prototypes_reproduce_labels():
    X, labels = shapes.make_spirals(1)
    classifier = condense_labels(X, np.ones(len(X)), labels, np.random.default_rng(0))
    assert len(classifier.prototypes) < len(X) / 4
    assert np.array_equal(classifier.predict(X), labels)


@pytest.mark.parametrize("seed", range(5))
def test_association_gain_minimizes_normalized_cut(seed):
    affinity = np.random.default_rng(seed).random((6, 6))
    affinity += affinity.T

    def compute_cut(labels):
        return sum(
            affinity[labels == c][:, labels != c].sum() / affinity[labels == c].sum() for c in set(labels)
        )

    all_merges = [np.where(np.arange(6) == a, b, np.arange(6)) for a in range(6) for b in range(a)]
    labels = agglomerate_groups(affinity, affinity.sum(axis=1), compute_association_gain)[5]
    assert compute_cut(labels) == pytest.approx(min(map(compute_cut, all_merges)))


def test_association_gain_of_dot_products_is_wards_method():
    X = np.random.default_rng(0).normal(size=(25, 3))
    for k, labels in agglomerate_groups(X @ X.T, np.ones(25), compute_association_gain).items():
        assert adjusted_rand_score(labels, cut_tree(ward(X), k).ravel()) == 1


@pytest.mark.parametrize("seed", range(3))
def test_find_communities_recovers_planted_partition_and_respects_min_count(seed):
    rng, expected = np.random.default_rng(seed), np.arange(200) % 8
    edges = np.triu(rng.random((200, 200)) < np.where(expected == expected[:, None], 0.7, 0.01), 1)
    affinity = sparse.csr_array(1.0 * (edges | edges.T))
    assert adjusted_rand_score(expected, find_communities(affinity, 2, rng)) == 1
    assert find_communities(affinity, 30, rng).max() + 1 >= 30


def test_student_mixture_with_light_tails_matches_scikit_learn(monkeypatch):
    monkeypatch.setattr(mixture, "DEGREES_OF_FREEDOM", 1e6)
    monkeypatch.setattr(mixture, "POOLED_SHRINKAGE", 0)
    X, labels = make_blobs(600, centers=CORNERS, cluster_std=[1, 2, 1.5], random_state=0)
    fit = create_fitter(X).fit_student(labels, np.zeros((2, 2)))
    expected = GaussianMixture(3, means_init=CORNERS, tol=1e-6, random_state=0).fit(X)
    assert fit.mixture.means == pytest.approx(expected.means_, abs=0.05)
    assert fit.log_likelihood == pytest.approx(expected.score(X), abs=3e-3)
    assert np.array_equal(fit.mixture.predict(X), fit.labels)


def test_student_likelihood_matches_scipy(monkeypatch):
    monkeypatch.setattr(mixture, "SPHERICAL_SHRINKAGE", 0)
    X = np.random.default_rng(0).normal(size=(50, 3))
    fit = create_fitter(X).fit_student(np.zeros(50, int), np.zeros((3, 3)), max_iter=1)
    expected = stats.multivariate_t(X.mean(axis=0), np.cov(X.T, bias=True), df=mixture.DEGREES_OF_FREEDOM)
    assert fit.log_likelihood == pytest.approx(expected.logpdf(X).mean(), abs=5e-3)


def test_cosine_centroids_are_mean_directions():
    rng, expected = np.random.default_rng(0), np.arange(90) % 3
    X = normalize(np.eye(5)[expected] + rng.normal(0, 0.1, (90, 5)))
    fit = create_fitter(X).fit_spherical(np.where(rng.random(90) < 0.3, 0, expected), cosine=True)
    assert np.array_equal(fit.labels, expected)
    assert fit.centroids == pytest.approx(
        normalize([X[expected == c].mean(axis=0) for c in range(3)]), abs=1e-4
    )


@pytest.mark.parametrize("fraction", [0.1, 0.5])
def test_find_background_separates_uniform_noise(fraction):
    X, labels = make_four_gaussians(0, noise=fraction)
    is_background = find_background(X, np.random.default_rng(0))
    assert is_background[labels < 0].mean() > 0.95
    assert not is_background[labels >= 0].any()


@pytest.mark.parametrize("generator", [unclustered.make_uniform, unclustered.make_categories])
@pytest.mark.parametrize("n_features", [2, 10])
def test_find_background_keeps_data_that_is_uniform_throughout(generator, n_features):
    rng = np.random.default_rng(0)
    assert not find_background(generator(rng, 500, n_features), rng).any()


def test_duplicate_weights_are_capped_at_quantile():
    def compute_weights(counts):
        X = np.arange(len(counts), dtype=float).repeat(counts)[:, None]
        indices, weights = sample_distinct_rows(X, np.ones(len(X)), 100, np.random.default_rng(0))
        return weights[np.argsort(X[indices, 0])]

    assert compute_weights([1] * 30 + [500]) == pytest.approx(np.ones(31))
    assert compute_weights([10, 20, 30, 30]) == pytest.approx(np.array([10, 20, 30, 30]) / 22.5)


def test_jitter_scale_is_proportional_to_step_and_zero_for_continuous_feature():
    X = np.column_stack([np.arange(60) % 2, np.random.default_rng(0).random(60)])
    assert compute_jitter_scales(X) == pytest.approx([0.55, 0])
    assert compute_jitter_scales(3 * X)[0] == pytest.approx(3 * 0.55)


@pytest.mark.parametrize("n_features", [1, 2])
def test_find_background_keeps_tails_of_small_gaussian_clusters(n_features):
    for seed in range(12):
        X = make_blobs(90, n_features, centers=3, random_state=seed)[0]
        assert not find_background(X, np.random.default_rng(seed)).any()
