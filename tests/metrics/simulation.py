"""Cross-validation of methods that are equally good by construction, on synthetic data."""

import numpy as np


def simulate_equal_methods(rng, n_samples, n_methods, n_repeats, n_folds=10):
    """Return the accuracy by method and fold. Each method has an independent, equally noisy feature of 2 classes.

    A method assigns a held-out sample to the class with the nearer training mean, so the folds have
    overlapping training sets, as in a study.
    """
    classes = np.arange(n_samples) % 2
    X = classes + rng.normal(size=(n_methods, n_samples))
    permutations = [rng.permutation(n_samples) for _ in range(n_repeats)]
    positions = np.array(
        [order[np.argsort(classes[order], kind="stable")] for order in permutations]
    ).argsort(axis=1)
    held_out = (positions[:, None] % n_folds == np.arange(n_folds)[:, None]).reshape(-1, n_samples)
    training = [~held_out & (classes == group) for group in (0, 1)]
    first, second = (np.abs(X[:, None] - (X @ mask.T / mask.sum(axis=1))[..., None]) for mask in training)
    accuracy = (((second < first) == classes) & held_out).sum(axis=2) / held_out.sum(axis=1)
    return {str(method): scores for method, scores in enumerate(accuracy)}
