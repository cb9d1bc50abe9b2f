"""Read `map.json` for the figures, the cluster summaries and the HTML report."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from asom_cli.errors import InputError
from asom_cli.numeric.arrays import Labels, Matrix
from asom_cli.profiles.array_encoding import decode_array
from asom_cli.report.tables.formatting import format_percentage, format_variable_values
from asom_cli.som.lattice import Lattice
from asom_cli.storage.migrations.results import check_format, migrate_map


def read_json(path: Path) -> dict[str, Any]:
    """Read a JSON result file. Raise InputError if it is unreadable or its format is unsupported."""
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {error}. Run asom again to write it.") from error
    check_format(content, path)
    return content


@dataclass
class ClusterSummary:
    """One cluster's size, class fractions, marker features and the ids of its most typical samples."""

    cluster: int
    size: int
    fraction: float
    classes: list[str]
    marker_features: list[str]
    typical_ids: list[str]


@dataclass
class MapView:
    """A read-only view of the content of `map.json`."""

    content: dict[str, Any]

    @classmethod
    def from_directory(cls, directory: Path) -> MapView:
        return cls(migrate_map(read_json(directory / "map.json")))

    def __getitem__(self, key: str) -> Any:
        return self.content[key]

    @cached_property
    def lattice(self) -> Lattice:
        return Lattice(**self["lattice"])

    @property
    def clustered_map(self) -> dict[str, Any]:
        return self["maps"][-1]

    @cached_property
    def neuron_clusters(self) -> Labels:
        return np.array(self["neuron_clusters"])

    @cached_property
    def component_planes(self) -> Matrix:
        """The clustered map's means, with shape (n_variables, n_neurons); NaN for a neuron without values."""
        return decode_array(self.clustered_map["planes"])

    def get_variable_label(self, variable_index: int) -> str:
        """Return the variable's name, or "column = category" for a one-hot variable."""
        name, column = (self["variables"][key][variable_index] for key in ("name", "column"))
        return f"{column} = {name}" if column else name

    def format_marker_feature(self, variable_index: int, cluster_mean: float, overall_mean: float) -> str:
        kind = self["variables"]["kind"][variable_index]
        cluster_text, overall_text = format_variable_values(kind, cluster_mean, overall_mean)
        arrow = "▲" if cluster_mean > overall_mean else "▼"
        return f"{arrow} {self.get_variable_label(variable_index)}: {cluster_text} (overall {overall_text})"

    def summarise_clusters(self) -> list[ClusterSummary]:
        return [
            ClusterSummary(
                cluster["cluster"],
                cluster["size"],
                fraction=cluster["size"] / self["objects"],
                classes=[
                    f"{self['classes'][class_index]} {format_percentage(count / cluster['size'])}"
                    for class_index, count in cluster["classes"]
                ],
                marker_features=[self.format_marker_feature(*feature) for feature in cluster["features"]],
                typical_ids=cluster["typical"],
            )
            for cluster in self["clusters"]
        ]
