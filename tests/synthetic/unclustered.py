"""Synthetic data without clusters. Each function takes `rng`, `n_samples` and `n_features`."""

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer


def make_gaussian(rng, n_samples, n_features):
    return rng.normal(size=(n_samples, n_features))


def make_uniform(rng, n_samples, n_features):
    return rng.uniform(size=(n_samples, n_features))


def make_skewed(rng, n_samples, n_features):
    return (
        rng.lognormal(size=(n_samples, n_features))
        if rng.random() < 0.5
        else rng.exponential(size=(n_samples, n_features))
    )


def make_correlated(rng, n_samples, n_features):
    return make_gaussian(rng, n_samples, n_features) @ (
        rng.normal(size=(n_features, n_features)) * 0.7 ** np.arange(n_features)[:, None]
    )


def make_skewed_and_correlated(rng, n_samples, n_features):
    return np.exp(0.8 * rng.normal(size=(n_samples, 1)) + 0.5 * make_gaussian(rng, n_samples, n_features))


def make_heavy_tailed(rng, n_samples, n_features):
    return rng.standard_t(2, size=(n_samples, n_features))


def make_ratings(rng, n_samples, n_features):
    """Return ratings from 1 to 5 that depend on one latent factor."""
    return np.rint(
        3 + 0.8 * rng.normal(size=(n_samples, 1)) + 0.8 * make_gaussian(rng, n_samples, n_features)
    ).clip(1, 5)


def make_categories(rng, n_samples, n_features):
    """Return independent, one-hot encoded categorical features with two to four levels."""
    return np.hstack(
        [
            np.eye(n_levels)[rng.integers(n_levels, size=n_samples)]
            for n_levels in rng.integers(2, 5, size=max(n_features // 3, 2))
        ]
    )


def make_mixed(rng, n_samples, n_features):
    """Return mean-imputed continuous features, a zero-inflated one and a binary one, with duplicate rows."""
    X = make_gaussian(rng, n_samples, n_features) * (rng.random((n_samples, n_features)) > 0.1)
    X[:, 0] = np.log1p(rng.lognormal(3, size=n_samples)) * (rng.random(n_samples) < 0.6)
    X = np.column_stack([X, rng.random(n_samples) < 0.5])
    X[: n_samples // 10] = X[-1]
    return X


def make_words(rng, n_samples, n_features):
    """Return the tf-idf of documents from one word distribution, with about 2 × `n_features` words each."""
    probabilities = 1 / np.arange(10, 2010)
    counts = sparse.csr_array(
        rng.poisson(
            2 * n_features * probabilities / probabilities.sum(), size=(n_samples, len(probabilities))
        )
    )
    return TfidfTransformer(sublinear_tf=True).fit_transform(counts)


def make_words_and_columns(rng, n_samples, n_features):
    """Return tf-idf features beside an ordinal, a continuous and a binary feature."""
    columns = np.column_stack(
        [rng.integers(-2, 3, n_samples) / 2, rng.normal(size=n_samples), rng.random(n_samples) < 0.3]
    )
    return sparse.hstack([sparse.csr_array(columns), make_words(rng, n_samples, n_features)], format="csr")


GENERATORS = (
    make_words,
    make_words_and_columns,
    make_gaussian,
    make_uniform,
    make_skewed,
    make_correlated,
    make_skewed_and_correlated,
    make_heavy_tailed,
    make_ratings,
    make_categories,
    make_mixed,
)
