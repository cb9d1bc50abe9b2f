"""Time the commands and `asom_cli.fit` on small and large input: python -m benchmarks.commands"""

import sys
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd

import asom_cli
from asom_cli.diagnostics.assessment import assess_clusters
from benchmarks import input_files
from benchmarks.measure import (
    ASOM,
    format_table,
    measure_command,
    parse_arguments,
    time_function,
    time_peer,
    write_report,
)
from benchmarks.peers import call_peer
from tests.synthetic.scoring import compute_ari

N_CELLS = 1_000_000
JITTER = 0.05
LIBRARIES = "import typer, pydantic, pandas, pyarrow.csv, pyarrow.compute, sklearn.cluster"
BASELINE_SCRIPT = (
    "import sys, pandas, sklearn.cluster as c; "
    "c.KMeans(n_init=1, random_state=0).fit(pandas.read_csv(sys.argv[1]))"
)
FILES = [
    ("Missing values and categories", input_files.write_mixed_table, 10_000, 20, None),
    ("10× the rows", input_files.write_mixed_table, 100_000, 20, None),
    ("10× the columns", input_files.write_mixed_table, 10_000, 200, None),
    ("Text, 60 words a row", input_files.write_text_table, 3_000, 60, "20x20"),
    ("10× the rows", input_files.write_text_table, 30_000, 60, "20x20"),
    ("10× the neurons", input_files.write_text_table, 3_000, 60, "63x63"),
    ("FCS", input_files.write_fcs, 100_000, 12, None),
    ("10× the rows", input_files.write_fcs, 1_000_000, 12, None),
]


def measure_fastest_run(*command, runs):
    return min(measure_command(*command) for _ in range(runs))


def format_cost(cost):
    return "{:.1f} s, {:.2f} GB".format(*cost)


def resample_cells(path):
    """Return real cells, resampled with replacement and jittered, and their gates; -1 is ungated."""
    frame, rng = pd.read_csv(path), np.random.default_rng(0)
    gates, rows = pd.factorize(frame.pop("class"))[0], rng.integers(len(frame), size=N_CELLS)
    noise = rng.normal(0, JITTER * frame.std().to_numpy(), (N_CELLS, frame.shape[1]))
    return (frame.to_numpy()[rows] + noise).astype(np.float32), gates[rows]


def benchmark_cytometry(data):
    title = "## A million cytometry cells"
    if not (path := data / "real" / "cells" / "flow.csv").exists():
        return [title, "Not measured: the data directory has no `real/cells/flow.csv`."]
    X, gates = resample_cells(path)
    k = int(gates.max() + 1)
    call_peer("cells.run_flowsom", X[:1000], k)  # numba's compiling is not timed.
    peer_seconds, labels = time_peer("cells.run_flowsom", X, k)
    rows = [["FlowSOM 0.2, k given", f"{peer_seconds:.1f} s", "", f"{compute_ari(gates, labels):.3f}"]]
    for name, function in {
        "`asom_cli.fit`, k given": lambda: asom_cli.fit(X, clusters=k).assignment.labels,
        "`asom_cli.fit`, k chosen": lambda: asom_cli.fit(X).assignment.labels,
        "`MapClustering` (no diagnostics), k given": lambda: (
            asom_cli.MapClustering(k, random_state=0).fit(X).labels_
        ),
    }.items():
        seconds, labels = time_function(function)
        rows.append(
            [name, f"{seconds:.1f} s", f"{peer_seconds / seconds:.1f}×", f"{compute_ari(gates, labels):.3f}"]
        )
    return [
        title,
        f"Synthetic: FlowSOM's sample of {X.shape[1]} markers, drawn with replacement, with noise of {JITTER} standard "
        f"deviations. The ARI is against its authors' {k} gates, on the gated cells, from one seed. "
        "FlowSOM makes a map and clusters. `asom_cli.fit` also prepares features, checks structure and stability, and "
        "gives each cell a confidence.",
        format_table(["Tool", "Time", "Speed", "ARI"], rows),
    ]


def benchmark_startup(directory):
    path, output_directory = input_files.write_mixed_table(directory, 300, 8), directory / "small"
    typer = measure_fastest_run(sys.executable, "-c", "import typer, typer.rich_utils", runs=3)[0]
    libraries = measure_fastest_run(sys.executable, "-c", LIBRARIES, runs=2)[0]
    rows = []
    for name, import_seconds, command in [
        ("--help", typer, ["--help"]),
        ("fit", libraries, ["fit", path, "--out", output_directory]),
        ("predict", libraries, ["predict", output_directory, path]),
    ]:
        seconds = measure_fastest_run(ASOM, *command, runs=2)[0]
        rows.append(
            [
                f"`asom {name}`",
                f"{seconds:.2f} s",
                f"{import_seconds:.2f} s",
                f"{seconds / import_seconds:.2f}",
            ]
        )
    return [
        "## A small table",
        "300 × 8, with missing values and categories. "
        f"The imports are typer's for `--help`, and otherwise `{LIBRARIES}`.",
        format_table(["Command", "Time", "Imports alone", "Ratio"], rows),
    ]


def benchmark_long_tables(directory):
    rows, output_directory = [], directory / "long"
    for n_rows in (100_000, 1_000_000):
        path = input_files.write_numeric_table(directory, n_rows, 20)
        baseline_cost = measure_command(sys.executable, "-c", BASELINE_SCRIPT, path)
        fit_cost = measure_command(ASOM, "fit", path, "--out", output_directory, "--replace")
        follow_up_costs = (
            measure_command(ASOM, "predict", output_directory, path),
            measure_command(ASOM, "refine", output_directory, "--split", 0),
        )
        rows.append(
            [
                f"{n_rows:,}",
                format_cost(baseline_cost),
                format_cost(fit_cost),
                f"{fit_cost[0] / baseline_cost[0]:.1f}",
                *map(format_cost, follow_up_costs),
            ]
        )
        path.unlink()
    return [
        "## A long table",
        "A CSV of 20 columns of numbers. The baseline is a script of `pandas.read_csv` and one scikit-learn `KMeans`.",
        format_table(["Rows", "Baseline", "`fit`", "Ratio", "`predict`", "`refine --split`"], rows),
    ]


def time_python_api(path, map_shape):
    """Return the seconds of `asom_cli.fit`, of the diagnostics within it, and of rendering the HTML report."""
    diagnostics_seconds = []

    def time_assessment(*args, **kwargs):
        seconds, assessment = time_function(lambda: assess_clusters(*args, **kwargs), max_runs=1)
        diagnostics_seconds.append(seconds)
        return assessment

    with mock.patch("asom_cli.segmentation.diagnosis.assess_clusters", time_assessment):
        seconds, result = time_function(lambda: asom_cli.fit(path, map=map_shape), max_runs=1)
    return seconds, *diagnostics_seconds, time_function(result._repr_html_, max_runs=1)[0]


def benchmark_file_types(directory):
    rows = []
    for name, write, n_rows, n_features, map_shape in FILES:
        path = write(directory, n_rows, n_features)
        cost = measure_command(
            ASOM, "fit", path, "--out", directory / "kinds", *(["--map", map_shape] if map_shape else [])
        )
        timings = [f"{seconds:.1f} s" for seconds in time_python_api(path, map_shape)]
        rows.append([name, f"{n_rows:,} × {n_features}", map_shape or "chosen", format_cost(cost), *timings])
    return [
        "## Missing values, text and FCS",
        "`asom_cli.fit` includes the diagnostics and writes nothing. "
        "The command also writes the tables, the model and the report.",
        format_table(["File", "Size", "Map", "`asom fit`", "`asom_cli.fit`", "Diagnostics", "Report"], rows),
    ]


def benchmark_compare(directory):
    rows = []
    for n_rows in (100, 1_000):
        paths = [input_files.write_labelled_table(directory, n_rows, n_features) for n_features in (4, 16)]
        directory_options = ["--out", directory / "ranking", "--cache-dir", directory / "cache"]
        command = [ASOM, "compare", *paths, "--label", "group", *directory_options]
        rows.append(
            [f"{n_rows:,}", format_cost(measure_command(*command)), format_cost(measure_command(*command))]
        )
    return [
        "## `asom compare`",
        "Two sets, of 4 and 16 columns, with the default methods and folds.",
        format_table(["Rows in each", "First run", "Again, from the cache"], rows),
    ]


def main():
    options = parse_arguments(__doc__)
    # Warm up, so that the in-process timings exclude imports.
    asom_cli.fit(np.random.default_rng(0).normal(size=(50, 2)), clusters=2)._repr_html_()
    with tempfile.TemporaryDirectory() as name:
        sections = [
            section(Path(name))
            for section in (benchmark_startup, benchmark_long_tables, benchmark_file_types, benchmark_compare)
        ]
    write_report(
        options.out / "commands.md",
        "The commands",
        "All files are synthetic. A command's time includes its start, and its memory is the peak, workers included.",
        *(paragraph for section in [benchmark_cytometry(options.data), *sections] for paragraph in section),
    )


if __name__ == "__main__":
    main()
