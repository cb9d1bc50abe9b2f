"""Synthetic data under conditions that break clusterers: background noise, outliers and unequal clusters.

Every generator returns `(X, labels)`, with the label -1 for noise and outliers.
"""

from functools import partial

import numpy as np
from sklearn.datasets import load_iris, load_wine, make_blobs


def make_four_gaussians(
    seed, *, noise=0.0, outliers=0.0, tail_df=None, size_ratio=1, sd_ratio=1, distance=6, zipf=False
):
    """Return 800 samples of four equidistant clusters in 5 dimensions; `noise` and `outliers` are fractions of all."""
    rng = np.random.default_rng(seed)
    sizes = np.geomspace(size_ratio, 1, 4)
    labels = np.repeat(np.arange(4), np.rint(800 * sizes / sizes.sum()).astype(int))
    shape = len(labels), 5
    offsets = rng.normal(size=shape) if tail_df is None else rng.standard_t(tail_df, shape)
    deviations = np.geomspace(sd_ratio**-0.5, sd_ratio**0.5, 4)
    X = distance / np.sqrt(2) * np.eye(4, 5)[labels] + offsets * deviations[labels, None]
    if zipf:
        probabilities = 1 / (1 + rng.permutation(len(X)))
        indices = rng.choice(len(X), len(X), p=probabilities / probabilities.sum())
        X, labels = X[indices], labels[indices]
    n_noise, n_outliers = (round(len(X) * fraction / (1 - fraction)) for fraction in (noise, outliers))
    X = np.vstack([X, rng.uniform(-12, 12, (n_noise, 5)), rng.normal(0, 30, (n_outliers, 5))])
    return X, np.pad(labels, (0, len(X) - len(labels)), constant_values=-1)


CONDITIONS = {
    name: partial(make_four_gaussians, **parameters)
    for name, parameters in {
        "balanced": {},
        "10% noise": {"noise": 0.1},
        "30% noise": {"noise": 0.3},
        "50% noise": {"noise": 0.5},
        "5% outliers": {"outliers": 0.05},
        "Student tails": {"tail_df": 2},
        "sizes 5:1": {"size_ratio": 5},
        "sizes 30:1": {"size_ratio": 30},
        "deviations 3:1": {"sd_ratio": 3},
        "Zipf duplicates": {"zipf": True},
        "sizes 10:1, 3.5 apart": {"size_ratio": 10, "distance": 3.5},
        "30% noise, sizes 5:1": {"noise": 0.3, "size_ratio": 5},
    }.items()
}


def make_contaminated(seed, name, fraction):
    """Return a table with `fraction` × n_samples extra rows, uniform in twice the range of each feature."""
    if name == "unequal blobs":
        X, labels = make_blobs(
            [400, 150, 50], centers=8 * np.eye(3, 4), cluster_std=[1.5, 1, 0.7], random_state=seed
        )
    else:
        X, labels = {"wine": load_wine, "iris": load_iris}[name](return_X_y=True)
    margin, n_noise = np.ptp(X, axis=0) / 2, round(fraction * len(X))
    noise = np.random.default_rng(seed).uniform(
        X.min(axis=0) - margin, X.max(axis=0) + margin, (n_noise, X.shape[1])
    )
    return np.vstack([X, noise]), np.pad(labels, (0, n_noise), constant_values=-1)


CONTAMINATED = {
    f"{name}, {fraction:.0%} noise": partial(make_contaminated, name=name, fraction=fraction)
    for name in ("wine", "iris", "unequal blobs")
    for fraction in (0.05, 0.1, 0.2, 0.4)
}
