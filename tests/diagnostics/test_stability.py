"""The effects of the subsample refits, observed through the public API."""

import re

import numpy as np
import pandas as pd
import pytest

import asom_cli


def fit_array(X, method, n_clusters):
    return asom_cli.fit(
        pd.DataFrame(X).add_prefix("x"), method=method, clusters=n_clusters, map="3x3", jobs=1
    )


@pytest.fixture(scope="module")
def gaussian_summary():
    """The summary of 8 k-means clusters in a single Gaussian, where every partition is arbitrary."""
    return fit_array(np.random.default_rng(0).normal(size=(200, 10)), "kmeans", 8).summary


def test_arbitrary_partition_is_reported_as_unstable(gaussian_summary):
    (sentence,) = (sentence for sentence in gaussian_summary["trust"] if "stable" in sentence.lower())
    assert sentence.startswith("Unstable")
    assert f"{gaussian_summary['stability']:.2f}" in sentence


def test_warning_lists_the_clusters_that_refits_do_not_recover(gaussian_summary):
    expected = np.flatnonzero(np.array(gaussian_summary["cluster_stability"]) < 0.5).tolist()
    (sentence,) = (
        sentence for sentence in gaussian_summary["trust"] if sentence.startswith("Do not rely on")
    )
    listed = re.findall(r"\d+", re.search(r"clusters? ([\d, ]+)", sentence)[1])
    # A long list is truncated.
    assert list(map(int, listed)) == expected[:6]


def test_refits_of_deterministic_method_differ_because_of_subsampling():
    """Ward's method ignores the seed, so refits on all rows would have a stability of exactly 1."""
    X = np.random.default_rng(0).uniform(size=(150, 3))
    assert 0.2 < fit_array(X, "ahierarchical", 6).summary["stability"] < 0.9


def test_confidence_is_low_for_isolated_blob_that_refits_assign_to_other_clusters():
    """With 8 equidistant blobs, no row is near a boundary, but which blobs share one of 4 clusters is arbitrary."""
    blob_labels = np.repeat(np.arange(8), 25)
    X = np.eye(8)[blob_labels] + np.random.default_rng(0).normal(0, 0.02, (200, 8))

    def compute_min_blob_confidence(n_clusters):
        confidence = fit_array(X, "kmeans", n_clusters).labels["confidence"]
        return confidence.groupby(blob_labels).median().min()

    assert compute_min_blob_confidence(8) > 0.9
    assert compute_min_blob_confidence(4) < 0.7
