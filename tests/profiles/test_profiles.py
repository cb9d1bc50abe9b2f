import json
from collections import Counter

import numpy as np
import pytest
from scipy import sparse

from asom_cli import SOM
from asom_cli.preprocessing.dataset import Dataset, Feature
from asom_cli.profiles import profiles, selection
from asom_cli.profiles.array_encoding import decode_array
from asom_cli.profiles.profiles import describe_map

CLASSES = np.repeat([0, 1, 2], 30)
NAMES = ["first", "second", "third", "constant"]


def make_blobs():
    X = 5 * np.eye(4)[CLASSES] + np.random.default_rng(0).uniform(size=(90, 4))
    X[:, 3] = 0.1
    return X


def build_profile(X, labels=CLASSES, classes=CLASSES, scale=1.0, offset=0.0, kind="number", **options):
    som = SOM((5, 4), epochs=3, random_state=0).fit(X)
    bmus = som.predict(X)
    maps_by_name, ids = {"symmetric": (som, bmus)}, np.arange(X.shape[0])
    features = [Feature(name, kind, scale=scale, offset=offset) for name in NAMES]
    class_names = (
        [] if classes is None else [str(class_index) for class_index in range(int(classes.max()) + 1)]
    )
    profile = describe_map(
        Dataset("", X, features, ids, classes, class_names),
        maps_by_name,
        labels,
        np.zeros(20),
        method="m",
        **options,
    )
    return json.loads(json.dumps(profile, allow_nan=False)), bmus


def get_marker_names(profile, cluster):
    return [profile["variables"]["name"][variable] for variable, *_ in cluster["features"]]


@pytest.mark.parametrize("array_type", [np.asarray, sparse.csr_array, sparse.csr_matrix])
def test_describe_map_matches_reference_loops(array_type, monkeypatch):
    monkeypatch.setattr(profiles, "SCORE_BLOCK_ELEMENTS", 28)
    X = make_blobs()
    profile, bmus = build_profile(array_type(X))
    (map_summary,) = profile["maps"]
    assert 0 in map_summary["hits"]
    for neuron, means in enumerate(decode_array(map_summary["planes"])[:4].T):
        row_indices = np.flatnonzero(bmus == neuron)
        assert map_summary["hits"][neuron] == len(row_indices)
        assert dict(map_summary["classes"][neuron]) == Counter(CLASSES[row_indices])
        np.testing.assert_allclose(means, X[row_indices].mean(axis=0) if len(row_indices) else np.nan)
    for cluster_index, cluster in enumerate(profile["clusters"]):
        row_indices = np.flatnonzero(cluster_index == CLASSES)
        nearest_indices = sorted(
            row_indices, key=lambda row: np.linalg.norm(X[row] - X[row_indices].mean(axis=0))
        )
        assert cluster["typical"] == [str(row) for row in nearest_indices[:5]]
        assert (cluster["size"], cluster["classes"]) == (30, [[cluster_index, 30]])
        variable, *means = cluster["features"][0]
        assert variable == cluster_index
        assert means == pytest.approx(
            [X[row_indices, cluster_index].mean(), X[:, cluster_index].mean()], rel=1e-5
        )
        assert "constant" not in get_marker_names(profile, cluster)


def test_marker_features_are_invariant_to_scale_and_offset():
    profile, _ = build_profile(make_blobs() * [1, 1000, 1, 1] + 1e8)
    assert [get_marker_names(profile, cluster)[0] for cluster in profile["clusters"]] == NAMES[:3]


def test_marker_features_exclude_small_effect_size():
    X = make_blobs()
    X[:, 3] = np.tile([0, 1], 45) + 0.01 * CLASSES
    profile, _ = build_profile(X)
    assert set(get_marker_names(profile, profile["clusters"][0])) == set(NAMES[:3])


def test_marker_features_are_robust_to_one_outlier():
    X = make_blobs()
    X[-1, 0] = 1e9
    profile, _ = build_profile(X)
    assert get_marker_names(profile, profile["clusters"][0])[0] == "first"


def test_marker_features_rank_specific_word_above_frequent_and_rare_words():
    occurrences = np.column_stack(
        [np.arange(90) < 20, np.arange(90) % 3 > CLASSES / 2, np.arange(90) == 0, CLASSES == 2]
    )
    profile, _ = build_profile(sparse.csr_array(0.3 * occurrences), kind="word")
    assert profile["clusters"][0]["features"][0] == pytest.approx([0, 20 / 30, 20 / 90])


def test_describe_map_computes_statistics_of_alternative_partitions():
    X, finer_labels = make_blobs(), np.random.default_rng(0).integers(-1, 4, 90)
    profile, bmus = build_profile(X, alternatives=[(CLASSES, 0.9), (finer_labels, 0.5)])
    saved_partition, partition = profile["partitions"]
    assert saved_partition["stability"] == 0.9
    assert (partition["stability"], partition["sizes"]) == (0.5, np.bincount(finer_labels + 1).tolist())
    histogram, edges = decode_array(partition["histograms"]), profile["distributions"]["edges"][0]
    for group in range(5):
        members = X[finer_labels == group - 1]
        np.testing.assert_allclose(decode_array(partition["mean"])[:4, group], members.mean(axis=0))
        np.testing.assert_allclose(
            decode_array(partition["std"])[:4, group], members.std(axis=0, ddof=1), atol=1e-12
        )
        assert histogram[: len(edges) - 1, group].tolist() == np.histogram(members[:, 0], edges)[0].tolist()
    counts = {
        (neuron, cluster): count for neuron, cluster, count in decode_array(partition["neuron_counts"][0]).T
    }
    assert counts == Counter(zip(bmus, finer_labels, strict=True))


def test_describe_map_keeps_marker_features_above_size_limit(monkeypatch):
    n_occupied_neurons = len(set(build_profile(make_blobs()[:, ::-1])[1]))
    monkeypatch.setattr(selection, "MAX_STORED_VALUES", 3.5 * (n_occupied_neurons + 2 * 4))
    profile, _ = build_profile(make_blobs()[:, ::-1], classes=None)
    assert (profile["variables"]["name"], profile["variables"]["hidden"]) == (NAMES[1:], 1)
    assert [get_marker_names(profile, cluster)[0] for cluster in profile["clusters"]] == NAMES[:0:-1]


def test_describe_map_decodes_features_to_input_units():
    X = make_blobs()
    profile, _ = build_profile(X, scale=10.0, offset=100.0)
    assert profile["clusters"][0]["features"][0][1] == pytest.approx(10 * X[:30, 0].mean() + 100, rel=1e-5)


def test_describe_map_counts_unlabelled_rows_in_class_fractions():
    profile, _ = build_profile(make_blobs(), classes=np.where(np.arange(90) < 3, 0, -1))
    assert profile["variables"]["name"][4:] == profile["classes"] == ["0", "(no label)"]
    assert decode_array(profile["partitions"][0]["mean"])[4:, 1].tolist() == pytest.approx([0.1, 0.9])


def test_describe_map_lists_noise_last_and_accepts_no_classes():
    profile, _ = build_profile(make_blobs(), labels=CLASSES - 1, classes=None)
    assert [cluster["cluster"] for cluster in profile["clusters"]] == [0, 1, -1]
    assert profile["classes"] == profile["maps"][0]["classes"] == profile["clusters"][0]["classes"] == []


@pytest.mark.parametrize("max_label", [127, 255])
def test_describe_map_accepts_narrow_integer_labels(max_label):
    labels = np.where(CLASSES == 2, max_label, CLASSES).astype(np.int8 if max_label == 127 else np.uint8)
    profile, _ = build_profile(make_blobs(), labels=labels, classes=labels)
    assert [cluster["classes"] for cluster in profile["clusters"]] == [
        [[0, 30]],
        [[1, 30]],
        [[max_label, 30]],
    ]


def test_coefficient_histogram_counts_per_class_and_includes_one():
    profile, _ = build_profile(make_blobs(), coefficients=np.array([0.01, 0.52, 1.0])[CLASSES])
    counts = np.array(profile["coefficients"]["counts"])
    assert counts.argmax(axis=1).tolist() == [0, 10, 19]
    assert counts.max(axis=1).tolist() == [30, 30, 30]


def test_coefficient_histogram_uses_log_scale_for_small_median():
    summary = build_profile(make_blobs(), coefficients=np.array([0.0001, 0.012, 1.0])[CLASSES])[0][
        "coefficients"
    ]
    assert summary["scale"] == "log"
    assert np.argmax(summary["counts"], axis=1).tolist() == [0, 10, 19]
