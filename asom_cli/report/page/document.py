"""`report.html`: a single offline file whose scripts draw the interactive views."""

import zlib
from pathlib import Path
from typing import Any

import numpy as np

from asom_cli.errors import InputError
from asom_cli.profiles.array_encoding import encode_array
from asom_cli.profiles.scales import MAX_REFERENCE_SCORE, MIN_RELATIVE_SCORE, compute_robust_range
from asom_cli.report.colours import (
    COLOURS,
    EMPTY_COLOUR,
    NOISE_COLOUR,
    assign_cluster_colours,
    find_adjacent_clusters,
)
from asom_cli.report.geometry import compute_cell_vertices, find_label_positions, find_shared_sides
from asom_cli.report.map_view import MapView
from asom_cli.report.page.rendering import render_report

SCRIPTS = [
    "elements", "data", "format", "state", "statistics", "clusters", "features", "layers", "maps", "explorer",
    "panel", "cards", "refine", "heatmap", "planes", "distributions", "curves", "confusion", "overflow", "main",
]  # fmt: skip
"""The scripts are concatenated into one module, in this order."""


def write_interactive_report(
    output_directory: Path,
    template: str,
    view: MapView,
    *,
    fit_metadata: dict[str, Any] | None = None,
    **context: Any,
) -> None:
    """Render `template` with `view` and `context` to `report.html` in `output_directory`.

    `fit_metadata` holds the manifest entries that the scripts read. It enables the controls for `asom refine`.
    """
    if not view["partitions"]:
        raise InputError(
            f"Cannot write report.html: {output_directory / 'map.json'} was written by asom 0.1.0 and has no "
            "row data. Run asom again to regenerate it."
        )
    render_report(
        output_directory,
        template,
        view=view,
        page_data=_build_page_data(view) | {"fit": fit_metadata},
        scripts=SCRIPTS,
        sample_noun="row" if fit_metadata else "sample",
        is_fit=bool(fit_metadata),
        **context,
    )


def _build_page_data(view: MapView) -> dict[str, Any]:
    """Return the scripts' input: `map.json`, plus the geometry, colours and scales that the figures also use."""
    lattice = view.lattice
    adjacent_neurons, border_segments = find_shared_sides(lattice)
    partitions = []
    for partition in view["partitions"]:
        neuron_labels = [np.array(labels) for labels in partition["cells"]]
        adjacent_clusters = find_adjacent_clusters(lattice, *neuron_labels)
        label_positions = [
            {
                cluster: position.tolist()
                for cluster, position in find_label_positions(lattice, labels).items()
            }
            for labels in neuron_labels
        ]
        colours = assign_cluster_colours(len(partition["sizes"]) - 1, adjacent_clusters)
        partitions.append(
            partition
            | {"adjacentClusters": adjacent_clusters, "colours": colours, "labelPositions": label_positions}
        )
    return {
        **{key: view[key] for key in ("objects", "lattice", "variables", "distributions", "rows")},
        "maps": [
            {key: summary[key] for key in ("name", "umatrix", "hits", "planes")} for summary in view["maps"]
        ],
        "partitions": partitions,
        "names": {cluster["cluster"]: cluster["name"] for cluster in view["clusters"]},
        "positions": encode_array(lattice.positions),
        "corners": compute_cell_vertices(lattice).tolist(),
        "adjacentNeurons": encode_array(adjacent_neurons, "i4"),
        "borderSegments": encode_array(border_segments.reshape(-1, 4), "f4"),
        "ranges": {
            key: list(map(float, compute_robust_range(np.ravel([summary[key] for summary in view["maps"]]))))
            for key in ("umatrix", "hits")
        },
        "palette": {"groups": COLOURS, "noise": NOISE_COLOUR, "empty": EMPTY_COLOUR},
        "markerThresholds": {
            "minRelativeScore": MIN_RELATIVE_SCORE,
            "maxReferenceScore": MAX_REFERENCE_SCORE,
        },
        # Invalidates the unsaved edits in the browser's history once `refine` or `fit` has rewritten the report.
        "fingerprint": zlib.crc32(
            ascii([view["clusters"], view["variables"]["name"], view["partitions"]]).encode()
        ),
    }
