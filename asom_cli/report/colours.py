"""Colour palettes for classes and clusters, shared by the HTML report and the figures."""

import colorsys
from collections import Counter, defaultdict

import numpy as np

from asom_cli.numeric.arrays import Labels
from asom_cli.som.lattice import Lattice

# The Okabe-Ito palette, then Paul Tol's: both are safe for the common colour vision deficiencies.
COLOURS = [
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00",
    "#f0e442", "#332288", "#999933", "#882255", "#aaddcc", "#663300",
]  # fmt: skip
CLUSTER_COLOURS = [COLOURS[index] for index in (3, 4, 5, 2, 7, 1, 9, 8, 0, 10, 11, 6)]
"""`COLOURS` permuted, because cluster 0 is unrelated to class 0. Low-contrast colours come last."""
NOISE_COLOUR = "#999999"
EMPTY_COLOUR = "#ececec"


def get_colour(index: int) -> str:
    """Return the palette colour for a class or series `index`; a negative index is noise."""
    return NOISE_COLOUR if index < 0 else COLOURS[index % len(COLOURS)]


def find_adjacent_clusters(lattice: Lattice, *neuron_labelings: Labels) -> list[list[int]]:
    """Return the sorted pairs of clusters that are adjacent in any labeling of shape (n_neurons,)."""
    pairs = np.sort(np.concatenate([np.asarray(labels)[lattice.edges] for labels in neuron_labelings]))
    is_boundary = (pairs[:, 0] >= 0) & (pairs[:, 0] < pairs[:, 1])
    return np.unique(pairs[is_boundary], axis=0).tolist()


def assign_cluster_colours(n_clusters: int, adjacent_pairs: list[list[int]]) -> list[str]:
    """Colour the cluster adjacency graph greedily, with the least used colour that no neighbour has."""
    lower_neighbours = defaultdict(list)
    for lower_index, higher_index in adjacent_pairs:
        lower_neighbours[higher_index].append(lower_index)
    use_counts = Counter(dict.fromkeys(CLUSTER_COLOURS, 0))
    colours: list[str] = []
    for cluster in range(n_clusters):
        neighbour_colours = {colours[neighbour] for neighbour in lower_neighbours[cluster]}
        candidates = [colour for colour in use_counts if colour not in neighbour_colours]
        colours.append(min(candidates or [_generate_colour(len(use_counts))], key=use_counts.__getitem__))
        use_counts[colours[-1]] += 1
    return colours


def _generate_colour(index: int) -> str:
    """Return a colour whose hue is `index` golden angles, so that hues never repeat."""
    channels = colorsys.hls_to_rgb(index * 0.381966 % 1, 0.6, 0.55)
    return "#" + bytes(round(255 * channel) for channel in channels).hex()
