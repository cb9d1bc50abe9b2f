"""Synthetic clustering problems in a few dimensions. Each function draws its parameters from `seed`.

All return (X, labels). Labels count from 0; -1 is background noise, which is not scored.
"""

import numpy as np
from scipy.spatial import KDTree

from tests.synthetic.geometry import (
    FULL_ANGLE,
    add_jitter,
    add_uniform_noise,
    convert_polar,
    draw_log_uniform_int,
    draw_rotation,
    pack_spheres,
    sample_disc,
    stack_clusters,
)


def make_blobs(seed=0):
    rng = np.random.default_rng(seed)
    centres = pack_spheres(rng, np.full(rng.integers(2, 8), rng.uniform(1.7, 3.2)), rng.integers(2, 4))
    n_samples = draw_log_uniform_int(rng, 30, 300)
    return stack_clusters([rng.normal(centre, 1, (n_samples, len(centre))) for centre in centres])


def make_many_blobs(seed=0):
    rng = np.random.default_rng(seed)
    centres, n_samples = (
        pack_spheres(rng, np.full(rng.integers(15, 51), rng.uniform(1.7, 2.5))),
        rng.integers(40, 150),
    )
    return stack_clusters([rng.normal(centre, 1, (n_samples, 2)) for centre in centres])


def make_heavy_tails(seed=0):
    rng = np.random.default_rng(seed)
    centres, n_samples = (
        pack_spheres(rng, np.full(rng.integers(4, 17), rng.uniform(2, 3.5))),
        draw_log_uniform_int(rng, 80, 330),
    )
    offsets = [
        rng.normal(size=(n_samples, 2)) / np.sqrt(rng.chisquare(5, (n_samples, 1)) / 5) for _ in centres
    ]
    return stack_clusters(
        [
            centre + offset * rng.uniform(0.5, 1.3, 2) @ draw_rotation(rng, 2)
            for centre, offset in zip(centres, offsets, strict=True)
        ]
    )


def make_unequal_sizes(seed=0):
    rng = np.random.default_rng(seed)
    centres = pack_spheres(rng, np.full(rng.integers(3, 9), rng.uniform(2.3, 4)))
    return stack_clusters(
        [rng.normal(centre, 1, (draw_log_uniform_int(rng, 15, 1000), 2)) for centre in centres]
    )


def make_unequal_densities(seed=0):
    rng = np.random.default_rng(seed)
    stds, n_samples = np.exp(rng.uniform(0, 2, rng.integers(2, 7))), draw_log_uniform_int(rng, 40, 300)
    centres = pack_spheres(rng, stds * rng.uniform(2, 3))
    return stack_clusters(
        [rng.normal(centre, std, (n_samples, 2)) for centre, std in zip(centres, stds, strict=True)]
    )


def make_ellipses(seed=0):
    rng = np.random.default_rng(seed)
    centres, n_samples = (
        pack_spheres(rng, np.full(rng.integers(2, 11), rng.uniform(1.2, 2.5))),
        draw_log_uniform_int(rng, 40, 250),
    )
    return stack_clusters(
        [
            centre + rng.normal(0, [1.3, rng.uniform(0.15, 0.7)], (n_samples, 2)) @ draw_rotation(rng, 2)
            for centre in centres
        ]
    )


def make_stripes(seed=0):
    rng = np.random.default_rng(seed)
    n_samples, length, spacing = draw_log_uniform_int(rng, 80, 1200), rng.uniform(20, 80), rng.uniform(4.5, 9)
    rows = [
        np.column_stack(
            [rng.uniform(0, length, n_samples), rng.normal(cluster_index * spacing, 1, n_samples)]
        )
        for cluster_index in range(rng.integers(2, 6))
    ]
    return stack_clusters([row @ [[0.8, 0.6], [-0.6, 0.8]] for row in rows])


def make_spokes(seed=0):
    """Return line segments that radiate from a common point."""
    rng = np.random.default_rng(seed)
    n_clusters, n_samples, start = rng.integers(3, 6), draw_log_uniform_int(rng, 80, 500), rng.uniform(0, 0.2)
    arms = [
        convert_polar(
            rng.uniform(start, 1, n_samples), FULL_ANGLE * (cluster_index + rng.uniform(0, 0.3)) / n_clusters
        )
        for cluster_index in range(n_clusters)
    ]
    return stack_clusters([add_jitter(rng, arm, rng.uniform(0.02, 0.07)) for arm in arms])


def make_rings(seed=0):
    rng = np.random.default_rng(seed)
    n_samples, std, first = (
        draw_log_uniform_int(rng, 250, 1500),
        rng.uniform(0.04, 0.15),
        rng.choice([0.2, 1]),
    )
    circles = [
        convert_polar(first + cluster_index, rng.uniform(0, FULL_ANGLE, n_samples))
        for cluster_index in range(rng.integers(2, 5))
    ]
    return stack_clusters([add_jitter(rng, circle, std) for circle in circles])


def make_noisy_rings(seed=0):
    rng = np.random.default_rng([seed, 1])
    return add_uniform_noise(rng, *make_rings(seed + 500), rng.uniform(0.03, 0.12))


def make_spirals(seed=0):
    rng = np.random.default_rng(seed)
    n_clusters, n_samples, turns = rng.integers(2, 4), draw_log_uniform_int(rng, 100, 900), rng.uniform(1, 2)
    positions = (
        np.linspace(0.2, turns + 0.2, n_samples)
        if n_samples < 300
        else rng.uniform(0.2, turns + 0.2, n_samples)
    )
    std = rng.uniform(0.01, 0.1) / n_clusters
    return stack_clusters(
        [
            add_jitter(
                rng, convert_polar(positions, FULL_ANGLE * (positions + cluster_index / n_clusters)), std
            )
            for cluster_index in range(n_clusters)
        ]
    )


def make_moons(seed=0):
    rng = np.random.default_rng(seed)
    n_samples, std = draw_log_uniform_int(rng, 100, 700), rng.uniform(0.04, 0.14)
    upper, lower = (
        convert_polar(1, rng.uniform(0, np.pi, cluster_size))
        for cluster_size in (n_samples, int(n_samples * rng.uniform(0.35, 1)))
    )
    return stack_clusters(
        [add_jitter(rng, upper, std), add_jitter(rng, [1, rng.uniform(0.1, 0.5)] - lower, std)]
    )


def make_waves(seed=0):
    rng = np.random.default_rng(seed)
    n_samples, height, std = (
        draw_log_uniform_int(rng, 100, 1500),
        rng.uniform(0.4, 1.2),
        rng.uniform(0.03, 0.11),
    )
    positions = rng.uniform(0, rng.uniform(4, 9), (rng.integers(2, 5), n_samples))
    return stack_clusters(
        [
            add_jitter(
                rng, np.column_stack([curve_positions, cluster_index + height * np.sin(curve_positions)]), std
            )
            for cluster_index, curve_positions in enumerate(positions)
        ]
    )


def make_bridges(seed=0):
    """Return uniform discs of unequal size, some connected by a line of noise samples."""
    rng = np.random.default_rng(seed)
    radii, density = rng.uniform(1, 3, rng.integers(3, 8)), rng.uniform(20, 70)
    centres = pack_spheres(rng, radii + 0.25)
    X, labels = stack_clusters(
        [
            disc_centre + sample_disc(rng, int(density * radius * radius), radius)
            for disc_centre, radius in zip(centres, radii, strict=True)
        ]
    )
    steps = np.linspace(0, 1, 25)[:, None]
    lines = np.vstack([steps * centres[0] + (1 - steps) * centre for centre in centres[1:3]])
    return np.vstack([X, add_jitter(rng, lines, 0.05)]), np.concatenate([labels, np.full(len(lines), -1)])


def _make_bands(rng, n_clusters, n_samples, thickness):
    """Return curved, uniformly filled bands that do not overlap."""
    paths = []
    while len(paths) < n_clusters:
        heading = rng.uniform(0, FULL_ANGLE) + np.cumsum(
            rng.normal(rng.normal(0, 0.07), 0.1, rng.integers(8, 60))
        )
        path = rng.uniform(0, 3.5 * np.sqrt(n_clusters), 2) + np.cumsum(convert_polar(0.15, heading), axis=0)
        if all(
            np.linalg.norm(path[:, None] - other_path, axis=2).min() > 2 * thickness + 0.35
            for other_path in paths
        ):
            paths.append(path)
    sizes = [n_samples * len(path) // sum(map(len, paths)) for path in paths]
    return stack_clusters(
        [
            rng.choice(path_points, cluster_size) + sample_disc(rng, cluster_size, thickness)
            for path_points, cluster_size in zip(paths, sizes, strict=True)
        ]
    )


def make_worms(seed=0):
    rng = np.random.default_rng(seed)
    n_clusters = rng.integers(3, 9)
    return _make_bands(
        rng, n_clusters, n_clusters * draw_log_uniform_int(rng, 100, 500), rng.uniform(0.1, 0.5)
    )


def make_noisy_worms(seed=0):
    rng = np.random.default_rng(seed)
    X, labels = _make_bands(
        rng, rng.integers(5, 10), draw_log_uniform_int(rng, 2000, 8000), rng.uniform(0.3, 0.7)
    )
    return add_uniform_noise(rng, X, labels, rng.uniform(0.05, 0.2))


def make_enclosed(seed=0):
    """Return blobs inside an open or closed ring."""
    rng = np.random.default_rng(seed)
    n_clusters, n_samples = rng.integers(2, 4), draw_log_uniform_int(rng, 90, 400)
    ring = add_jitter(
        rng,
        convert_polar(1, np.linspace(0, rng.uniform(0.7, 1) * FULL_ANGLE, n_samples)),
        rng.uniform(0.02, 0.06),
    )
    centres, std = (
        convert_polar(0.42, FULL_ANGLE * np.arange(n_clusters) / n_clusters),
        rng.uniform(0.08, 0.18),
    )
    return stack_clusters(
        [ring, *(rng.normal(centre, std, (int(n_samples * rng.uniform(0.4, 1)), 2)) for centre in centres)]
    )


def make_cupped(seed=0):
    """Return a disc that nearly touches the crescent below it."""
    rng = np.random.default_rng(seed)
    n_samples, inner_radius = draw_log_uniform_int(rng, 90, 400), rng.uniform(1.1, 1.35)
    cup = convert_polar(
        rng.uniform(inner_radius, inner_radius + 1, 2 * n_samples),
        -np.pi / 2 + rng.uniform(-1.3, 1.3, 2 * n_samples),
    )
    return stack_clusters([add_jitter(rng, sample_disc(rng, n_samples), 0.07), add_jitter(rng, cup, 0.07)])


def make_outliers(seed=0):
    rng = np.random.default_rng([seed, 2])
    X, labels = (make_blobs, make_moons, make_ellipses)[seed % 3](seed + 600)
    outliers = rng.normal(X.mean(axis=0), 3 * X.std(axis=0), (len(X) // 30, X.shape[1]))
    return np.vstack([X, outliers]), np.concatenate([labels, np.full(len(outliers), -1)])


def make_shells(seed=0):
    rng = np.random.default_rng(seed)
    n_features, n_samples = rng.integers(3, 5), draw_log_uniform_int(rng, 400, 1200)
    directions = rng.normal(size=(rng.integers(2, 4), n_samples, n_features))
    directions /= np.linalg.norm(directions, axis=2, keepdims=True)
    return stack_clusters(
        [
            add_jitter(rng, (0.3 + cluster_index) * shell, 0.1)
            for cluster_index, shell in enumerate(directions)
        ]
    )


def make_helices(seed=0):
    rng = np.random.default_rng(seed)
    n_clusters, std = rng.integers(2, 4), rng.uniform(0.05, 0.17)
    positions = rng.uniform(0, 2 * FULL_ANGLE, (n_clusters, draw_log_uniform_int(rng, 300, 1000)))
    return stack_clusters(
        [
            add_jitter(
                rng,
                np.column_stack(
                    [
                        convert_polar(1, curve_positions + FULL_ANGLE * cluster_index / n_clusters),
                        curve_positions / 2,
                    ]
                ),
                std,
            )
            for cluster_index, curve_positions in enumerate(positions)
        ]
    )


def make_tiles(seed=0):
    """Return uniformly filled, narrowly separated rectangles of unequal size and density."""
    rng = np.random.default_rng(seed)
    xs, ys = (np.cumsum(rng.uniform(1, 3, rng.integers(3, high))) for high in (5, 4))
    corners = [
        ((xs[x_index], ys[y_index]), (xs[x_index + 1], ys[y_index + 1]))
        for x_index in range(len(xs) - 1)
        for y_index in range(len(ys) - 1)
    ]
    spacing = rng.uniform(0.15, 0.4)
    return stack_clusters(
        [
            rng.uniform(np.add(low, spacing), high, (draw_log_uniform_int(rng, 100, 500), 2))
            for low, high in corners
        ]
    )


def make_grid_of_blobs(seed=0):
    rng = np.random.default_rng(seed)
    side_length, n_samples, step = rng.integers(3, 8), draw_log_uniform_int(rng, 20, 100), rng.uniform(3.8, 6)
    return stack_clusters(
        [
            rng.normal(step * np.array(cell), 1, (n_samples, 2))
            for cell in np.ndindex(side_length, side_length)
        ]
    )


def make_noisy_blobs(seed=0):
    rng = np.random.default_rng([seed, 3])
    return add_uniform_noise(rng, *make_unequal_sizes(seed + 700), rng.uniform(0.1, 0.3))


def make_crossing_lines(seed=0):
    rng = np.random.default_rng(seed)
    n_clusters, n_samples = rng.integers(2, 5), draw_log_uniform_int(rng, 80, 400)
    lines = [
        rng.normal(0, 0.3, 2)
        + convert_polar(rng.uniform(-1, 1, n_samples), np.pi * cluster_index / n_clusters)
        for cluster_index in range(n_clusters)
    ]
    return stack_clusters([add_jitter(rng, line, 0.03) for line in lines])


def make_few_objects(seed=0):
    rng = np.random.default_rng(seed)
    stds = rng.uniform(0.5, 1.5, rng.integers(3, 6))
    clouds = [
        rng.normal(0, [cluster_std, cluster_std * rng.uniform(0.4, 1)], (rng.integers(20, 60), 2))
        for cluster_std in stds
    ]
    centres = pack_spheres(rng, stds * rng.uniform(1.6, 2.6))
    return stack_clusters(
        [centre + cloud @ draw_rotation(rng, 2) for centre, cloud in zip(centres, clouds, strict=True)]
    )


def make_halo(seed=0):
    """Return a dense Gaussian inside or at the edge of a sparse one."""
    rng = np.random.default_rng(seed)
    n_samples = draw_log_uniform_int(rng, 80, 400)
    return stack_clusters(
        [
            rng.normal(0, 1, (n_samples, 2)),
            rng.normal([rng.uniform(0, 2.5), 0], rng.uniform(0.08, 0.25), (n_samples, 2)),
        ]
    )


def make_patchy_curves(seed=0):
    """Return interlocking arcs of non-uniform density."""
    rng = np.random.default_rng(seed)
    n_samples, std, clusters = draw_log_uniform_int(rng, 100, 700), rng.uniform(0.03, 0.13), []
    for side in (1, -1):
        positions = rng.choice(np.linspace(-1, 1, 6), n_samples, p=rng.dirichlet(np.full(6, 4))) + rng.normal(
            0, 0.13, n_samples
        )
        clusters.append(
            side * add_jitter(rng, np.column_stack([positions + 0.55, 0.75 - 0.8 * positions**2]), std)
        )
    return stack_clusters(clusters)


def make_stippled(seed=0):
    """Return shapes that are subsampled to an approximately uniform spacing."""
    X, labels = (make_cupped, make_bridges, make_enclosed, make_spirals)[seed % 4](seed + 900)
    tree = KDTree(X)
    keep_mask = np.ones(len(X), bool)
    for first_index, second_index in sorted(tree.query_pairs(np.median(tree.query(X, 3)[0][:, 2]))):
        keep_mask[second_index] &= not keep_mask[first_index]
    return X[keep_mask], labels[keep_mask]


def make_assorted(seed=0):
    """Return two problems side by side, at different scales."""
    rng = np.random.default_rng([seed, 6])
    (left, first), (right, second) = (
        family(seed + 1000)
        for family in rng.choice(
            [make_moons, make_rings, make_ellipses, make_unequal_densities, make_waves], 2, replace=False
        )
    )
    left, right = left / left.std(axis=0).max(), right / right.std(axis=0).max() * rng.uniform(0.3, 1)
    right += [left[:, 0].max() - right[:, 0].min() + 0.3, 0]
    return np.vstack([left, right]), np.concatenate([first, second + first.max() + 1])


def make_grouped_blobs(seed=0):
    """Return well-separated blobs in a two-level hierarchy."""
    rng = np.random.default_rng(seed)
    groups = [
        pack_spheres(rng, np.full(rng.integers(1, 6), rng.uniform(2.5, 3.5)))
        for _ in range(rng.integers(2, 5))
    ]
    group_centres = pack_spheres(rng, np.full(len(groups), rng.uniform(12, 25)))
    sizes = [draw_log_uniform_int(rng, 40, 400) for _ in groups]
    return stack_clusters(
        [
            rng.normal(group_centre + centre, 1, (n_samples, 2))
            for group_centre, group, n_samples in zip(group_centres, groups, sizes, strict=True)
            for centre in group
        ]
    )
