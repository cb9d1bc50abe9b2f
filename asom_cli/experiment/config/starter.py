"""The text of the config that `asom init` writes."""

from pathlib import Path

import numpy as np
import yaml

from asom_cli.experiment.config.loading import format_relative_path
from asom_cli.experiment.config.schema import CONFIG_VERSION, PAPER_METHODS
from asom_cli.experiment.extract import group_identical_rows
from asom_cli.preprocessing.dataset import Dataset
from asom_cli.readers.options import FileOptions
from asom_cli.som.lattice import choose_default_shape

MAX_LISTED_COLUMNS = 40
_COLUMN_SETTINGS = {
    "label": ("COLUMN", "known classes; they score the methods and are never a feature"),
    "id": ("COLUMN", "identifies the rows in the report"),
    "use": ("[COLUMN]", "only these columns; here and below, a pattern such as 'q*' works too"),
    "drop": ("[COLUMN]", "columns to exclude"),
    "describe": ("[COLUMN]", "columns to profile per cluster, but not to use as features"),
    "text": ("[COLUMN]", "free text, to cluster by its words"),
    "keep": ("[COLUMN]", "columns to use although they look like ids"),
    "category": ("[COLUMN]", "numeric columns to treat as categorical"),
    "group": ("COLUMN", "rows with equal values, such as one subject's, share a fold"),
    "order_by": ("COLUMN", "a date or number; each fold is trained on earlier rows only"),
    "coefficients": ("COLUMN", "your own asymmetric coefficients, instead of neighbour counts"),
    "weight": ("{COLUMN: 2}", "multiplies a column's weight in the distance"),
    "transform": ("{COLUMN: log}", "or asinh, none; heavy tails get asinh automatically"),
    "scaling": ("auto", "or standard, range, none"),
}
_TEMPLATE = """\
# Compares the clustering methods on {n_samples:,} samples with {n_features:,} features, by cross-validation.
# Run it with `asom run` and this file's name. docs/config.md lists every key.
version: {version}
dataset:
  kind: file
  path: {path} # relative to this file's directory
{dataset}
seed: 0
folds: {folds}
repeats: 1 # more repeats give a more stable verdict
clusters: auto # {clusters}
tau: auto # the radius within which neighbours are counted, for the asymmetric methods

som:
  shape: [{rows}, {cols}]
  epochs: 20

# A method is a clusterer, alone or on the symmetric (som+) or asymmetric (asom+) map.
# The first eight are the paper's; `auto` is the default of `asom fit`.
# With a label, add `supervised` to see what a classifier reaches on the same features.
methods: [{methods}]
"""


def format_starter_config(file: Path, config_directory: Path, options: FileOptions, dataset: Dataset) -> str:
    """Return the text of a config for `file`, which is to be stored in `config_directory`."""
    n_samples, n_features = dataset.X.shape
    # Every fold should contain each class, and identical rows share a fold.
    max_folds = n_samples // 3 if dataset.classes is None else np.bincount(dataset.classes + 1)[1:].min()
    max_folds = min(max_folds, group_identical_rows(dataset).max() + 1)
    rows, cols = choose_default_shape(n_samples)
    return _TEMPLATE.format(
        n_samples=n_samples,
        n_features=n_features,
        version=CONFIG_VERSION,
        path=_format_value(format_relative_path(file, config_directory)),
        dataset="".join(f"  {line}\n" for line in _format_dataset_lines(options, dataset)),
        folds=np.clip(max_folds, 2, 10),
        clusters="one per class" if dataset.class_names else "selected by each method; or set an integer",
        rows=rows,
        cols=cols,
        methods=", ".join([*PAPER_METHODS, "auto"]),
    )


def _format_dataset_lines(options: FileOptions, dataset: Dataset) -> list[str]:
    explicit_options = options.model_dump(mode="json", exclude_defaults=True)
    lines = [
        f"{name}: {_format_value(value)}"
        for name, value in explicit_options.items()
        if name not in _COLUMN_SETTINGS
    ]
    for name, (example, description) in _COLUMN_SETTINGS.items():
        if name in explicit_options:
            lines.append(f"{name}: {_format_value(explicit_options[name])} # {description}")
        elif dataset.treatments:
            lines.append(f"# {name}: {example} # {description}")
    if dataset.treatments:
        lines += ["#", "# With these settings, the columns are:"]
    for column in dataset.treatments[:MAX_LISTED_COLUMNS]:
        lines.append(
            f"#   {_format_value(column.name)}: {', '.join(filter(None, [column.treatment, column.reason]))}"
        )
    if len(dataset.treatments) > MAX_LISTED_COLUMNS:
        lines.append(f"#   and {len(dataset.treatments) - MAX_LISTED_COLUMNS:,} more")
    return lines


def _format_value(value: object) -> str:
    """Return `value` as one line of YAML. Strings are quoted, because a column may be named `no` or `1e3`."""
    if isinstance(value, int):
        return str(value)
    if isinstance(value, float):
        return np.format_float_positional(value, trim="-")
    if isinstance(value, dict):
        return (
            "{"
            + ", ".join(
                f"{_format_value(key)}: {_format_value(nested_value)}" for key, nested_value in value.items()
            )
            + "}"
        )
    return yaml.safe_dump(
        value, default_style='"', default_flow_style=True, allow_unicode=True, width=np.inf
    ).strip()
