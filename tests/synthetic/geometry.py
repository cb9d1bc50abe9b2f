"""Geometric primitives for synthetic clustering problems."""

import numpy as np

FULL_ANGLE = 2 * np.pi


def stack_clusters(clusters):
    """Return (X, labels) from one array of samples per cluster."""
    return np.vstack(clusters), np.repeat(np.arange(len(clusters)), [len(cluster) for cluster in clusters])


def draw_log_uniform_int(rng, low, high):
    return int(np.exp(rng.uniform(np.log(low), np.log(high + 1))))


def convert_polar(radius, angle):
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def sample_disc(rng, n_samples, radius=1.0):
    return convert_polar(radius * np.sqrt(rng.random(n_samples)), rng.uniform(0, FULL_ANGLE, n_samples))


def add_jitter(rng, points, std):
    return points + rng.normal(0, std, points.shape)


def draw_rotation(rng, n_features):
    return np.linalg.qr(rng.normal(size=(n_features, n_features)))[0]


def pack_spheres(rng, radii, n_features=2):
    """Return random centres of tightly packed, non-overlapping spheres with the given `radii`."""
    centres, proposal_std = np.zeros((1, n_features)), 0.3 * radii.min()
    while len(centres) < len(radii):
        candidate, n_placed = rng.normal(0, proposal_std, n_features), len(centres)
        if (np.linalg.norm(centres - candidate, axis=1) > radii[:n_placed] + radii[n_placed]).all():
            centres = np.vstack([centres, candidate])
        proposal_std *= 1.003
    return centres


def add_uniform_noise(rng, X, labels, fraction):
    noise = rng.uniform(X.min(axis=0), X.max(axis=0), (int(fraction * len(X)), X.shape[1]))
    return np.vstack([X, noise]), np.concatenate([labels, np.full(len(noise), -1)])
