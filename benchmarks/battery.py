"""The labelled sets of the benchmark suite gagolews/clustering-data-v1 (Gagolewski 2022), in DIR/battery."""

from pathlib import Path

import numpy as np
from sklearn.preprocessing import scale


def load_battery(data_dir):
    """Return {"sipu/jain": (X, labels), ...}, or {} if the directory is missing. Labels count from 0; noise is -1.

    The UCI tables are z-scored, since their columns have different units.
    """
    datasets = {}
    for path in sorted(Path(data_dir, "battery").glob("*/*.data.gz")):
        name, X = path.name.removesuffix(".data.gz"), np.loadtxt(path, ndmin=2)
        labels = np.loadtxt(path.with_name(f"{name}.labels0.gz"), dtype=int) - 1
        datasets[f"{path.parent.name}/{name}"] = (scale(X) if path.parent.name == "uci" else X, labels)
    return datasets
