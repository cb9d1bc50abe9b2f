"""Synthetic tables and helpers for the preprocessing tests."""

import numpy as np
import pandas as pd

from asom_cli.preprocessing.inputs import create_preprocessor, load_dataset, transform_source
from asom_cli.readers.formats import open_input
from asom_cli.readers.options import FileOptions

GROUPS = np.repeat([0, 1, 2], 60)


def load_frame(columns, **options):
    return load_dataset(pd.DataFrame(columns), FileOptions(**options))


def fit_preprocessor(source, **options):
    """Return the preprocessor fitted on a path, a DataFrame or a dict of columns, and the training dataset."""
    source = pd.DataFrame(source) if isinstance(source, dict) else source
    with open_input(source, FileOptions(**options)) as content:
        preprocessor = create_preprocessor(content)
        return preprocessor, preprocessor.fit_transform(content, FileOptions(**options))


def transform_rows(preprocessor, source, **options):
    return transform_source(preprocessor, source, FileOptions(**options))


def write_file(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def create_customers(seed=0):
    """Return three separated groups in mixed units. Any two of the three numeric columns distinguish them."""
    rng = np.random.default_rng(seed)
    centres = np.array([[0, 8, 16], [8, 16, 0], [16, 0, 8]])[GROUPS] + rng.normal(size=(len(GROUPS), 3))
    table = pd.DataFrame(centres * [2, 900, 0.01] + [30, 20_000, 1.6], columns=["age", "income", "height"])
    return table.assign(town=rng.choice(["Bonn", "Graz", "Bern"], len(GROUPS), p=[0.6, 0.3, 0.1]))


def get_treatments(data):
    return {column.name: column.treatment for column in data.treatments}
