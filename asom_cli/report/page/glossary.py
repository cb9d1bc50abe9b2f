"""Explain the method names of a run, from the entries of its config."""

import json
from pathlib import Path
from typing import Any

from asom_cli.experiment.config.yaml_text import parse_yaml
from asom_cli.methods.registry import PROJECT_CLUSTERERS
from asom_cli.report.results import METHOD_DESCRIPTIONS

CLUSTERER_DESCRIPTIONS = {
    "auto": "a selection among several clustering algorithms, made without labels,",
    "kmeans": "standard k-means",
    "gmm": "a Gaussian mixture",
    "dbscan": "DBSCAN, a density-based clustering,",
    "akmeans": "asymmetric k-means",
    "grid": "grid-based density clustering",
    "clique": "CLIQUE, a subspace clustering,",
    "denclue": "DENCLUE, a clustering by the modes of a kernel density estimate,",
    "votes": "clustering by coordinate votes",
    "divergence-kmeans": "k-means with an alpha-beta divergence",
    "ahierarchical": "asymmetric hierarchical clustering",
    "adensity": "asymmetric DBSCAN",
    "amixture": "an asymmetric Gaussian mixture",
}
PROJECTION_DESCRIPTIONS = {
    "": "the samples, without a map",
    "som": "the standard, symmetric self-organizing map",
    "asom": "the asymmetric self-organizing map",
    "pca": "the principal components",
    "isomap": "an Isomap embedding",
}
_COMPONENT_KEYS = ("name", "method", "estimator", "projection")


def read_config(directory: Path) -> dict[str, Any]:
    """Return the settings that a run wrote to `directory`."""
    path = directory / "config.yaml"
    return parse_yaml(path.read_bytes(), str(path))


def describe_methods(config: dict[str, Any], method_names: list[str]) -> dict[str, str]:
    """Return the description of each of `method_names`, which may include references that `config` lacks."""
    entries = {entry["name"]: entry for entry in config["methods"] if isinstance(entry, dict)}
    return {
        name: METHOD_DESCRIPTIONS[name]
        if name == "frozen-reading"
        else _describe_entry(entries[name])
        if name in entries
        else _describe_method(name)
        for name in method_names
    }


def _describe_entry(entry: dict[str, Any]) -> str:
    """Describe a named method by its components and the settings that it overrides."""
    components = [entry.get(key) for key in ("projection", "method", "estimator")]
    description = _describe_method("+".join(filter(None, components)))
    settings = [
        f"{key}: {json.dumps(value, ensure_ascii=False).replace('"', '')}"
        for key, value in entry.items()
        if key not in _COMPONENT_KEYS and value not in ({}, None)
    ]
    return f"{description}; with {', '.join(settings)}" if settings else description


def _describe_method(name: str) -> str:
    if name in METHOD_DESCRIPTIONS:
        return METHOD_DESCRIPTIONS[name]
    projection, _, clusterer = name.rpartition("+")
    clusterer_text = CLUSTERER_DESCRIPTIONS.get(clusterer, f"the estimator class {clusterer}")
    projection_text = PROJECTION_DESCRIPTIONS.get(projection, f"the output of the class {projection}")
    origin = "; asom's own, not the paper's" if clusterer in PROJECT_CLUSTERERS else ""
    return f"{clusterer_text} on {projection_text}{origin}"
