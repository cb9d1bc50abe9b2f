"""FCS files as tables, with the column options that the format implies."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
lazy import flowio

from asom_cli.errors import InputError
from asom_cli.numeric.arrays import Matrix
from asom_cli.readers.limits import check_shape
from asom_cli.readers.options import FileLayout, FileOptions
from asom_cli.readers.table.fcs import channels
from asom_cli.readers.table.fcs.compensation import is_already_compensated, parse_spillover
from asom_cli.readers.table.fcs.events import FCS_SUFFIXES, read_events, read_metadata, translate_fcs_errors
from asom_cli.readers.table.table import ImpliedOptions, Table, make_unique_names

_MAX_TRANSFORMED_VALUE = 20
"""Raw intensities reach the thousands. After asinh, log or logicle they are below this value."""
_MIN_CHECKED_EVENTS = 50
"""Fewer raw events may all be dim."""


def read_fcs(path: Path, options: FileOptions) -> Table:
    """Read the first data set of `path`, compensated unless `options` or the events rule that out."""
    metadata = read_metadata(path)
    check_shape(path, metadata.event_count, metadata.channel_count)
    return _read_table(path, metadata, options)


def read_fcs_files(directory: Path, files: list[Path], options: FileOptions) -> Table:
    """Read `files` as one table, with a described column `sample` that names each event's file."""
    all_metadata = [read_metadata(file) for file in files]
    event_count = sum(max(metadata.event_count, 0) for metadata in all_metadata)
    check_shape(directory, event_count, max(metadata.channel_count for metadata in all_metadata))
    tables = [
        _read_table(file, metadata, options) for file, metadata in zip(files, all_metadata, strict=True)
    ]
    first_table = tables[0]
    for table in tables[1:]:
        _check_compatible(first_table, table)
    columns = {
        name: pa.chunked_array([table.columns[name].chunk(0) for table in tables])
        for name in first_table.columns
    }
    sample_column = make_unique_names([*columns, "sample"])[-1]
    columns[sample_column] = pa.chunked_array(
        [pa.repeat(_format_sample_name(table.path.relative_to(directory)), len(table)) for table in tables]
    )
    return Table(
        directory,
        columns,
        list(dict.fromkeys(note for table in tables for note in table.notes)),
        implied_options=replace(
            first_table.implied_options, describe=[*first_table.implied_options.describe, sample_column]
        ),
        is_transformed=first_table.is_transformed,
        is_compensated=any(table.is_compensated for table in tables),
        may_have_totals=False,
    )


def _read_table(path: Path, metadata: flowio.FlowData, options: FileOptions) -> Table:
    events = read_events(path, metadata)
    intensity_indices = channels.find_intensity_channels(metadata)
    notes = ["Read the first of the file's data sets."] if int(metadata.text.get("nextdata", 0)) else []
    layout = options.fitted_layout or FileLayout()
    is_transformed = _is_transformed(metadata, events, intensity_indices)
    if layout.is_transformed not in (None, is_transformed) and len(events) >= _MIN_CHECKED_EVENTS:
        raise InputError(
            f"Only one of {path} and the fitted data is already transformed, with markers below "
            f"{_MAX_TRANSFORMED_VALUE}. Export the events on the scale of the fitted data."
        )
    is_compensated, transform = False, f"asinh:{channels.compute_cofactor(metadata):.4g}"
    if layout.is_compensated is None and is_transformed:
        notes.append("The markers are already transformed, so they get no compensation and no asinh.")
        transform = "none"
    elif options.no_compensation:
        notes.append("No spillover matrix is applied, because of --no-compensation.")
    elif layout.is_compensated is False:
        notes.append("No spillover matrix is applied, because none was applied to the fitted data.")
    elif channel_count := _compensate_events(path, metadata, events, verify=options.fitted_layout is None):
        notes.append(f"Compensated {channel_count} channels with the file's spillover matrix.")
        is_compensated = True
    else:
        notes.append("The file has no spillover matrix for its channels, so compensation is not applied.")
    names = channels.build_column_names(metadata)
    described_indices = channels.find_acquisition_channels(metadata) + channels.find_mass_control_channels(
        metadata
    )
    implied_options = ImpliedOptions(
        describe=[names[index] for index in sorted(described_indices)],
        transform={names[index]: transform for index in intensity_indices},
    )
    columns = {name: pa.chunked_array([values]) for name, values in zip(names, events.T, strict=True)}
    return Table(
        path,
        columns,
        notes,
        implied_options=implied_options,
        is_compensated=is_compensated,
        is_transformed=is_transformed,
        may_have_totals=False,
    )


def _is_transformed(metadata: flowio.FlowData, events: Matrix, intensity_indices: list[int]) -> bool:
    """Return whether over 80% of the intensity channels are floats below `_MAX_TRANSFORMED_VALUE`."""
    small_count = sum(
        np.abs(events[:, index]).max(initial=0) < _MAX_TRANSFORMED_VALUE for index in intensity_indices
    )
    return metadata.data_type.upper() != "I" and small_count > 0.8 * len(intensity_indices)


def _compensate_events(path: Path, metadata: flowio.FlowData, events: Matrix, verify: bool) -> int:
    """Apply the file's spillover matrix to `events` in place, and return the number of compensated channels.

    With `verify`, raise InputError if the events are already compensated.
    """
    with translate_fcs_errors(path):
        if not (spillover := parse_spillover(metadata)):
            return 0
        measured_values = events[:, spillover.channel_indices]
        compensated_values = spillover.compensate(measured_values)
    if verify and is_already_compensated(measured_values, compensated_values):
        raise InputError(
            f"{path} appears to be compensated already: its events lack the spillover that its matrix describes, "
            "so applying the matrix would make intensities negative. Pass --no-compensation to skip the matrix."
        )
    events[:, spillover.channel_indices] = compensated_values
    return len(spillover.channel_indices)


def _check_compatible(first_table: Table, table: Table) -> None:
    """Raise InputError unless both tables have the same channels, and both or neither are transformed."""
    if unshared_names := table.columns.keys() ^ first_table.columns.keys():
        raise InputError(
            f"{table.path} and {first_table.path} differ in their channels, such as '{min(unshared_names)}'. "
            "Use one directory per panel."
        )
    if table.is_transformed != first_table.is_transformed:
        raise InputError(
            f"Only one of {table.path} and {first_table.path} is already transformed. Use separate directories."
        )


def _format_sample_name(relative_path: Path) -> str:
    """Return `relative_path` without an FCS suffix. Other suffixes, as in `Data.001`, identify the sample."""
    stem = relative_path.with_suffix("") if relative_path.suffix.lower() in FCS_SUFFIXES else relative_path
    return str(stem).encode(errors="replace").decode()
