"""The output files of `asom fit` and `asom refine`."""

import json
from collections.abc import Callable
from functools import partial
from operator import call
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy import pyarrow.parquet

from asom_cli.methods.registry import parse_method
from asom_cli.numeric.threads import map_in_threads
from asom_cli.profiles.profiles import describe_map
from asom_cli.report.page.fit import write_fit_report
from asom_cli.segmentation import tables
from asom_cli.segmentation.csv_files import is_csv_compatible, write_arrow_csv
from asom_cli.segmentation.persistence import write_segmentation
from asom_cli.segmentation.segmentation import Segmentation

MAX_CSV_CELLS = 10_000_000
MIN_THREADED_ROWS = 20_000


def write_result_files(
    segmentation: Segmentation, manifest: dict[str, Any], staging_directory: Path, output_directory: Path
) -> list[str]:
    """Write all files to `staging_directory`, and return the names of those reused from `output_directory`."""
    # The slowest task is first. It is I/O-bound, which leaves a core for the statistics.
    tasks: list[Callable[[], Any]] = [
        partial(write_segmentation, segmentation, staging_directory, output_directory),
        partial(write_report, staging_directory, segmentation, manifest),
        partial(_write_labelled_table, staging_directory, segmentation),
        partial(_write_tables, staging_directory, segmentation),
    ]
    is_large = len(segmentation.training_indices) >= MIN_THREADED_ROWS
    reused_names, *_ = map_in_threads(
        call, tasks, segmentation.fitted_model.estimator.n_jobs if is_large else 1
    )
    return reused_names


def write_report(directory: Path, segmentation: Segmentation, manifest: dict[str, Any]) -> None:
    """Write manifest.json and map.json, and then report.html from those files alone."""
    (directory / "manifest.json").write_text(json.dumps(manifest, indent=1) + "\n")
    (directory / "map.json").write_text(json.dumps(_build_map_description(segmentation)))
    write_fit_report(directory)


def _write_tables(directory: Path, segmentation: Segmentation) -> None:
    for name, table in {
        "labels.csv": segmentation.assignment.to_table(segmentation.dataset.ids, segmentation.names),
        "clusters.csv": tables.build_cluster_table(segmentation),
        "neurons.csv": tables.build_neuron_table(segmentation),
        "counts.csv": tables.build_count_table(segmentation),
    }.items():
        if table is not None:
            with (directory / name).open("wb") as file:
                write_arrow_csv(file, table)


def _write_labelled_table(directory: Path, segmentation: Segmentation) -> None:
    """Write table.csv with the input's semicolons and decimal commas, or table.parquet if CSV is unsuitable."""
    schema = segmentation.fitted_model.schema
    if schema is None or (table := tables.build_labelled_table(segmentation)) is None:
        return
    if table.num_rows * table.num_columns > MAX_CSV_CELLS or not is_csv_compatible(table):
        pyarrow.parquet.write_table(table, directory / "table.parquet", write_statistics=False)
        return
    if schema.has_decimal_comma:
        confidence_index = table.num_columns - 1
        confidences = pc.replace_substring(table[confidence_index].cast(pa.string()), ".", ",")
        table = table.set_column(confidence_index, table.column_names[confidence_index], confidences)
    with (directory / "table.csv").open("wb") as file:
        write_arrow_csv(file, table, ";" if schema.layout.separator == ";" else ",")


def _build_map_description(segmentation: Segmentation) -> dict[str, Any]:
    estimator, assignment = segmentation.fitted_model.estimator, segmentation.assignment
    has_bmu, input_order = assignment.has_bmu, np.argsort(segmentation.training_indices)
    map_kind = "asymmetric" if parse_method(estimator.method).projection_name == "asom" else "symmetric"
    return describe_map(
        segmentation.dataset if has_bmu.all() else segmentation.dataset.take(has_bmu),
        {map_kind: (estimator.som_, assignment.bmus[has_bmu])},
        assignment.labels[has_bmu],
        segmentation.fitted_model.neuron_labels,
        method=estimator.method,
        coefficients=None if segmentation.coefficients is None else segmentation.coefficients[input_order],
        energy=getattr(estimator.clusterer_, "energy_", None),
        names=segmentation.names,
        confidence=assignment.confidences[has_bmu],
        outlier_mask=assignment.is_outlier[has_bmu],
        alternatives=[
            (labels[input_order], alternative["stability"])
            for labels, alternative in zip(
                segmentation.alternative_labels, estimator.alternatives_, strict=True
            )
        ],
    )
