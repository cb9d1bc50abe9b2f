"""The result of `asom_cli.fit`: its tables as DataFrames, its report, refinement, saving and loading."""

import html
import tempfile
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

lazy import pandas as pd

from asom_cli.methods.refinement import ClusterKey
from asom_cli.segmentation import tables
from asom_cli.segmentation.arguments import convert_to_source, parse_file_options, parse_refinement_request
from asom_cli.segmentation.destination import check_destination, check_same_dataset
from asom_cli.segmentation.manifest import build_manifest
from asom_cli.segmentation.persistence import read_segmentation
from asom_cli.segmentation.refining import apply_refinement, undo_refinement
from asom_cli.segmentation.result_files import write_report, write_result_files
from asom_cli.segmentation.segmentation import Segmentation
from asom_cli.storage.files import OutputDirectory, read_file_manifest
lazy from asom_cli.segmentation.loaded import LoadedClustering


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(Segmentation):
    """The clusters of a table. It is immutable: `refine` and `undo` return new results. A notebook shows its report.

    Attributes
    ----------
    labels, table, clusters, neurons, counts : DataFrame
        The CSV files of these names. `table` is None if the input was not a table, and `counts` if it has no
        categorical column.
    summary : dict
        The content of manifest.json.
    names : list of str
        The name of each cluster; an empty string for an unnamed one.
    refinements : list of str
        The command-line options of each call of `refine`.
    model : MapClustering
        The fitted model, as `asom_cli.load` returns it.
    """

    input_frame: pd.DataFrame | None = None
    source_path: Path | None = None
    loaded_from: Path | None = None
    """The directory that the result was loaded from. A copy gets no more permissions than the files there."""

    @classmethod
    def load(cls, folder: str | PathLike[str], *, jobs: int | None = None) -> Self:
        """Read a result that `asom fit` or `save` wrote.

        Parameters
        ----------
        folder : str or path
            The result directory.
        jobs : int, default=None
            The number of cores for refining and predicting. None uses all.

        Returns
        -------
        result : Result
        """
        directory = Path(folder).expanduser()
        segmentation = read_segmentation(directory)
        segmentation.fitted_model.set_n_jobs(jobs or -1)
        source = read_file_manifest(directory).source
        source_path = directory.resolve() / source if source else None
        return cls(**vars(segmentation), source_path=source_path, loaded_from=directory.resolve())

    @cached_property
    def summary(self) -> dict[str, Any]:
        """manifest.json: the diagnostics, cluster sizes, scores and selected hyperparameters."""
        return build_manifest(self)

    @property
    def _index(self) -> pd.Index:
        """The fitted DataFrame's index; for a file, each row's index among its data rows, totals included."""
        return pd.Index(self.dataset.row_indices) if self.input_frame is None else self.input_frame.index

    @property
    def labels(self) -> pd.DataFrame:
        """labels.csv, with the index of the fitted DataFrame."""
        return self.assignment.to_table(self.dataset.ids, self.names).to_pandas().set_axis(self._index)

    @property
    def clusters(self) -> pd.DataFrame:
        """clusters.csv: each cluster's size, and each column's mean, median, deviation and missing fraction."""
        return tables.build_cluster_table(self).to_pandas()

    @property
    def neurons(self) -> pd.DataFrame:
        """neurons.csv: each neuron's lattice position, cluster and hit count, and the means of its rows."""
        return tables.build_neuron_table(self).to_pandas()

    @property
    def counts(self) -> pd.DataFrame | None:
        """counts.csv: the frequency of each category in each cluster. None without categorical columns."""
        counts = tables.build_count_table(self)
        return None if counts is None else counts.to_pandas()

    @property
    def table(self) -> pd.DataFrame | None:
        """The fitted table with `cluster`, `name` and `confidence` added. None if the input was not a table."""
        dataset, frame = self.dataset, self.input_frame
        if dataset.cells is None:
            return None
        if frame is None:
            # The cells of a file are strings, so numeric columns take their parsed values.
            names = set(dataset.cells.column_names)
            numeric_columns = [
                column
                for column in dataset.columns + dataset.described
                if column.kind == "number" and column.name in names
            ]
            frame = pd.DataFrame(
                dict(dataset.cells.to_pandas()) | {column.name: column.values for column in numeric_columns}
            ).set_axis(self._index)
        return pd.concat(
            [frame, tables.build_added_columns(self, frame).to_pandas().set_axis(self._index)], axis=1
        )

    @property
    def model(self) -> LoadedClustering:
        """The fitted `MapClustering`, as `asom_cli.load` returns it."""
        return LoadedClustering.from_model(self.fitted_model.copy_without_samples())

    def predict(self, rows: Any, **reading_options: Any) -> pd.DataFrame:
        """Assign raw rows to the clusters, as `asom predict` does. Its notes are issued as warnings.

        Parameters
        ----------
        rows : DataFrame, array-like of shape (n_samples, n_columns), mapping, or path
            Raw rows with the columns of the fitted table.
        **reading_options
            The options of `asom predict`, such as id="customer" or separator=";".

        Returns
        -------
        assignment : DataFrame of shape (n_samples, 7)
            The columns id, neuron, cluster, distance, name, confidence and far, with the index of `rows`.
        """
        source = convert_to_source(rows, self.fitted_model.schema)
        table, messages = self.fitted_model.predict(source, parse_file_options(reading_options))
        if messages:
            warnings.warn("\n".join(messages), stacklevel=2)
        return table.to_pandas() if isinstance(source, Path) else table.to_pandas().set_axis(source.index)

    def refine(
        self,
        *,
        clusters: int | None = None,
        merge: Iterable[ClusterKey] | Iterable[Iterable[ClusterKey]] = (),
        split: ClusterKey | Iterable[ClusterKey] = (),
        name: Mapping[Any, str] | Iterable[str] | Iterable[tuple[ClusterKey, str]] = (),
    ) -> Self:
        """Repartition, merge, split and name clusters, in this order, as `asom refine` does.

        A cluster is given by its number (an int, or "#1") or its name, as they are before the call or after
        `clusters`.

        Parameters
        ----------
        clusters : int, default=None
            The number of clusters of a new partition.
        merge : list of clusters, or list of such lists
            The clusters to merge, such as [2, 5] or [[2, 5], [1, 3]].
        split : cluster or list of clusters
            The clusters to split in two.
        name : mapping or list of str
            Names by cluster, such as {0: "Savers"}, or in cluster order.

        Returns
        -------
        result : Result
            A new result with the same SOM.
        """
        return apply_refinement(self, parse_refinement_request(clusters, merge, split, name))

    def undo(self) -> Self:
        """Revert the last call of `refine`.

        Returns
        -------
        result : Result
            A new result without the last refinement.
        """
        return undo_refinement(self)

    def save(self, folder: str | PathLike[str], *, replace: bool = False) -> None:
        """Write the files of `asom fit` atomically.

        Parameters
        ----------
        folder : str or path
            The output directory.
        replace : bool, default=False
            Whether to replace the result of another data set, or one with refinements that this result lacks.
        """
        warn_about_backups(
            self.publish(OutputDirectory(Path(folder).expanduser(), "fit", self.source_path), replace)
        )

    def publish(
        self, output: OutputDirectory, replace: bool, *, allow_other_dataset: bool = False
    ) -> list[Path]:
        """Check `output` and write to it under one lock. Return the backup paths of files that the user had edited."""
        with output.hold_lock():
            check_destination(output, self.refinements, replace)
            if not (replace or allow_other_dataset):
                check_same_dataset(output, self)
            return output.replace_result(
                lambda staging_directory: write_result_files(
                    self, self.summary, staging_directory, output.path
                ),
                copied_from=self.loaded_from,
            )

    def _repr_html_(self) -> str:
        """Return the report in a sandboxed iframe, so that its script and styles cannot affect the notebook."""
        with tempfile.TemporaryDirectory() as directory:
            write_report(Path(directory), self, self.summary)
            report = html.escape(Path(directory, "report.html").read_text(encoding="utf-8"))
        style = "width: 100%; height: 50em; border: 1px solid #ccc; resize: vertical"
        return (
            f'<iframe title="asom report" sandbox="allow-scripts" style="{style}" srcdoc="{report}"></iframe>'
        )

    def __repr__(self) -> str:
        return f"<asom result: {self.summary['objects']:,} rows in clusters of {self.summary['sizes']}>"


def warn_about_backups(backup_paths: list[Path]) -> None:
    for path in backup_paths:
        warnings.warn(f"An edited file was backed up as {path}", stacklevel=3)
