"""Loading of a validated `Config` from a path or a packaged config's name, with `--set` overrides."""

import json
import os
from collections.abc import Callable, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from asom_cli.errors import InputError, format_suggestion
from asom_cli.experiment.config.external import list_plugin_methods
from asom_cli.experiment.config.packaged import list_packaged_configs
from asom_cli.experiment.config.schema import (
    CONFIG_VERSION,
    FROZEN_READING,
    FROZEN_READING_NAME,
    PAPER_METHODS,
    SUPERVISED,
    Config,
    NamedMethod,
    Settings,
    merge_settings,
)
from asom_cli.experiment.config.validation_errors import format_validation_errors
from asom_cli.experiment.config.yaml_text import MAX_CONFIG_BYTES, parse_setting, parse_yaml, split_dotted_key
from asom_cli.methods.external.classes import Plugin

MAX_EXTENDS_DEPTH = 8


def load_config(name_or_path: str, overrides: Sequence[str] = (), plugins: Sequence[Plugin] = ()) -> Config:
    return _build_config(_read_config(_find_config(name_or_path, Path())), name_or_path, overrides, plugins)


def load_comparison_config(
    name_or_path: str | None,
    label: str | None,
    overrides: Sequence[str],
    plugins: Sequence[Plugin],
    coefficients: str | None = None,
) -> Config:
    """Return the config of `asom compare`, which sets `dataset.path` for each file."""
    values = {"name": "comparison", "folds": 5, "methods": [*PAPER_METHODS, "auto"]}
    if name_or_path:
        values |= _read_config(_find_config(name_or_path, Path()))
    dataset = values.get("dataset")
    file_options = dataset if isinstance(dataset, dict) and dataset.get("kind", "file") == "file" else {}
    columns = {key: name for key, name in (("label", label), ("coefficients", coefficients)) if name}
    values["dataset"] = file_options | {"kind": "file", "path": "."} | columns
    return _build_config(values, name_or_path or "--set", overrides, plugins)


def update_config(config: Config, overrides: dict[str, Any]) -> Config:
    """Return a validated copy of `config` with `overrides` merged in."""
    return validate_config(merge_settings(config.dump_settings(), overrides), config.name)


def _build_config(
    values: dict[str, Any], origin: str, overrides: Sequence[str], plugins: Sequence[Plugin]
) -> Config:
    for override in overrides:
        override_values = expand_dotted_key(*parse_setting(override, "som.epochs=50"))
        values = _merge_configs(values, _make_paths_absolute(override_values, Path()))
    config = validate_config(values, origin)
    if plugin_methods := list_plugin_methods(config, plugins):
        return update_config(config, {"methods": config.dump_settings()["methods"] + plugin_methods})
    return config


def expand_dotted_key(dotted_key: str, value: Any) -> dict[str, Any]:
    """Expand `dotted_key` to nested mappings: `som.epochs` and 50 give {"som": {"epochs": 50}}."""
    return reduce(lambda inner, key: {key: inner}, reversed(split_dotted_key(dotted_key)), value)


def validate_config(values: dict[str, Any], origin: str) -> Config:
    """Migrate and validate `values`. `origin` names their source in error messages."""
    values = dict(values)
    if isinstance(values.get("version"), int) and values["version"] > CONFIG_VERSION:
        raise InputError(
            f"{origin} has config version {values['version']}; the maximum supported is {CONFIG_VERSION}. Upgrade asom."
        )
    if type(values.get("version")) is int and values["version"] == 1:
        values["version"] = 2  # Version 2 only added keys.
    if isinstance(values.get("methods"), list):
        if SUPERVISED in values["methods"]:
            values["supervised"] = True
        values["methods"] = [
            _expand_method_entry(raw_method) for raw_method in values["methods"] if raw_method != SUPERVISED
        ]
    if isinstance(values.get("sweep"), dict):
        values["sweep"] = [values["sweep"]] if values["sweep"] else []
    return _validate_model(Config, values, f"{origin} is not a valid config:")


def _expand_method_entry(entry: Any) -> Any:
    """Return an entry of `methods` as a mapping. Its default `name` is built from its projection and clusterer."""
    if isinstance(entry, str):
        return FROZEN_READING if entry == FROZEN_READING_NAME else {"name": entry, "method": entry}
    if not isinstance(entry, dict):
        return entry
    components = [
        str(entry[key]).rpartition(".")[2] for key in ("projection", "method", "estimator") if entry.get(key)
    ]
    return {"name": "+".join(components)} | entry


def validate_method(values: dict[str, Any], origin: str) -> NamedMethod:
    """Validate one entry of `methods`. `origin` names its source in error messages."""
    return _validate_model(NamedMethod, values, f"{origin} is not valid:")


def validate_settings(values: dict[str, Any]) -> dict[str, Any]:
    """Validate the config sections of `asom fit --set`. Return only the keys in `values`, with converted types."""
    return _validate_model(Settings, values, "--set has an invalid setting:").model_dump(exclude_unset=True)


def _validate_model(model: Any, values: dict[str, Any], error_prefix: str) -> Any:
    try:
        # In JSON mode, strict validation accepts a list for a tuple, but rejects `true` or "3" for a number.
        return model.model_validate_json(json.dumps(values, default=str), strict=True)
    except ValidationError as error:
        raise InputError("\n".join([error_prefix, *format_validation_errors(error, values)])) from error
    except (TypeError, ValueError) as error:
        raise InputError(f"{error_prefix} {error}.") from error


def _find_config(name_or_path: str, directory: Path) -> Path:
    path, packaged_configs = directory / name_or_path, list_packaged_configs()
    if path.is_file():
        return path
    if name_or_path in packaged_configs:
        return packaged_configs[name_or_path]
    raise InputError(
        f"No config file or packaged config '{name_or_path}'. {format_suggestion(path.stem, packaged_configs)}"
    )


def _read_config(path: Path, extends_depth: int = 0) -> dict[str, Any]:
    with path.open("rb") as file:
        values = parse_yaml(file.read(MAX_CONFIG_BYTES + 1), str(path))
    if not isinstance(values, dict):
        raise InputError(
            f"{path} contains no settings. A config is a YAML mapping of the form 'key: value'; see `asom init`. "
            "To cluster a data file, use `asom fit`."
        )
    values = {"name": path.stem} | _make_paths_absolute(values, path.parent)
    if (parent := values.pop("extends", None)) is None:
        return values
    if extends_depth == MAX_EXTENDS_DEPTH:
        raise InputError(f"{path}: 'extends' is circular, or exceeds the limit of {MAX_EXTENDS_DEPTH} files.")
    return _merge_configs(_read_config(_find_config(str(parent), path.parent), extends_depth + 1), values)


def _merge_configs(base: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
    # `sweep` is replaced, because merging two grids would give their Cartesian product.
    return merge_settings(
        {key: value for key, value in base.items() if key != "sweep" or key not in overrides}, overrides
    )


def _make_paths_absolute(values: dict[str, Any], directory: Path) -> dict[str, Any]:
    """Resolve `dataset.path` against `directory`, which contains the config file."""
    return _map_dataset_paths(values, lambda path: str((directory / Path(path).expanduser()).resolve()))


def make_paths_relative(values: dict[str, Any], directory: Path) -> dict[str, Any]:
    """Make `dataset.path` relative to `directory`, so that a config stored there can be moved with its data."""
    return _map_dataset_paths(values, lambda path: format_relative_path(Path(path), directory))


def format_relative_path(path: Path, directory: Path) -> str:
    return Path(os.path.relpath(path.resolve(), directory.resolve())).as_posix()


def _map_dataset_paths(values: Any, convert_path: Callable[[str], str], key: str = "") -> Any:
    """Return `values` with `convert_path` applied to `dataset.path`, including its values in `sweep`."""
    if isinstance(values, dict):
        return {
            name: _map_dataset_paths(value, convert_path, f"{key}.{name}") for name, value in values.items()
        }
    if isinstance(values, list):
        return [_map_dataset_paths(value, convert_path, key) for value in values]
    is_path = isinstance(values, str) and key in (".dataset.path", ".sweep.dataset.path")
    return convert_path(values) if is_path else values
