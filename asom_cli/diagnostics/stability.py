"""Subsample refits of any method, and the replay of the user's merges and splits on them."""

import numpy as np
from sklearn.base import clone

from asom_cli.clustering.auto.estimator import MAX_SAMPLES
from asom_cli.errors import InputError
from asom_cli.methods.map_clustering import MapClustering
from asom_cli.methods.registry import parse_method
from asom_cli.numeric.arrays import Data, Labels, sample_row_indices
from asom_cli.numeric.contingency import compute_contingency_table
from asom_cli.numeric.processes import is_fork_safe, open_process_pool
from asom_cli.numeric.resampling import MIN_ROWS_PER_CLUSTER, N_REFITS, Refits, draw_subsample
from asom_cli.numeric.threads import resolve_thread_count
from asom_cli.numeric.validation import draw_seed
from asom_cli.som.estimator import SOM


def run_refits(
    estimator: MapClustering, n_clusters: int | None, X: Data, labels: Labels, rng: np.random.Generator
) -> Refits:
    """Fit clones of `estimator` on subsamples of `X`, each with a new seed, and label rows of every cluster."""
    n_rows, template = X.shape[0], clone(estimator).set_params(n_clusters=n_clusters, n_jobs=1)
    if parse_method(estimator.method).is_map_based:
        # The default shape depends on the number of rows.
        template.som = (template.som or SOM()).set_params(shape=estimator.som_.shape_)
    else:
        # This map would only be displayed.
        template.som = SOM((2, 2), epochs=1)
    if estimator.tau_ is not None:
        template.tau = estimator.tau_
    n_refits = N_REFITS // 2 if n_clusters is None and estimator.clusterer_.is_slow_without_k else N_REFITS
    row_indices = _select_compared_rows(labels, rng)
    draws = [(draw_seed(rng), draw_subsample(n_rows, n_clusters, rng)) for _ in range(n_refits)]
    subsample_size = len(draws[0][1])
    # Scaled up, so that a parameter such as a grid cell's minimum weight keeps its meaning.
    weights = np.full(subsample_size, n_rows / subsample_size)

    def refit_subsample(index: int) -> tuple[int, Labels]:
        seed, indices = draws[index]
        try:
            coefficients = estimator.recover_supplied_coefficients(indices)
            template.set_params(random_state=seed).fit(
                X[indices], sample_weight=weights, coefficients=coefficients
            )
        except InputError:
            # A method that rejects a subsample has recovered no cluster.
            return index, np.full(len(row_indices), -1)
        return index, template.predict(X[row_indices])

    # Processes, because these small fits spend their time in Python.
    n_workers = min(resolve_thread_count(estimator.n_jobs), n_refits) if is_fork_safe() else 1
    with open_process_pool(refit_subsample, n_workers) as run_tasks:
        results = dict(run_tasks(range(n_refits)))
    return Refits(
        n_clusters, row_indices, np.array([results[index] for index in range(n_refits)]), subsample_size
    )


def _select_compared_rows(labels: Labels, rng: np.random.Generator) -> Labels:
    """Return a random sample, plus some rows of each cluster that it almost misses."""
    indices = sample_row_indices(len(labels), MAX_SAMPLES, rng)
    sizes = np.bincount(labels[indices] + 1, minlength=labels.max() + 2)
    rare_clusters = np.flatnonzero(sizes < MIN_ROWS_PER_CLUSTER) - 1
    extra_indices = (np.flatnonzero(labels == cluster)[:MIN_ROWS_PER_CLUSTER] for cluster in rare_clusters)
    return np.unique(np.concatenate([indices, *extra_indices]))


def replay_edits(
    refit_labels: Labels, unedited_labels: Labels, labels: Labels, X: Data, rng: np.random.Generator
) -> Labels:
    """Return `refit_labels` after the splits and merges that turned `unedited_labels` into `labels`."""
    refit_labels = refit_labels.copy()
    overlaps = compute_contingency_table(unedited_labels, labels)[:-1, :-1] > 0
    sources = match_majority_labels(refit_labels, unedited_labels)
    for cluster in np.flatnonzero(overlaps.sum(axis=1) > 1):
        indices, n_parts = np.flatnonzero(sources == cluster), int(overlaps[cluster].sum())
        if len(indices) > n_parts:
            splitter = MapClustering(n_parts, som=SOM((2, 2), epochs=1), random_state=draw_seed(rng))
            splitter.fit(X[indices[draw_subsample(len(indices), n_parts, rng)]])
            refit_labels[indices] = refit_labels.max() + 1 + splitter.predict(X[indices])
    targets = match_majority_labels(refit_labels, labels)
    is_merged = np.isin(targets, np.flatnonzero(overlaps.sum(axis=0) > 1))
    return np.where(is_merged, refit_labels.max() + 1 + targets, refit_labels)


def match_majority_labels(refit_labels: Labels, labels: Labels) -> Labels:
    """Return, for each sample, the most frequent of `labels` in its refit cluster; -1 for refit noise."""
    # Move the noise column to the front, so that a tie goes to the lowest label, including -1.
    majority = np.roll(compute_contingency_table(refit_labels, labels), 1, axis=1).argmax(axis=1) - 1
    return np.where(refit_labels < 0, -1, majority[refit_labels])
