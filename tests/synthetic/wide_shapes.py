"""Synthetic high-dimensional clustering problems, with the interface of those in `shapes`."""

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import scale

from tests.synthetic.geometry import (
    FULL_ANGLE,
    add_jitter,
    draw_log_uniform_int,
    draw_rotation,
    pack_spheres,
    stack_clusters,
)
from tests.synthetic.shapes import make_rings


def make_wide_blobs(seed=0):
    rng = np.random.default_rng(seed)
    n_features, n_clusters = draw_log_uniform_int(rng, 8, 500), rng.integers(2, 13)
    centres = rng.normal(
        0, rng.uniform(3.2, 5) * n_features**0.1 / np.sqrt(2 * n_features), (n_clusters, n_features)
    )
    return stack_clusters(
        [
            rng.normal(centre, rng.uniform(0.8, 1.2), (draw_log_uniform_int(rng, 50, 250), n_features))
            for centre in centres
        ]
    )


def make_tables(seed=0):
    """Return correlated, skewed, z-scored features, some of them uninformative."""
    rng = np.random.default_rng(seed)
    n_features, n_clusters, n_factors = (
        draw_log_uniform_int(rng, 4, 30),
        rng.integers(2, 7),
        rng.integers(2, 6),
    )
    centres = pack_spheres(rng, np.full(n_clusters, rng.uniform(1.6, 2.8)), n_factors)
    latent, labels = stack_clusters(
        [
            rng.normal(
                centre, rng.uniform(0.5, 1.4, n_factors), (draw_log_uniform_int(rng, 40, 250), n_factors)
            )
            for centre in centres
        ]
    )
    X = scale(latent @ rng.normal(size=(n_factors, n_features))) * (rng.random(n_features) > 0.15)
    X = add_jitter(rng, X, rng.uniform(0.15, 0.5))
    return scale(np.where(rng.random(n_features) < 0.4, np.exp(0.7 * X), X)), labels


def make_sheets(seed=0):
    """Return curved 3-D manifolds embedded in many dimensions."""
    rng = np.random.default_rng(seed)
    n_features, n_samples, clusters = (
        draw_log_uniform_int(rng, 10, 100),
        draw_log_uniform_int(rng, 80, 250),
        [],
    )
    separation = rng.uniform(0.15, 0.5)
    for _ in range(rng.integers(3, 11)):
        latent = rng.normal(size=(n_samples, 3)) * rng.uniform(0.3, 1, 3)
        X_curved = np.sin(latent @ rng.normal(size=(3, 8)) + rng.uniform(0, FULL_ANGLE, 8))
        clusters.append(
            rng.normal(0, separation, n_features) + X_curved @ rng.normal(0, 0.35, (8, n_features))
        )
    X, labels = stack_clusters(clusters)
    return add_jitter(rng, X, rng.uniform(0.2, 0.5)), labels


def make_topics(seed=0):
    """Return sparse tf-idf rows. Each class has its own word distribution, with four subtopics."""
    rng = np.random.default_rng(seed)
    n_words, clusters = 3000, []
    base_frequencies, strength = 1 / np.arange(10, n_words + 10), rng.uniform(0.5, 0.9)
    for _ in range(rng.integers(3, 9)):
        subtopics = base_frequencies * np.exp(
            rng.normal(0, strength, n_words) + rng.normal(0, 0.7, (4, n_words))
        )
        word_weights = rng.dirichlet(np.full(4, 0.3), draw_log_uniform_int(rng, 60, 600)) @ subtopics
        lengths = 10 + rng.lognormal(rng.uniform(3.8, 5), 0.6, len(word_weights)).astype(int)
        clusters.append(rng.multinomial(lengths, word_weights / word_weights.sum(axis=1, keepdims=True)))
    counts, labels = stack_clusters(clusters)
    return TfidfTransformer().fit_transform(sparse.csr_matrix(counts)), labels


def make_wide_rings(seed=0):
    """Return rings rotated into many dimensions, with low noise in each."""
    rng = np.random.default_rng([seed, 4])
    X, labels = make_rings(seed + 800)
    return add_jitter(rng, X @ draw_rotation(rng, draw_log_uniform_int(rng, 5, 100))[:2], 0.03), labels


def make_answers(seed=0):
    """Return binary features with class-specific probabilities."""
    rng = np.random.default_rng(seed)
    probabilities = rng.beta(0.6, 0.6, (rng.integers(2, 7), draw_log_uniform_int(rng, 12, 40)))
    return stack_clusters(
        [1.0 * (rng.random((draw_log_uniform_int(rng, 60, 300), len(row))) < row) for row in probabilities]
    )


def make_many_wide_blobs(seed=0):
    rng = np.random.default_rng(seed)
    n_features, n_samples = draw_log_uniform_int(rng, 5, 50), rng.integers(40, 100)
    centres = rng.normal(0, rng.uniform(6, 10) / np.sqrt(2 * n_features), (rng.integers(12, 51), n_features))
    return stack_clusters([rng.normal(centre, 1, (n_samples, n_features)) for centre in centres])
