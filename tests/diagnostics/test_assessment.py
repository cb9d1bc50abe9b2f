from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.datasets import make_moons

from asom_cli import MapClustering
from asom_cli.diagnostics.assessment import assess_clusters
from asom_cli.methods.registry import CLUSTERERS
from asom_cli.numeric.processes import USES_FORK, is_fork_safe
from asom_cli.numeric.resampling import compute_cluster_recovery, compute_stability

CENTRES = np.array([[10, 10], [10, 20], [40, 10], [40, 40]])
TRUE_LABELS = np.repeat(np.arange(4), 50)
BLOBS = CENTRES[TRUE_LABELS] + np.random.default_rng(0).normal(size=(200, 2))


def fit_and_assess(X, k, method="kmeans"):
    estimator = MapClustering(k, method=method, random_state=0, n_jobs=1).fit(X)
    return estimator, assess_clusters(estimator, X, estimator.labels_, 0)


@pytest.mark.parametrize("method", [*CLUSTERERS, "asom+akmeans", "pca+kmeans"])
def test_assess_supports_every_method(method):
    estimator, assessment = fit_and_assess(BLOBS, 4, method)
    assert assessment.summary["structure"] == "clear"
    assert assessment.summary["trust"][0].startswith("Clear cluster tendency")
    assert len(assessment.summary["cluster_stability"]) == estimator.labels_.max() + 1
    confidence = assessment.confidence_model.compute_confidence(BLOBS, estimator.labels_)
    assert 0 <= confidence.min() <= np.median(confidence) <= confidence.max() <= 1
    assert np.median(confidence) > 0.7


def test_assess_reports_correct_clusters_as_stable_without_warning():
    summary = fit_and_assess(BLOBS, None, "auto")[1].summary
    assert (summary["stability"], summary["cluster_stability"]) == (1, [1] * 4)
    assert [sentence.split()[0] for sentence in summary["trust"]] == ["Clear", "Stable:"]


def test_assess_reports_single_gaussian_as_unstable_continuum():
    summary = fit_and_assess(np.random.default_rng(0).normal(size=(300, 10)), 5)[1].summary
    assert "divide a continuum" in summary["trust"][0]
    assert summary["stability"] < 0.6


def test_refits_select_their_own_cluster_count():
    estimator = MapClustering(method="kmeans", random_state=0).fit(BLOBS)
    summary = assess_clusters(estimator, BLOBS, np.arange(200) // 25, 0).summary
    assert summary["stability"] < 0.7
    assert any("the fitted model has 8" in sentence for sentence in summary["trust"])


def test_assess_reports_boundaries_that_ignore_density_valleys():
    moons = make_moons(500, noise=0.05, random_state=0)[0]
    assert "a density valley passes through" in fit_and_assess(moons, 2)[1].summary["trust"][1]
    assert "not separated by a density valley" in fit_and_assess(BLOBS, 5)[1].summary["trust"][1]


def test_recovery_and_stability_match_worked_example():
    labels, refit_labels = np.array([0, 0, 0, 1, 1, -1]), np.array([1, 1, 0, 0, 0, -1])
    assert compute_cluster_recovery(labels, refit_labels) == pytest.approx([2 / 3, 2 / 3])
    assert compute_stability(labels, [refit_labels]) == round((2 - 16 / 15) / (4 - 16 / 15), 3)


def test_assess_replays_merges_and_splits_on_refits():
    estimator, initial_assessment = fit_and_assess(BLOBS, 3)
    # Split the two adjacent clusters, and merge the two distant ones.
    edited = np.minimum(TRUE_LABELS, 2)
    assessment = assess_clusters(
        estimator,
        BLOBS,
        edited,
        0,
        unedited_labels=estimator.labels_,
        cached_refits=initial_assessment.refits,
    )
    assert assessment.refits[0].labels is initial_assessment.refits[0].labels
    assert assessment.summary["cluster_stability"] == [1, 1, 1]
    assert assessment.confidence_model.compute_confidence(CENTRES * 1.0, np.array([0, 1, 2, 2])).min() > 0.9


def test_confidence_is_low_for_boundary_outlier_and_noise_samples():
    estimator, assessment = fit_and_assess(BLOBS, 4)
    rows = np.array([[10, 10], [10, 15], [500, 500], [10, 10]], float)
    labels = np.append(estimator.predict(rows[:3]), -1)
    centre, border, outlier, noise = assessment.confidence_model.compute_confidence(rows, labels)
    assert centre > 0.95
    assert border < 0.6
    assert outlier < 0.01
    assert noise == 0


def test_held_out_accuracy_increases_with_confidence():
    rng = np.random.default_rng(0)
    groups = rng.integers(2, size=3_000)
    X = rng.normal(size=(3_000, 3)) + 1.5 * groups[:, None]
    estimator, assessment = fit_and_assess(X[:1_000], 2)
    labels = estimator.predict(X[1_000:])
    is_correct = labels == (groups[1_000:] ^ estimator.predict(np.zeros((1, 3))))
    terciles = np.array_split(
        is_correct[np.argsort(assessment.confidence_model.compute_confidence(X[1_000:], labels))], 3
    )
    assert terciles[0].mean() + 0.1 < terciles[1].mean() < terciles[2].mean()


def test_assess_reports_all_noise():
    estimator = MapClustering(4, method="kmeans", random_state=0).fit(BLOBS)
    assessment = assess_clusters(estimator, BLOBS, np.full(200, -1), 0)
    assert "All rows are noise" in assessment.summary["trust"][-1]
    assert not assessment.confidence_model.compute_confidence(BLOBS, np.full(200, -1)).any()


def test_assess_includes_rare_cluster_of_large_input():
    X = np.vstack([np.random.default_rng(0).normal(size=(50_000, 2)), [[300, 300], [301, 300]]])
    estimator = MapClustering(2, method="kmeans", random_state=0).fit(X)
    assessment = assess_clusters(estimator, X, estimator.labels_, 0)
    assert len(assessment.summary["cluster_stability"]) == 2
    assert sorted(set(assessment.confidence_model.clusters)) == [0, 1]


def test_parallel_refits_equal_serial_refits(monkeypatch):
    monkeypatch.setattr("asom_cli.diagnostics.stability.is_fork_safe", lambda: USES_FORK)
    X = np.random.default_rng(0).normal(size=(200, 6))
    estimator, serial = fit_and_assess(X, 5)
    parallel = assess_clusters(estimator.set_params(n_jobs=2), X, estimator.labels_, 0)
    assert len(np.unique(serial.refits[0].labels, axis=0)) == 4
    assert np.array_equal(parallel.refits[0].labels, serial.refits[0].labels)
    assert parallel.summary == serial.summary


def test_may_fork_is_false_while_threads_run():
    with ThreadPoolExecutor(1) as executor:
        assert not executor.submit(is_fork_safe).result()
        assert not is_fork_safe()
