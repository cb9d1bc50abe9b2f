import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import make_blobs, make_moons
from sklearn.preprocessing import scale

from asom_cli import SOM, AutoClustering, InputError, MapClustering, fit, load, save
from asom_cli.clustering.auto.estimator import Auto
from asom_cli.clustering.kmeans import KMeans
from tests.synthetic import shapes, wide_shapes
from tests.synthetic.conditions import CONDITIONS, make_contaminated
from tests.synthetic.scoring import compute_ari, count_clusters

CORNERS = [[0, 0], [8, 0], [0, 8]]


def fit_auto(X, k=None, weights=None):
    return Auto(k, random_state=0).fit(X, sample_weight=weights)


def fit_with_map(X, weights=None, **settings):
    return AutoClustering(random_state=0, **settings).fit(X, sample_weight=weights)


def make_corner_blobs(n=300):
    return make_blobs(n, centers=CORNERS, random_state=0)


def make_two_moons(n=400, seed=0):
    return make_moons(n, noise=0.06, random_state=seed)


@pytest.mark.parametrize(
    "family",
    [
        *(
            shapes.make_rings,
            shapes.make_noisy_rings,
            shapes.make_spirals,
            shapes.make_unequal_sizes,
            shapes.make_many_blobs,
        ),
        *(shapes.make_bridges, wide_shapes.make_sheets),
    ],
)
@pytest.mark.parametrize("k_given", [True, False])
def test_finds_planted_clusters(family, k_given):
    X, labels = family()
    model = fit_auto(X, count_clusters(labels) if k_given else None)
    assert compute_ari(labels, model.labels_) > 0.8
    assert np.array_equal(model.predict(X), model.labels_)


@pytest.mark.parametrize(
    ("problem", "expected_method"), [(make_two_moons, "neighbour graph"), (make_corner_blobs, "mixture")]
)
def test_saved_model_predicts_new_rows_and_notes_its_method(problem, expected_method, tmp_path):
    X, labels = problem(800)
    save(MapClustering(random_state=0).fit(X[:500]), tmp_path / "model.npz")
    model = load(tmp_path / "model.npz")
    assert compute_ari(labels[500:], model.predict(X[500:])) > 0.97
    assert expected_method in model.notes_[0].split(";")[0].split(",")[0]


def test_finds_topics_of_sparse_documents():
    X, labels = wide_shapes.make_topics()
    assert compute_ari(labels, fit_auto(X, count_clusters(labels)).labels_) > 0.8


def test_large_input_is_sampled_and_independent_of_n_jobs():
    X, labels = make_blobs(30_000, 8, centers=5, random_state=0)
    one, two = fit_with_map(X, n_jobs=1), fit_with_map(X, n_jobs=2)
    assert compute_ari(labels, one.labels_) > 0.99
    assert "sample" in one.notes_[0]
    assert np.array_equal(one.labels_, two.labels_)
    assert np.array_equal(one.neurons_, two.neurons_)
    assert {name for name, value in vars(one).items() if np.size(value) >= len(X)} == {"labels_", "neurons_"}


def test_sampling_keeps_rows_of_high_weight():
    X, labels = make_blobs(90, 6, centers=3, random_state=0)
    light = np.random.default_rng(0).uniform(-10, 10, (20_000, 6))
    weights = np.concatenate([np.ones(90), np.full(len(light), 1e-9)])
    assert compute_ari(labels, fit_auto(np.vstack([X, light]), 3, weights).labels_[:90]) == 1


def test_weights_equal_repeated_rows_in_any_order():
    X, rng = make_two_moons()[0], np.random.default_rng(0)
    counts = rng.integers(0, 4, len(X))
    weighted = fit_with_map(X, counts)
    assert np.array_equal(weighted.labels_, fit_auto(rng.permutation(X.repeat(counts, axis=0))).predict(X))
    assert np.array_equal(weighted.neurons_, weighted.locate(X)[0])


@pytest.mark.parametrize("problem", [make_two_moons, make_corner_blobs])
@pytest.mark.parametrize(
    "change",
    [
        lambda X: X + 1e8,
        lambda X: X * 1e-12,
        lambda X: X.astype(np.float32),
        lambda X: np.column_stack([X, np.full((len(X), 6), 7)]),
        lambda X: np.vstack([X, [1e8, 0]]),
        lambda X: np.vstack([X, X[:1].repeat(30, axis=0)]),
        sparse.csr_array,
    ],
    ids=["offset", "scale", "float32", "constant columns", "outlier", "duplicates", "sparse"],
)
def test_labels_are_invariant_to_representation(problem, change):
    X, labels = problem()
    assert compute_ari(labels, fit_auto(change(X), count_clusters(labels)).labels_[: len(X)]) > 0.97


def test_integer_grid_is_clustered_by_duplicate_counts():
    X, labels = make_blobs(6000, centers=[[0, 0], [7, 0], [0, 7]], cluster_std=1.5, random_state=0)
    assert compute_ari(labels, fit_auto(np.round(X)).labels_) > 0.9


@pytest.mark.parametrize(
    ("X", "k", "expected"),
    [
        ([[1, 2]], None, [0]),
        ([[3, 3]] * 4, None, [0, 0, 0, 0]),
        ([[3, 3]] * 4, 2, [0, 0, 0, 0]),
        ([[0], [1], [9]], 1, [0, 0, 0]),
        ([[9], [0], [1]], 2, [1, 0, 0]),
        ([[0, 1], [1, 0], [1, 0]], None, [1, 0, 0]),
    ],
)
def test_degenerate_input(X, k, expected):
    assert fit_auto(X, k).labels_.tolist() == expected


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(25))
def test_small_random_inputs_get_k_clusters_sorted_by_size(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rng.choice([3, 5, 12, 60]), rng.choice([1, 2, 8, 60])))
    X = [X, 1.0 * (X > 0), np.round(X)][seed % 3]
    k = int(rng.integers(1, len(X) + 1))
    sizes = np.bincount(fit_auto(X, k).labels_)
    assert len(sizes) == min(k, len(np.unique(X, axis=0)))
    assert sizes.tolist() == sorted(sizes, reverse=True)


def test_large_n_clusters_uses_kmeans():
    model = fit_auto(np.random.default_rng(0).random((600, 2)), 150)
    assert model.n_clusters_ == 150
    assert "k-means" in model.notes_[0]


def test_n_clusters_above_n_samples_is_rejected():
    with pytest.raises(InputError, match="Cannot form 4 clusters"):
        fit_auto(np.eye(3), 4)


def test_som_parameter_is_used_and_does_not_affect_labels():
    X, som = make_two_moons()[0], SOM((3, 5), lattice="rect")
    model = fit_with_map(X, som=som)
    assert (model.som_.shape_, model.som_.lattice) == ((3, 5), "rect")
    assert not hasattr(som, "prototypes_")
    assert np.array_equal(model.labels_, fit_auto(X).labels_)


def test_rings_are_found_beside_noise_features():
    X, labels = wide_shapes.make_wide_rings(0)
    assert compute_ari(labels, fit_auto(X, count_clusters(labels)).labels_) > 0.97


DISCRETE_FEATURES = {
    "binary": lambda rng, n: rng.integers(0, 2, n),
    "count": lambda rng, n: scale(rng.poisson(1.2, n)),
    "category": lambda rng, n: np.eye(6)[rng.integers(0, 6, n)] / np.sqrt(2),
    "z-scored rare binary": lambda rng, n: scale(rng.random(n) < 0.06),
}


@pytest.mark.parametrize("k", [2, None])
@pytest.mark.parametrize("kind", DISCRETE_FEATURES)
def test_independent_discrete_feature_creates_no_clusters(kind, k):
    X, labels = make_blobs(1500, centers=[(0, 0), (5, 5)], random_state=0)
    X = np.column_stack([scale(X), DISCRETE_FEATURES[kind](np.random.default_rng(0), len(X))])
    assert compute_ari(labels, fit_auto(X, k).labels_) > 0.97


def test_correlated_binary_features_create_clusters():
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 2, 1000)
    X = np.column_stack([rng.normal(size=1000), labels[:, None] ^ (rng.random((1000, 6)) < 0.05)])
    assert compute_ari(labels, fit_auto(X, 2).labels_) > 0.9


@pytest.mark.parametrize("k", [3, 5])
def test_small_table_can_have_several_clusters(k):
    X, labels = make_blobs(7 * k, centers=[(30 * i, 0) for i in range(k)], random_state=0)
    assert compute_ari(labels, fit_auto(X).labels_) == 1


@pytest.mark.parametrize("k", [3, None])
@pytest.mark.parametrize("seed", range(3))
def test_duplicate_rows_create_no_clusters(seed, k):
    X, labels = make_blobs(180, centers=CORNERS, random_state=seed)
    duplicates = np.flatnonzero(labels == 0)[:4].repeat(80)
    assert compute_ari(labels, fit_auto(np.vstack([X, X[duplicates]]), k).labels_[:180]) > 0.97


@pytest.mark.parametrize(
    ("shape", "kind"), [((400, 3), np.array), ((150, 80), np.array), ((200, 90), sparse.csr_array)]
)
def test_labels_of_unclustered_data_are_invariant_to_row_order(shape, kind):
    rng = np.random.default_rng(shape)
    X, order = rng.normal(size=shape).clip(-1), rng.permutation(shape[0])
    assert np.array_equal(fit_auto(kind(X)).labels_[order], fit_auto(kind(X[order])).labels_)


def test_row_order_does_not_change_the_sample():
    rng = np.random.default_rng(0)
    X, order = rng.normal(size=(7_000, 6)), rng.permutation(7_000)
    assert np.array_equal(fit_auto(X, 3).labels_[order], fit_auto(X[order], 3).labels_)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("corruption", ["outlier", "missing"])
def test_separated_clusters_are_robust_to_corrupt_values(corruption, seed):
    rng = np.random.default_rng(seed)
    X, labels = make_blobs(240, centers=8 * np.eye(3).repeat(2, axis=1), random_state=seed)
    if corruption == "missing":
        X[rng.random(240) < 0.2, 0] = np.nan
    else:
        X[rng.integers(240), 0] = 1e7
    predicted = fit(pd.DataFrame(X * [1, 10, 100, 1, 10, 100], columns=list("abcdef"))).labels["cluster"]
    assert compute_ari(labels, predicted.to_numpy()) > 0.95


def test_alternatives_include_coarser_partition(tmp_path):
    X, labels = make_blobs(600, centers=[[0, 0], [7, 0], [40, 0], [47, 0]], random_state=0)
    save(MapClustering(random_state=0).fit(X[:400]), tmp_path / "model.npz")
    model = load(tmp_path / "model.npz")
    counts = [each["clusters"] for each in model.alternatives_]
    predicted = dict(zip(counts, model.predict_alternatives(X), strict=True))
    stability = {each["clusters"]: each["stability"] for each in model.alternatives_}
    assert counts == sorted(set(counts))
    assert np.array_equal(predicted[model.n_clusters_], model.predict(X))
    assert compute_ari(labels // 2, predicted[2]) == 1
    assert compute_ari(labels, predicted[4]) > 0.97
    assert min(stability[2], stability[4]) > 0.95 > min(stability.values())


@pytest.mark.parametrize(
    "model", [KMeans(2), MapClustering(2, method="som+kmeans"), Auto(2), MapClustering(2)]
)
def test_other_methods_and_explicit_n_clusters_have_no_alternatives(model):
    X = make_corner_blobs()[0]
    assert model.fit(X).alternatives_ == []
    assert model.predict_alternatives(X).shape == (0, len(X))


@pytest.mark.filterwarnings("error")
def test_rows_that_differ_only_by_rounding_are_one_cluster():
    labels = np.arange(7) % 2
    model = fit_auto(labels[:, None] + np.random.default_rng(0).normal(0, 1e-13, (7, 2)))
    assert compute_ari(labels, model.labels_) == 1


@pytest.mark.parametrize("seed", range(4))
def test_clusters_in_one_feature_are_found_beside_noise_features(seed):
    labels, X = np.arange(150) % 3, np.random.default_rng(seed).normal(size=(150, 3))
    X[:, 0] += 13 * labels
    assert compute_ari(labels, fit_auto(scale(X), 3).labels_) == 1


@pytest.mark.parametrize("draw", ["uniform", "normal"])
def test_continuum_gets_reproducible_segments(draw):
    samples = getattr(np.random.default_rng(0), draw)(size=(2, 1500, 2)) * [2, 1]
    first = fit_auto(samples[0])
    second = fit_auto(samples[1], 2)
    assert 3 <= first.n_clusters_ <= 10
    assert "k-means" in first.notes_[0]
    assert compute_ari(fit_auto(samples[0], 2).labels_, second.predict(samples[0])) > 0.8


@pytest.mark.parametrize("seed", range(3))
def test_concentric_clusters_of_different_variance_are_separated(seed):
    labels = np.arange(400) % 2
    X = np.random.default_rng(seed).normal(size=(400, 10)) * np.where(labels, 4, 1)[:, None]
    assert compute_ari(labels, fit_auto(X, 2).labels_) > 0.8


@pytest.mark.parametrize("seed", range(3))
def test_small_separated_clusters_are_found_beside_large_ones(seed):
    centres = [(0, 0), (12, 0), (40, 10), (40, -10), (55, 0)]
    X, labels = make_blobs([900, 900, 50, 50, 50], centers=centres, random_state=seed)
    assert compute_ari(labels, fit_auto(X).labels_) == 1


@pytest.mark.parametrize("seed", range(1, 4))
@pytest.mark.parametrize("size", [200, 1000])
def test_two_moons_are_two_clusters(size, seed):
    X, labels = make_two_moons(size, seed)
    assert compute_ari(labels, fit_auto(X).labels_) > 0.97


@pytest.mark.parametrize("condition", ["50% noise", "5% outliers", "sizes 30:1", "30% noise, sizes 5:1"])
def test_clusters_are_recovered_under_noise_and_unequal_sizes(condition):
    X, labels = CONDITIONS[condition](0)
    assert compute_ari(labels, fit_auto(X).labels_) > 0.95


def test_wine_is_recovered_with_uniform_rows_added():
    X, labels = make_contaminated(0, "wine", 0.4)
    assert compute_ari(labels, fit_auto(scale(X), 3).labels_) > 0.8


def test_single_chance_gap_in_small_cluster_creates_no_cluster():
    cluster_counts = []
    for seed in range(12):
        X = np.random.default_rng(seed).uniform(size=(40, 2)) + np.repeat([[0, 0], [9, 9]], 20, axis=0)
        cluster_counts.append(fit_auto(X).n_clusters_)
    # Only the last split is tested by BIC, so one draw with a gap in each cluster still gets 4.
    assert 3 not in cluster_counts and cluster_counts.count(2) >= 11
