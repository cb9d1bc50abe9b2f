import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import pdist

from asom_cli.experiment.config.conditions import Condition
from asom_cli.experiment.perturbation import draw_perturbed_samples
from asom_cli.studies.gaussians import Gaussians

SOURCE = Gaussians(classes=3, features=4).load(None)


def draw_samples(max_samples=300, **settings):
    condition = Condition(name="test", **settings)
    return draw_perturbed_samples(SOURCE.X, SOURCE.classes, condition, max_samples, np.random.default_rng(0))


def test_gaussians_have_unit_variance_and_equal_separation():
    groups = [SOURCE.X[SOURCE.classes == label] for label in range(3)]
    assert pdist([X.mean(axis=0) for X in groups]) == pytest.approx(6, abs=0.1)
    assert np.std(groups, axis=1) == pytest.approx(1, abs=0.05)
    assert SOURCE.synthetic


def test_default_condition_selects_unchanged_labelled_rows_and_ranks_classes_by_size():
    X, classes = np.arange(10.0)[:, None], np.array([2, 2, -1, 0, 5, 5, 5, 5, -1, 2])
    X_drawn, ranks = draw_perturbed_samples(X, classes, Condition(name="test"), 100, np.random.default_rng(0))
    assert [sorted(X_drawn[ranks == rank, 0]) for rank in range(3)] == [[4, 5, 6, 7], [0, 1, 9], [3]]
    assert len(X_drawn) == 8


def test_size_ratio_is_geometric():
    assert np.bincount(draw_samples(260, size_ratio=9)[1]).tolist() == [180, 60, 20]


def test_std_ratio_is_geometric():
    X, classes = draw_samples(6000, std_ratio=4)
    assert [X[classes == rank].std(axis=0).mean() for rank in range(3)] == pytest.approx(
        [0.5, 1, 2], rel=0.03
    )


def test_heavy_tails_follow_students_t():
    X, classes = draw_samples(6000, degrees_of_freedom=2)
    deviations = X[classes == 0, 0] - SOURCE.X[SOURCE.classes == 0, 0].mean()
    assert stats.kstest(deviations, stats.t(2).cdf).pvalue > 0.01


def test_extra_features_have_within_class_variance_and_keep_other_features():
    X = draw_samples(extra_features=20)[0]
    assert np.array_equal(X[:, :4], draw_samples()[0])
    assert X[:, 4:].shape == (300, 20) and X[:, 4:].std() == pytest.approx(1, abs=0.06)


def test_zipf_exponent_repeats_rows():
    counts = np.unique(draw_samples(3000, zipf_exponent=1)[0], axis=0, return_counts=True)[1]
    assert counts.max() == pytest.approx(3000 / sum(1 / rank for rank in range(1, 3001)), rel=0.15)


def test_noise_and_outliers_are_unlabelled_and_keep_labelled_rows():
    clean_samples = draw_samples()[0]
    X, classes = draw_samples(noise=0.5, outliers=0.25, noise_width=3)
    assert np.array_equal(X[:300], clean_samples) and classes[300:].tolist() == [-1] * 500
    assert X[300:400].std(axis=0) == pytest.approx(10 * clean_samples.std(axis=0), rel=0.25)
    assert np.ptp(X[400:], axis=0) == pytest.approx(3 * np.ptp(clean_samples, axis=0), rel=0.03)
