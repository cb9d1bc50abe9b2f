"""A small synthetic experiment, for the tests that call `asom run`."""

import pandas as pd
from sklearn.datasets import make_blobs

CONFIG = """
dataset: {kind: file, path: blobs.csv, label: kind}
folds: 3
som: {shape: [5, 5], epochs: 4}
methods: [kmeans, som+kmeans, asom+kmeans, asom+akmeans]
"""


def write_study(directory, n_rows=90, cluster_std=2.5):
    X, classes = make_blobs(n_rows, 3, cluster_std=cluster_std, random_state=0)
    pd.DataFrame(X, columns=["a", "b", "c"]).assign(kind=[f"class {label}" for label in classes]).to_csv(
        directory / "blobs.csv", index=False
    )
    (directory / "blobs.yaml").write_text(CONFIG)
    return directory / "blobs.yaml"
