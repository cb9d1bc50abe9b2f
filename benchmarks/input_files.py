"""Synthetic input files. Each function writes one into `directory` and returns its path."""

import flowio
import numpy as np
import pandas as pd
import pyarrow.csv
from sklearn.datasets import make_blobs


def _make_blob_frame(n_rows, n_columns):
    X, classes = make_blobs(n_rows, n_columns, centers=8, cluster_std=3.0, random_state=n_rows)
    return pd.DataFrame(X.astype(np.float32)).add_prefix("x"), classes


def _write_csv(path, frame):
    pyarrow.csv.write_csv(pyarrow.Table.from_pandas(frame), path)
    return path


def write_numeric_table(directory, n_rows, n_columns):
    return _write_csv(directory / f"numbers-{n_rows}-{n_columns}.csv", _make_blob_frame(n_rows, n_columns)[0])


def write_labelled_table(directory, n_rows, n_columns):
    frame, classes = _make_blob_frame(n_rows, n_columns)
    return _write_csv(directory / f"labelled-{n_rows}-{n_columns}.csv", frame.assign(group=classes))


def write_mixed_table(directory, n_rows, n_columns):
    """Write a table in which every fifth column is categorical and 10% of the values are missing."""
    frame = _make_blob_frame(n_rows, n_columns)[0]
    for name in frame.columns[::5]:
        frame[name] = pd.qcut(frame[name], 4, ["low", "fair", "good", "high"])
    is_missing = np.random.default_rng(0).random(frame.shape) < 0.1
    return _write_csv(directory / f"gaps-{n_rows}-{n_columns}.csv", frame.mask(is_missing))


def write_text_table(directory, n_rows, n_words):
    """Write one text column. Words follow Zipf's law; for half of them, the ranking depends on the topic."""
    rng, vocabulary_size = np.random.default_rng(0), 20_000
    vocabulary = np.array(
        ["".join(word) for word in rng.choice(list("abcdefghijklmnop"), (vocabulary_size, 6))], object
    )
    ranks = (vocabulary_size ** rng.random((n_rows, n_words))).astype(int) - 1
    ranks[:, ::2] += 1000 * rng.integers(1, 7, (n_rows, 1))
    frame = pd.DataFrame({"text": map(" ".join, vocabulary[ranks % vocabulary_size])})
    return _write_csv(directory / f"text-{n_rows}-{n_words}.csv", frame)


def write_fcs(directory, n_rows, n_channels):
    path, events = (
        directory / f"{n_rows}-{n_channels}.fcs",
        _make_blob_frame(n_rows, n_channels)[0].to_numpy(),
    )
    with path.open("wb") as file:
        channels = [f"FL{channel_number}-A" for channel_number in range(n_channels)]
        flowio.create_fcs(file, 150 * np.sinh(events.ravel() / 4), channels)
    return path
