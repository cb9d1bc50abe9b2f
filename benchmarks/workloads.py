"""Benchmark inputs as (name, X): real data if it is available, otherwise data whose name says that it is synthetic."""

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits, make_blobs

from asom_cli.readers.wfdb_records import read_record
from asom_cli.studies.bow.source import BagOfWords
from asom_cli.studies.power.source import Power
from benchmarks import synthetic_studies


def prepare_synthetic_directory(options):
    """Return the directory of the full-size synthetic files, after writing any that are missing."""
    for name, write in (("power", synthetic_studies.write_power), ("bow", synthetic_studies.write_bow)):
        if not (options.synthetic_dir / name).exists():
            write(options.synthetic_dir)
    return options.synthetic_dir


def load_power(options, n_rows):
    X = Power().load(prepare_synthetic_directory(options)).X
    return "power rows, synthetic", X[np.sort(np.random.default_rng(0).permutation(len(X))[:n_rows])]


def load_text(options):
    if (options.data / "bow").exists():
        return "text study", BagOfWords().load(options.data).X
    return "text, synthetic", BagOfWords().load(prepare_synthetic_directory(options)).X


def make_blob_workload(n_rows, n_features):
    X, _ = make_blobs(n_rows, n_features, centers=30, cluster_std=3.0, random_state=0)
    return "30 blobs, synthetic", X.astype(np.float32)


def load_ecg_windows(options, n_rows, window_length):
    """Return ECG windows of `window_length` samples, or None if the data is missing."""
    headers = sorted((options.data / "ecg" / "vfdb").glob("*.hea"))
    if not headers:
        return None
    signal = np.concatenate([read_record(header) for header in headers]).astype(np.float32)
    start_indices = np.random.default_rng(0).choice(len(signal) - window_length, n_rows, replace=False)
    return "ECG windows", signal[start_indices[:, None] + np.arange(window_length)]


def load_digit_workload():
    return "digits", load_digits().data.astype(np.float32)


def load_dense_real_sets(options, min_elements=100_000):
    """Yield (name, X) for digits and each table in DIR/real/KIND: unscaled numeric columns, mean-imputed."""
    yield load_digit_workload()
    for path in sorted((options.data / "real").glob("*/*")):
        if read := {".csv": pd.read_csv, ".parquet": pd.read_parquet}.get(path.suffix):
            X = read(path).drop(columns="class", errors="ignore").select_dtypes("number").to_numpy(np.float32)
            if X.size >= min_elements:
                yield path.stem, np.ascontiguousarray(np.where(np.isnan(X), np.nanmean(X, axis=0), X))
