"""Expansion of a config's sweep to one config per variant."""

from functools import reduce
from itertools import product
from math import prod
from operator import getitem
from typing import Any

from asom_cli.errors import InputError
from asom_cli.experiment.config.loading import expand_dotted_key, validate_config
from asom_cli.experiment.config.schema import Config, merge_settings

MAX_VARIANTS = 500
TUNING_KEYS = ["tune", "tune_by"]
FIXED_KEYS = ("version", "name", "methods", "proposed", "supervised", "sweep", "dataset.kind")


def list_swept_keys(config: Config) -> list[str]:
    """Return the distinct keys. Any key of tuning gives both `tune` and `tune_by`, which describe it together."""
    keys = []
    for key in (key for grid in config.sweep for key in grid):
        keys += TUNING_KEYS if key.partition(".")[0] in TUNING_KEYS else [key]
    return list(dict.fromkeys(keys))


def get_nested_value(values: dict[str, Any], dotted_key: str) -> Any:
    return reduce(getitem, dotted_key.split("."), values)


def expand_sweep(config: Config) -> list[Config]:
    """Return `config` without its sweep, followed by every other combination in each grid."""
    if (n_variants := sum(prod(map(len, grid.values())) for grid in config.sweep)) > MAX_VARIANTS:
        raise InputError(
            f"sweep: {n_variants:,} variants exceed the limit of {MAX_VARIANTS}. Use several configs."
        )
    for key in list_swept_keys(config):
        if key in FIXED_KEYS or key.partition(".")[0] in FIXED_KEYS:
            raise InputError(f"sweep: '{key}' cannot be swept. Use one config for each value.")
    base_settings = config.dump_settings()
    base_settings["sweep"] = []
    combinations = [
        map(expand_dotted_key, grid, values, strict=True)
        for grid in config.sweep
        for values in product(*grid.values())
    ]
    variant_settings = [reduce(merge_settings, overrides, base_settings) for overrides in combinations]
    variants = (
        validate_config(values, f"The sweep of {config.name}")
        for values in [base_settings, *variant_settings]
    )
    return list({variant.model_dump_json(): variant for variant in variants}.values())
