"""The report's map figures: U-matrices, hit maps, clusters, classes and component planes."""

import math
from itertools import zip_longest
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure

from asom_cli.numeric.arrays import Matrix
from asom_cli.profiles.scales import compute_robust_range
from asom_cli.report.colours import COLOURS
from asom_cli.report.figures import drawing
from asom_cli.report.figures.canvas import CaptionedFigure, create_figure
from asom_cli.report.map_view import MapView
from asom_cli.report.tables.formatting import format_variable_values
from asom_cli.som.neighbourhood import smooth_over_lattice

MAP_WIDTH_INCHES = 3.8
TITLE_WIDTH_INCHES = 1.7
MAX_COMPONENT_PLANES = 12
UMATRIX_COLORMAP = LinearSegmentedColormap.from_list("greys", ["white", "#404040"])
"""Ends at dark grey, so that dark markers remain visible."""
MAX_MARKED_SAMPLES_PER_NEURON = 2
"""Up to this mean hit count, every class in a neuron gets a marker; above it, only the most frequent class."""


def draw_umatrices(view: MapView) -> CaptionedFigure:
    class_names = view["classes"]
    figure, axes = _create_panels(view, 1.2, has_legend=bool(class_names))
    norm = drawing.create_robust_norm([map_summary["umatrix"] for map_summary in view["maps"]])
    marks_all_classes = view["objects"] <= MAX_MARKED_SAMPLES_PER_NEURON * view.lattice.size
    for ax, map_summary in zip(axes, view["maps"], strict=True):
        cells = drawing.draw_values(ax, view.lattice, map_summary["umatrix"], norm, UMATRIX_COLORMAP)
        cells.set_edgecolor("#cccccc")
        if class_names:
            class_counts = [pairs if marks_all_classes else pairs[:1] for pairs in map_summary["classes"]]
            cell_points = (72 if marks_all_classes else 54) * _compute_cell_inches(view)
            drawing.draw_class_markers(ax, view.lattice, class_counts, cell_points)
    drawing.add_colorbar(axes, cells, drawing.UMATRIX_LABEL)
    caption = (
        "Dark neurons have prototypes that are distant from their neighbours', so dark ridges separate clusters. "
        "The maps share one colour scale."
    )
    if class_names:
        _add_class_legend(figure, class_names, use_markers=True)
        marked_classes = (
            "the classes in each neuron" if marks_all_classes else "each neuron's most frequent class"
        )
        caption += f" Markers show {marked_classes}."
    return CaptionedFigure(figure, "U-matrices", caption)


def draw_hit_maps(view: MapView) -> CaptionedFigure:
    figure, axes = _create_panels(view, 1.1)
    all_hit_counts = np.array([map_summary["hits"] for map_summary in view["maps"]])
    for ax, hit_counts in zip(axes, all_hit_counts, strict=True):
        cells = drawing.draw_hits(ax, view.lattice, hit_counts, all_hit_counts)
    drawing.add_colorbar(axes, cells, "Samples", is_count=True)
    caption = (
        "The number of samples whose best-matching unit (BMU) is each neuron, on a square-root scale. "
        "Grey neurons have none."
    )
    return CaptionedFigure(figure, "Hit counts", caption)


def draw_cluster_map(view: MapView) -> CaptionedFigure:
    width, height = view.lattice.extent * _compute_cell_inches(view)
    figure = create_figure(max(width, 2.4) + 1.2, max(height, 1) + 0.6)
    ax = figure.subplots()
    drawing.draw_clusters(ax, view.lattice, view.neuron_clusters, np.array(view.clustered_map["hits"]))
    ax.set_title(f"Clusters of {drawing.format_label(view['method'])}")
    return CaptionedFigure(
        figure, "Clusters", "The clusters and their borders. Pale neurons have no samples."
    )


def draw_class_maps(view: MapView) -> CaptionedFigure:
    figure, axes = _create_panels(view, 0.3, has_legend=True)
    for ax, map_summary in zip(axes, view["maps"], strict=True):
        drawing.draw_classes(ax, view.lattice, map_summary["classes"])
    _add_class_legend(figure, view["classes"], use_markers=False)
    caption = "Each neuron's most frequent class. Grey neurons have no samples."
    if len(view["classes"]) > len(COLOURS):
        caption += f" Colours repeat after {len(COLOURS)} classes."
    return CaptionedFigure(figure, "Majority classes", caption)


def draw_component_planes(view: MapView) -> CaptionedFigure:
    variable_indices = _rank_variables(view)[:MAX_COMPONENT_PLANES]
    n_planes = len(variable_indices)
    width, height = view.lattice.extent / view.lattice.extent.max() * 2.0
    n_rows = math.ceil(n_planes / (6 if width < 1.3 else 4))
    n_columns = math.ceil(n_planes / n_rows)
    figure = create_figure(n_columns * (max(width, 1.3) + 0.15) + 1.0, max(n_rows * (height + 0.5), 2))
    axes = [figure.add_subplot(n_rows, n_columns, index + 1, anchor="N") for index in range(n_planes)]
    smoothed_planes = _smooth_planes(view, view.component_planes[variable_indices])
    for ax, variable_index, values in zip(axes, variable_indices, smoothed_planes, strict=True):
        min_value, max_value = np.nanmin(values), np.nanmax(values)
        # The lower bound keeps the rounding errors of a constant feature from spanning the colour scale.
        value_range = max(max_value - min_value, 1e-9 * abs(max_value)) or 1
        cells = drawing.draw_values(ax, view.lattice, (values - min_value) / value_range, Normalize(0, 1))
        limits = format_variable_values(view["variables"]["kind"][variable_index], min_value, max_value)
        label = drawing.format_label(view.get_variable_label(variable_index), int(max(width, 1.3) * 14))
        ax.set_title(f"{label}\n{' to '.join(limits)}", fontsize=8)
    colorbar = figure.colorbar(cells, ax=axes, shrink=0.5, aspect=20, pad=0.02, panchor=False)
    colorbar.set_ticks([0, 1], labels=["min", "max"])
    caption = (
        "The clusters' strongest marker features. Each neuron shows the mean of its samples, smoothed by a Gaussian "
        "neighbourhood kernel with a sigma of one cell. Each plane has its own range."
    )
    return CaptionedFigure(figure, "Component planes", caption)


def _rank_variables(view: MapView) -> list[int]:
    """Return the indices of the drawable variables: the clusters' marker features round-robin, then the rest."""
    markers_by_rank = zip_longest(*(cluster["features"] for cluster in view["clusters"]))
    marker_indices = [marker[0] for markers in markers_by_rank for marker in markers if marker]
    is_drawable = np.isfinite(view.component_planes).any(axis=1) & (
        np.array(view["variables"]["role"]) != "label"
    )
    return [
        index for index in dict.fromkeys([*marker_indices, *range(len(is_drawable))]) if is_drawable[index]
    ]


def _smooth_planes(view: MapView, component_planes: Matrix) -> Matrix:
    """Smooth the (n_planes, n_neurons) array by the neighbourhood kernel, which also interpolates empty neurons."""
    # Clip outliers first, because smoothing would spread them over the map.
    means = np.clip(component_planes.T, *compute_robust_range(component_planes))
    weights = np.array(view.clustered_map["hits"], float)[:, None] * np.isfinite(means)
    stacked_weights = np.hstack([weights, weights * np.nan_to_num(means)])
    weight_sums, value_sums = np.hsplit(
        smooth_over_lattice(stacked_weights, view.lattice, 1.0, "gaussian"), 2
    )
    return (value_sums / np.where(weight_sums > 0, weight_sums, np.nan)).T


def _compute_cell_inches(view: MapView) -> float:
    width, height = view.lattice.extent + 0.5
    return min(MAP_WIDTH_INCHES / width, 1.25 * MAP_WIDTH_INCHES / height, 0.6)


def _create_panels(
    view: MapView, margin_inches: float, *, has_legend: bool = False
) -> tuple[Figure, list[Axes]]:
    """Return a figure with one titled axes per map, side by side, and `margin_inches` for a colorbar."""
    map_records = view["maps"]
    width, height = (view.lattice.extent + 0.5) * _compute_cell_inches(view)
    figure = create_figure(
        max(len(map_records) * max(width, TITLE_WIDTH_INCHES) + margin_inches, 4), max(height, 2.4) + 0.5
    )
    if has_legend:
        labels = drawing.create_class_legend_entries(view["classes"])[1]
        n_legend_rows = math.ceil(len(labels) / _count_legend_columns(figure, labels))
        figure.set_figheight(figure.get_figheight() + 0.22 * n_legend_rows + 0.1)
    axes = list(figure.subplots(1, len(map_records), squeeze=False)[0])
    for ax, letter, map_summary in zip(axes, "ab", map_records, strict=False):
        title = f"{map_summary['name'].capitalize()} SOM"
        ax.set_title(f"({letter}) {title}" if len(map_records) > 1 else title)
    return figure, axes


def _add_class_legend(figure: Figure, class_names: list[str], *, use_markers: bool) -> None:
    handles, labels = drawing.create_class_legend_entries(class_names, use_markers=use_markers)
    n_columns = _count_legend_columns(figure, labels)
    style: dict[str, Any] = {"ncols": n_columns, "handletextpad": 0.1, "columnspacing": 1}
    figure.legend(handles, labels, loc="outside lower center", **style)


def _count_legend_columns(figure: Figure, labels: list[str]) -> int:
    """Return the number of legend entries that fit the width of `figure`."""
    return max(1, int(figure.get_figwidth() / (0.45 + 0.075 * max(map(len, labels)))))
