"""Primitives for drawing a map on matplotlib axes, shared by the public plots and the report's figures."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import Colormap, Normalize, PowerNorm
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from asom_cli.numeric.arrays import Labels, Vector
from asom_cli.profiles.scales import compute_robust_range
from asom_cli.report.colours import (
    EMPTY_COLOUR,
    NOISE_COLOUR,
    assign_cluster_colours,
    find_adjacent_clusters,
    get_colour,
)
from asom_cli.report.geometry import compute_cell_vertices, find_cluster_borders, find_label_positions
from asom_cli.report.tables.markup import replace_unprintable
from asom_cli.som.lattice import Lattice

FOREGROUND_COLOUR = "#1b1f24"
MARKERS = "o^sDvP*Xph<"
MAX_LEGEND_ENTRIES = 16
MAX_LABELLED_CLUSTERS = 60
UMATRIX_LABEL = "Mean distance to adjacent neurons"

type NeuronClassCounts = list[list[list[int]]]
"""For each neuron, [class index, sample count] pairs by descending count."""


def format_label(text: str, max_length: int = 28) -> str:
    """Return `text` as one line of at most `max_length` characters, with mathtext escaped."""
    text = replace_unprintable(text)
    if len(text) > max_length:
        # Truncate the middle, because long names often differ only in their suffix.
        text = f"{text[: max_length // 2 - 1]}…{text[-(max_length // 2) :]}"
    return text.replace("$", r"\$")


def wrap_label(text: str, line_length: int) -> str:
    """Return `text` as at most three lines of `line_length` characters, with mathtext escaped."""
    lines = textwrap.wrap(text, line_length, max_lines=3, placeholder="…")
    return "\n".join(format_label(line, line_length) for line in lines)


def get_marker(index: int) -> str:
    return MARKERS[index % len(MARKERS)]


def create_tick_locator(*, integer: bool = False) -> MaxNLocator:
    return MaxNLocator(6, steps=[1, 2, 5, 10], integer=integer, min_n_ticks=1)


def draw_cells(ax: Axes, lattice: Lattice, **style: Any) -> PolyCollection:
    """Draw one regular hexagon or square per neuron, with neuron 0 at the top left."""
    vertices = lattice.positions[:, None] + compute_cell_vertices(lattice)
    line_width = min(0.6, 8 / lattice.extent.max())
    cells = PolyCollection(list(vertices), edgecolors="white", linewidths=line_width, **style)
    ax.add_collection(cells, autolim=False)
    (left, top), (right, bottom) = vertices.min(axis=(0, 1)) - 0.1, vertices.max(axis=(0, 1)) + 0.1
    ax.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
    ax.set_axis_off()
    return cells


def draw_values(
    ax: Axes,
    lattice: Lattice,
    values: ArrayLike,
    norm: Normalize | None = None,
    colormap: str | Colormap = "viridis",
) -> PolyCollection:
    """Colour the cells by `values`, one per neuron. NaN and None are grey."""
    colormap = colormaps.get_cmap(colormap).with_extremes(bad=EMPTY_COLOUR)
    values = np.asarray(values, float).ravel()
    return draw_cells(ax, lattice, array=values, cmap=colormap, norm=norm or create_robust_norm(values))


def create_robust_norm(values: ArrayLike) -> Normalize:
    """Return a colour normalization whose range excludes the outliers in `values`."""
    lower_bound, upper_bound = compute_robust_range(np.ravel(values))
    return Normalize(float(lower_bound), float(upper_bound))


def draw_hits(ax: Axes, lattice: Lattice, hit_counts: Vector, reference_counts: ArrayLike) -> PolyCollection:
    """Draw `hit_counts` on a square-root scale, because they are skewed. `reference_counts` sets its range."""
    max_count = int(compute_robust_range(np.ravel(reference_counts))[1])
    return draw_values(
        ax, lattice, np.where(hit_counts > 0, hit_counts, np.nan), PowerNorm(0.5, 0, max_count)
    )


def add_colorbar(axes: Sequence[Axes], cells: PolyCollection, label: str, *, is_count: bool = False) -> None:
    """Add one colorbar for `axes`, extended at each end where a value is outside the range of `cells`."""
    lower_bound, upper_bound = cells.get_clim()
    ticks: Any = create_tick_locator()
    if is_count:
        # Approximately evenly spaced on the square-root scale.
        ticks = sorted(
            {
                upper_bound,
                *(int(float(f"{upper_bound * fraction**2:.1g}")) for fraction in (0, 0.25, 0.5, 0.75)),
            }
        )
    values = np.ma.concatenate([ax.collections[0].get_array() for ax in axes])
    extend = ["neither", "min", "max", "both"][
        int(values.min() < lower_bound) + 2 * int(values.max() > upper_bound)
    ]
    axes[0].figure.colorbar(
        cells, ax=axes, label=label, ticks=ticks, extend=extend, shrink=0.8, aspect=28, pad=0.03
    )


def draw_clusters(ax: Axes, lattice: Lattice, neuron_labels: Labels, hit_counts: Vector) -> None:
    """Draw the clusters with their numbers and borders. Neurons with a hit count of 0 are translucent."""
    palette = [
        *assign_cluster_colours(neuron_labels.max() + 1, find_adjacent_clusters(lattice, neuron_labels)),
        NOISE_COLOUR,
    ]
    face_colours = [
        (palette[cluster], 1 if count else 0.35)
        for cluster, count in zip(neuron_labels, hit_counts, strict=True)
    ]
    draw_cells(ax, lattice, facecolors=face_colours)
    line_width = min(1.8, 40 / lattice.extent.max())
    segments = list(find_cluster_borders(lattice, neuron_labels))
    borders = LineCollection(segments, colors=FOREGROUND_COLOUR, linewidths=line_width, capstyle="round")
    ax.add_collection(borders, autolim=False)
    label_box = {
        "boxstyle": "circle,pad=0.25",
        "facecolor": "white",
        "edgecolor": FOREGROUND_COLOUR,
        "linewidth": 0.6,
    }
    for cluster, (x, y) in list(find_label_positions(lattice, neuron_labels).items())[:MAX_LABELLED_CLUSTERS]:
        ax.text(x, y, str(cluster), ha="center", va="center", fontsize=8, bbox=label_box)
    if (neuron_labels < 0).any():
        add_legend(ax, [create_legend_handle(NOISE_COLOUR, "h")], ["Noise"])


def draw_classes(ax: Axes, lattice: Lattice, class_counts: NeuronClassCounts) -> None:
    """Colour each neuron by its most frequent class."""
    face_colours = [get_colour(pairs[0][0]) if pairs else EMPTY_COLOUR for pairs in class_counts]
    draw_cells(ax, lattice, facecolors=face_colours)


def draw_class_markers(
    ax: Axes, lattice: Lattice, class_counts: NeuronClassCounts, cell_points: float
) -> None:
    """Draw one marker per class in each neuron, sized for a cell that is `cell_points` wide."""
    markers = []
    for position, pairs in zip(lattice.positions, class_counts, strict=True):
        angles = 2 * np.pi * np.arange(len(pairs)) / max(len(pairs), 1)
        offsets = 0.25 * (len(pairs) > 1) * np.column_stack([np.cos(angles), np.sin(angles)])
        marker_size = cell_points * (0.5 if len(pairs) == 1 else 0.4)
        markers += [
            (class_index, *centre, marker_size)
            for (class_index, _), centre in zip(pairs, position + offsets, strict=True)
        ]
    class_indices, x, y, sizes = np.array(markers).T
    edge_style: dict[str, Any] = {"edgecolors": FOREGROUND_COLOUR, "linewidths": min(0.4, cell_points / 50)}
    # One collection per marker shape keeps the rendering time independent of the number of classes.
    for marker_index in np.unique(class_indices % len(MARKERS)):
        mask = class_indices % len(MARKERS) == marker_index
        colours = [get_colour(int(class_index)) for class_index in class_indices[mask]]
        ax.scatter(
            x[mask], y[mask], sizes[mask] ** 2, colours, marker=get_marker(int(marker_index)), **edge_style
        )


def create_legend_handle(colour: str, marker: str) -> Line2D:
    return Line2D([], [], color=colour, marker=marker, linestyle="", markersize=8)


def create_class_legend_entries(
    class_names: Sequence[str], *, use_markers: bool = False
) -> tuple[list[Line2D], list[str]]:
    """Return legend handles and labels for the first `MAX_LEGEND_ENTRIES` classes, and a count of the rest."""
    labels = [format_label(name) for name in class_names[:MAX_LEGEND_ENTRIES]]
    handles = [
        create_legend_handle(get_colour(index), get_marker(index) if use_markers else "s")
        for index in range(len(labels))
    ]
    if omitted_count := len(class_names) - len(labels):
        return [*handles, create_legend_handle("none", "s")], [*labels, f"and {omitted_count:,} more"]
    return handles, labels


def add_legend(ax: Axes, handles: list[Line2D], labels: list[str]) -> None:
    ax.legend(handles, labels, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, handletextpad=0.2)
