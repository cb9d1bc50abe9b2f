"""Conversion of the options of `asom fit` to an unfitted estimator."""

import math
import re
from collections.abc import Mapping
from functools import reduce
from numbers import Integral
from typing import Any

from asom_cli.errors import InputError, format_suggestion
from asom_cli.experiment.config.loading import expand_dotted_key, validate_settings
from asom_cli.experiment.config.schema import merge_settings
from asom_cli.methods.map_clustering import MapClustering
from asom_cli.methods.registry import Method, parse_method
from asom_cli.segmentation.arguments import validate_n_clusters
from asom_cli.som.estimator import SOM

FIT_OPTIONS = ("clusters", "method", "map", "tau", "coefficients", "set", "seed", "jobs", "out", "replace")
_NEURON_SETTINGS = ("space", "hit_weights")


def create_estimator(
    method_name: str,
    n_clusters: int | None,
    map_shape: str | tuple[int, int] | None,
    tau: float | None,
    overrides: Mapping[str, Any],
    seed: int,
    n_jobs: int | None,
    has_coefficients: bool = False,
) -> MapClustering:
    """Validate the options of `fit` and return their estimator. `overrides` is the option `set`."""
    method = parse_method(method_name)
    asymmetric_options = {
        "--tau": tau is not None,
        "--coefficients": has_coefficients,
        "--set coefficient_exponent": "coefficient_exponent" in overrides,
    }
    for option, is_set in asymmetric_options.items():
        if is_set and not method.is_asymmetric:
            raise InputError(
                f"{option} does not apply to the method {method_name}. Omit it, or add --method asom+akmeans."
            )
    if tau is not None and has_coefficients:
        raise InputError("--coefficients replaces the neighbour counts within --tau. Omit one of the two.")
    if tau is not None and not 0 < tau < math.inf:
        raise InputError(f"--tau must be a positive number, not {tau:g}.")
    if not isinstance(seed, Integral | int) or seed < 0:
        raise InputError(f"seed must be a non-negative integer, not {seed!r}.")
    settings = _parse_settings(method, overrides)
    som_settings = settings.pop("som", {}) | ({} if map_shape is None else {"shape": _parse_shape(map_shape)})
    SOM(**som_settings).check_settings(n_samples=1, n_features=1)
    return MapClustering(
        validate_n_clusters(n_clusters),
        method=method_name,
        som=SOM(**som_settings) if som_settings else None,
        clusterer_params=settings.pop(method.clusterer_name, None),
        projection_params=settings.pop(method.projection.config_section, None) if method.projection else None,
        tau=tau or "auto",
        random_state=int(seed),
        n_jobs=n_jobs or -1,
        **settings,
    )


def _parse_settings(method: Method, overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Return `overrides` by section, as in a config. An unqualified key is the clusterer's, or else the SOM's."""
    clusterer_parameters = method.clusterer().get_params()
    valid_keys = clusterer_parameters | SOM().get_params()
    sections = ["som", method.clusterer_name]
    if method.is_asymmetric:
        sections.append("coefficient_exponent")
    if method.projection:
        sections += _NEURON_SETTINGS if method.is_map_based else [method.projection.config_section]

    def qualify_key(key: str) -> str:
        section, dot, _ = key.partition(".")
        if section in sections:
            return key
        if dot or key in _NEURON_SETTINGS:
            raise InputError(
                f"--set {key} does not apply to this method. Its sections are {', '.join(sections)}."
            )
        if key in FIT_OPTIONS and key not in clusterer_parameters:
            raise InputError(f"--set {key}: use the option --{key} instead.")
        if key not in valid_keys:
            raise InputError(f"--set {key}: unknown key. {format_suggestion(key, valid_keys)}")
        return f"{method.clusterer_name if key in clusterer_parameters else 'som'}.{key}"

    return validate_settings(
        reduce(merge_settings, (expand_dotted_key(qualify_key(key), overrides[key]) for key in overrides), {})
    )


def _parse_shape(map_shape: Any) -> tuple[int, ...]:
    if isinstance(map_shape, tuple | list):
        return tuple(map_shape)
    if not (match := re.fullmatch(r"\s*(\d{1,9})\s*[xX×]\s*(\d{1,9})\s*", str(map_shape))):
        raise InputError(f"--map takes rows and columns, such as 20x20, not '{map_shape}'.")
    return int(match[1]), int(match[2])
