"""Expansion of a method's `tune` grid to its candidates."""

from dataclasses import dataclass
from functools import reduce
from itertools import product
from math import prod
from typing import Any

from asom_cli.errors import InputError
from asom_cli.experiment.config.loading import expand_dotted_key, validate_method
from asom_cli.experiment.config.schema import Config, NamedMethod, Settings, merge_settings

MAX_CANDIDATES = 200
TUNABLE_SECTIONS = {*Settings.model_fields, "params", "projection_params"}


@dataclass(frozen=True)
class TuningCandidate:
    """One combination of a `tune` grid."""

    values: dict[str, Any]
    """The tuned values, by dotted key."""
    entry: NamedMethod
    settings: Settings


def expand_candidates(config: Config, entry: NamedMethod) -> list[TuningCandidate]:
    """Return the Cartesian product of the grid of `entry`. Without a grid, the one candidate has no `values`."""
    base_values = entry.model_dump(mode="json", exclude_unset=True)
    grid = entry.tune
    if "tune" not in entry.model_fields_set:
        # A method's own value of a key overrides the config's grid, as it overrides the config's value.
        grid = {key: values for key, values in config.tune.items() if not _has_dotted_key(base_values, key)}
    if not grid:
        return [TuningCandidate({}, entry, config.resolve_method_settings(entry))]
    if invalid_keys := [key for key in grid if key.partition(".")[0] not in TUNABLE_SECTIONS]:
        raise InputError(
            f"tune: '{invalid_keys[0]}' is not a setting of a method, such as tau, som.shape or params.linkage."
        )
    if (n_candidates := prod(map(len, grid.values()))) > MAX_CANDIDATES:
        raise InputError(f"tune: {n_candidates:,} candidates exceed the limit of {MAX_CANDIDATES}.")
    candidates = []
    for values in product(*grid.values()):
        overrides = map(expand_dotted_key, grid, values, strict=True)
        candidate = validate_method(reduce(merge_settings, overrides, base_values), f"tune of '{entry.name}'")
        candidates.append(
            TuningCandidate(
                dict(zip(grid, values, strict=True)), candidate, config.resolve_method_settings(candidate)
            )
        )
    return candidates


def _has_dotted_key(values: Any, dotted_key: str) -> bool:
    key, _, remainder = dotted_key.partition(".")
    return (
        isinstance(values, dict)
        and key in values
        and (not remainder or _has_dotted_key(values[key], remainder))
    )
