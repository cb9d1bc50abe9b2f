"""Run a config on a synthetic table in this process, without writing a report."""

from unittest.mock import Mock

import numpy as np
import pandas as pd
from sklearn.datasets import make_blobs

from asom_cli.experiment.config.loading import validate_config
from asom_cli.experiment.stages import Run, RunOptions


def create_table(n_rows=90):
    X, classes = make_blobs(n_rows, 3, cluster_std=3, random_state=0)
    return pd.DataFrame(X, columns=list("abc")).assign(kind=np.array(list("xyz"), object)[classes])


def run_table(directory, table, dataset=None, last_stage="evaluate", **settings):
    table.to_csv(directory / "table.csv", index=False)
    values = {
        "name": "test",
        "dataset": {"kind": "file", "path": str(directory / "table.csv"), "label": "kind"} | (dataset or {}),
        "folds": 3,
        "som": {"shape": [4, 4], "epochs": 3},
        "methods": ["kmeans"],
    }
    options = RunOptions(directory, directory / "cache")
    run = Run(validate_config(values | settings, "test"), options, Mock(), for_report=False)
    run.run_stages(last_stage)
    return run
