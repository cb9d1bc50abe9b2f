"""Circular statistics of time-of-day columns, against scipy and worked examples. All data is synthetic."""

import numpy as np
import pytest
from scipy import stats

from asom_cli import SOM
from asom_cli.preprocessing.dataset import Dataset, Feature
from asom_cli.profiles.array_encoding import decode_array
from asom_cli.profiles.circular import find_arc_midpoint
from asom_cli.profiles.profiles import describe_map
from asom_cli.profiles.scales import Baseline
from asom_cli.profiles.statistics import compute_group_statistics, compute_moments
from asom_cli.profiles.variables import Variables
from asom_cli.readers.schema.column import Column


def make_dataset(hours, amounts=None):
    """Return a dataset with three features for two columns, and an X that is unrelated to the columns."""
    rng = np.random.default_rng(1)
    amounts = rng.normal(size=len(hours)) if amounts is None else amounts
    columns = [Column("start", "time", np.asarray(hours, float)), Column("amount", "number", amounts)]
    features = [Feature("start", "time"), Feature("start", "time"), Feature("amount")]
    return Dataset("", rng.normal(size=(len(hours), 3)), features, np.arange(len(hours)), columns=columns)


def build_profile(data, labels):
    """Return `map.json` for a map whose neuron i belongs to cluster i."""
    n_clusters = labels.max() + 1
    som = SOM((1, n_clusters), epochs=1, random_state=0).fit(data.X)
    return describe_map(data, {"symmetric": (som, labels)}, labels, np.arange(n_clusters), method="m")


def compute_scores(hours, labels):
    variables, indices = Variables.from_dataset(make_dataset(hours)), np.arange(2)
    overall_moments = compute_moments(variables, np.zeros_like(labels), 1, indices)
    baseline = Baseline.from_moments(variables, overall_moments, np.arange(len(labels)))
    return baseline.compute_marker_scores(compute_moments(variables, labels, labels.max() + 1, indices))[0]


def test_group_statistics_average_across_midnight():
    hours = [23 + 31 / 60, 17 / 60, 23, 1, 0.5, np.nan, np.nan, 7]
    statistics = compute_group_statistics(
        Variables.from_dataset(make_dataset(hours)), np.array([0, 0, 1, 1, 1, 1, 2, 3]), 5
    )
    assert statistics.names == ["start", "amount"]
    assert statistics.mean[0, 0] == pytest.approx(23 + 54 / 60)
    np.testing.assert_allclose(statistics.median[:, 0], [23 + 54 / 60, 0.5, np.nan, 7, np.nan])
    assert np.isnan(statistics.std[2:, 0]).all() and statistics.missing[1, 0] == 0.25


def test_group_statistics_never_round_to_24_hours():
    statistics = compute_group_statistics(
        Variables.from_dataset(make_dataset([23, 1 - 1e-6])), np.zeros(2, int), 1
    )
    assert statistics.mean[0, 0] == statistics.median[0, 0] == 0


@pytest.mark.parametrize("seed", range(3))
def test_merged_moments_match_scipy_when_clusters_cover_the_day(seed):
    rng = np.random.default_rng(seed)
    groups, union_labels = rng.integers(0, 6, 300), np.array([0, 1, 1, 2, 2, 0, 0])
    hours = np.where(rng.random(300) < 0.1, np.nan, rng.normal(4 * groups, 2) % 24)
    moments = compute_moments(Variables.from_dataset(make_dataset(hours)), groups, 7, np.arange(2))
    merged_moments = moments.merge_groups(union_labels, 3)
    for union in range(3):
        values = hours[(union_labels[groups] == union) & ~np.isnan(hours)]
        assert merged_moments.mean[0, union] == pytest.approx(stats.circmean(values, high=24))
        assert merged_moments.std[0, union] == pytest.approx(stats.circstd(values, high=24))


def test_marker_score_equals_standardized_distance_on_unit_circle():
    labels = np.repeat([0, 1, 2], 40)
    hours = np.random.default_rng(0).normal(8 * labels, 1) % 24
    points = np.column_stack([np.cos(hours * np.pi / 12), np.sin(hours * np.pi / 12)])
    distances = [
        np.linalg.norm(points[labels == label].mean(axis=0) - points.mean(axis=0)) for label in range(3)
    ]
    scores = compute_scores(hours, labels)
    np.testing.assert_allclose(scores, distances / np.sqrt(points.var(axis=0).sum()))
    assert scores.min() > 0.9


@pytest.mark.parametrize("hours", [np.tile(np.arange(24.0), 4), np.full(96, 23.7)])
def test_marker_score_is_zero_for_evenly_spread_or_constant_times(hours):
    assert compute_scores(hours, np.repeat([0, 1], 48)).max() < 1e-6


@pytest.mark.parametrize(
    ("hours", "expected"), [([9, 17, np.nan], 13), ([22, 23, 3], 24.5), (range(24), 11.5)]
)
def test_find_arc_midpoint_cuts_circle_in_longest_interval(hours, expected):
    assert find_arc_midpoint(np.array(hours, float)) == expected


def test_describe_map_keeps_planes_and_histograms_continuous_across_midnight():
    labels = np.repeat([0, 1, 2], 3)
    hours = np.array([21.5, 22, 22.5, 23.5, 0, 0.5, 1.5, 2, 2.5])
    continuous_values = np.tile([10.0, 20, 30], 3)
    profile = build_profile(make_dataset(hours, continuous_values), labels)
    assert profile["variables"]["name"] == ["start", "amount"]
    np.testing.assert_allclose(decode_array(profile["maps"][0]["planes"]), [[22, 24, 26], [20, 20, 20]])
    edges = profile["distributions"]["edges"][0]
    assert (edges[0], edges[-1]) == (21.5, 26.5)
    assert decode_array(profile["partitions"][0]["histograms"])[:24].sum(axis=0).tolist() == [0, 3, 3, 3]
    for label, expected_difference in [(0, -2), (2, 2)]:
        ((variable, cluster_mean, overall_mean),) = profile["clusters"][label]["features"]
        assert (variable, cluster_mean - overall_mean) == (0, pytest.approx(expected_difference))
