"""The confusion matrix of each method, as a table."""

import numpy as np
import pandas as pd

from asom_cli.numeric.arrays import Matrix
from asom_cli.report.results import Study
from asom_cli.report.tables.markup import TextTable
from asom_cli.report.tables.scores import ResultTable, compute_confusion_matrix

MAX_CLASSES = 30
NO_CLASS_LABEL = "none"


def crop_confusion_matrix(study: Study, method: str) -> tuple[Matrix, Matrix]:
    """Return the counts, and the fractions of the true class, for the first `MAX_CLASSES` classes.

    There is one more column than rows if a sample is noise or in an unmatched cluster.
    """
    counts = compute_confusion_matrix(study, method)
    fractions = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    n_rows = min(len(counts), MAX_CLASSES)
    columns = [*range(n_rows), -1] if counts[:, -1].any() else list(range(n_rows))
    return counts[:n_rows, columns], fractions[:n_rows, columns]


def describe_confusion_matrix(study: Study, method: str, counts: Matrix) -> str:
    """Return the caption for the `counts` of `crop_confusion_matrix`."""
    caption = (
        f"Held-out samples by true class (rows) and by the class that {method} predicts (columns), summed over "
        f"{study.scores.design}."
    )
    if counts.shape[1] > len(counts):
        caption += f" “{NO_CLASS_LABEL}” is noise, or a cluster matched to no class."
    if len(counts) < len(study.class_names):
        caption += f" Only the first {MAX_CLASSES} classes are shown."
    return caption


def build_confusion_tables(study: Study) -> ResultTable:
    """Return one text table per method. The CSV has every count above 0, with an empty `predicted` for no class."""
    records, tables, names = [], [], [*study.class_names, ""]
    for method in study.methods:
        all_counts = compute_confusion_matrix(study, method)
        records += [
            (method, names[row], names[column if column < len(all_counts) else -1], all_counts[row, column])
            for row, column in np.argwhere(all_counts)
        ]
        counts, _ = crop_confusion_matrix(study, method)
        labels = study.class_names[: len(counts)]
        header = ["True class", *[*labels, NO_CLASS_LABEL][: counts.shape[1]]]
        rows = [[label, *(f"{count:,}" for count in row)] for label, row in zip(labels, counts, strict=True)]
        notes = [describe_confusion_matrix(study, method, counts)]
        tables.append(TextTable(f"Confusion matrix of {method}", header, rows, notes))
    return ResultTable(pd.DataFrame(records, columns=["method", "class", "predicted", "count"]), tables)
