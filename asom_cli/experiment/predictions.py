"""`predictions.parquet`: each method's prediction for each scored sample."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from asom_cli.experiment.config.schema import MAJORITY
from asom_cli.experiment.entries import FoldClassification, FoldClustering, FoldEvaluation, FoldSplit
from asom_cli.experiment.stages import Run
from asom_cli.numeric.arrays import Labels, Vector
from asom_cli.safe_text import replace_control_characters


def write_predictions(run: Run, path: Path) -> None:
    """Write one fold at a time, because the power study has 60 million rows."""
    tables = _iterate_fold_tables(run)
    first_table = next(tables)
    with pq.ParquetWriter(path, first_table.schema, compression="zstd") as writer:
        for table in chain([first_table], tables):
            writer.write_table(table)


def _iterate_fold_tables(run: Run) -> Iterator[pa.Table]:
    planner, config, extracted_dataset = run.planners[0], run.config, run.load_dataset()
    classes, ids = extracted_dataset.dataset.classes, _convert_to_arrow(extracted_dataset.dataset.ids)
    class_names = _convert_to_arrow(np.array(extracted_dataset.dataset.class_names, str))
    splits = [run.cache.load_entry(key, FoldSplit) for key in planner.split_keys]
    method_entries = {method_entry.name: method_entry for method_entry in config.methods}

    def decode_classes(class_indices: Labels) -> pa.Array:
        return class_names.take(pa.array(class_indices, mask=class_indices < 0))

    for (method, fold), key in run.fold_evaluation_keys[0].items():
        if method == MAJORITY and classes is None:
            continue
        indices = np.flatnonzero(splits[fold // config.folds].fold_indices == fold)
        if classes is not None:
            indices = indices[classes[indices] >= 0]
        clusters = np.zeros(len(indices), np.int32)
        if method in method_entries:
            clustering = run.cache.load_entry(
                planner.plan_clustering(method_entries[method], fold), FoldClustering
            )
            clusters[:] = clustering.labels[indices]
        elif method != MAJORITY:
            clusters[:] = run.cache.load_entry(
                planner.plan_classification(fold), FoldClassification
            ).predicted_classes
        if extracted_dataset.row_indices is not None:
            source_order = np.argsort(extracted_dataset.row_indices[indices])
            indices, clusters = indices[source_order], clusters[source_order]
        y_true = y_pred = np.full(len(indices), -1)
        class_mapping = run.cache.load_entry(key, FoldEvaluation).class_mapping
        if classes is not None and class_mapping is not None:
            y_true, y_pred = classes[indices], class_mapping[clusters]
        yield pa.table(
            {
                "method": pa.repeat(method, len(indices)),
                "repeat": np.full(len(indices), fold // config.folds, np.int32),
                "fold": np.full(len(indices), fold, np.int32),
                "id": ids.take(indices),
                "class": decode_classes(y_true),
                "cluster": clusters,
                "predicted": decode_classes(y_pred),
            }
        )


def _convert_to_arrow(values: Vector) -> pa.Array:
    if values.dtype.kind == "M":
        return pa.array(values.astype("datetime64[ms]"))
    if values.dtype.kind in "UT":
        return pa.array(map(replace_control_characters, values.tolist()), pa.string())
    return pa.array(values)
