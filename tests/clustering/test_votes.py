import numpy as np
import pytest
from sklearn.datasets import make_circles
from sklearn.metrics import adjusted_rand_score

from asom_cli import CoordinateVotes, InputError
from tests.clustering.helpers import find_components, freeze_groups, get_partition, make_blob_samples

SETTINGS = [(0.005, 1), (0.1, 2), (0.3, 3), (0.9, 4), (50, 4)]


@pytest.mark.parametrize(("d", "p"), SETTINGS)
@pytest.mark.parametrize("seed", range(2))
def test_votes_pairwise_form_matches_brute_force_count(d, p, seed):
    X = make_blob_samples(seed, 70, 4)
    expected = find_components(range(70), lambda i, j: np.sum(abs(X[i] - X[j]) <= d) >= p)
    assert get_partition(CoordinateVotes(width=d, votes=p, min_share=0).fit(X).labels_) == freeze_groups(
        expected
    )


@pytest.mark.parametrize(("d", "p"), SETTINGS)
@pytest.mark.parametrize("intervals", [None, 60])
def test_votes_linear_form_matches_explicit_windows(d, p, intervals):
    X, window_masks = make_blob_samples(0, 70, 4), []
    for column in X.T:
        start_range = np.ptp(column) - d
        T = intervals or max(int(np.ceil(2 * start_range / d)), 1)
        window_starts = column.min() + np.arange(T + 1) * start_range / T
        window_masks.append(
            (window_starts - 1e-12 <= column[:, None]) & (column[:, None] <= window_starts + d + 1e-12)
        )
    votes = sum((1.0 * mask @ mask.T) > 0 for mask in window_masks)
    voting_indices = np.flatnonzero(votes.diagonal() >= p)
    model = CoordinateVotes(width=d, votes=p, min_share=0, form="linear", intervals=intervals).fit(X)
    expected = find_components(
        range(len(voting_indices)), lambda i, j: votes[voting_indices[i], voting_indices[j]] >= p
    )
    assert get_partition(model.labels_[voting_indices]) == freeze_groups(expected)


@pytest.mark.parametrize("form", ["pairwise", "linear"])
def test_votes_does_not_count_outliers_as_clusters(form):
    X, true_labels = make_circles(600, noise=0.04, factor=0.5, random_state=0)
    model = CoordinateVotes(2, form=form).fit(np.vstack([X, [[30, 30]], [[-900, 40]]]))
    assert adjusted_rand_score(true_labels, model.labels_[:600]) == 1


def test_votes_search_lowers_p_for_uninformative_feature():
    rng, true_labels = np.random.default_rng(0), np.arange(200) % 2
    X = np.column_stack([rng.normal(5 * true_labels[:, None], 0.3, (200, 5)), rng.uniform(0, 5000, 200)])
    model = CoordinateVotes(2).fit(X)
    assert model.votes_ < 6
    assert adjusted_rand_score(true_labels, model.labels_) == 1


def test_votes_linear_form_rejects_many_features():
    with pytest.raises(InputError, match="Set form to 'pairwise'"):
        CoordinateVotes(2, form="linear").fit(make_blob_samples(0, 200, 40))
