"""Measure time and memory at ten times the rows, columns and neurons: python -m benchmarks.scaling"""

import tracemalloc

from asom_cli import SOM, MapClustering, asymmetric_coefficients
from asom_cli.methods.registry import CLUSTERERS
from benchmarks import workloads
from benchmarks.measure import format_table, parse_arguments, time_function, write_report


def measure_cost(workload):
    seconds = time_function(workload, budget_seconds=0.5)[0]
    tracemalloc.start()
    workload()
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{seconds:.3g} s, {peak_bytes / 1e6:,.0f} MB"


def benchmark_growth():
    rows = []
    for n_rows, n_features, side_length in (
        (100_000, 20, 20),
        (1_000_000, 20, 20),
        (100_000, 200, 20),
        (100_000, 20, 63),
    ):
        X, som = (
            workloads.make_blob_workload(n_rows, n_features)[1],
            SOM((side_length, side_length), random_state=0),
        )
        cases = [
            som,
            SOM((side_length, side_length), sampling=False, random_state=0),
            MapClustering(8, method="asom+akmeans", som=som, random_state=0),
        ]
        rows.append(
            [
                f"{n_rows:,}",
                n_features,
                f"{side_length * side_length:,}",
                *(measure_cost(lambda w=workload, X=X: w.fit(X)) for workload in cases),
            ]
        )
    return rows


def benchmark_estimators():
    # Shifted, since the divergences take no negative values.
    inputs = [
        X - X.min() for X in (workloads.make_blob_workload(n_rows, 5)[1] for n_rows in (2_000, 100_000))
    ]
    cases = {
        "SOM": SOM(random_state=0).fit,
        "SOM, online": SOM(training="online", random_state=0).fit,
        "asymmetric_coefficients": asymmetric_coefficients,
    } | {cls.__name__: cls(8, random_state=0).fit for cls in CLUSTERERS.values()}
    return [
        [
            name,
            *(f"{time_function(lambda w=workload, X=X: w(X), budget_seconds=0.2)[0]:.3g} s" for X in inputs),
        ]
        for name, workload in cases.items()
    ]


def main():
    write_report(
        parse_arguments(__doc__).out / "scaling.md",
        "Growth with rows, columns and neurons",
        "Synthetic blobs, 20 epochs. Memory is the peak of arrays allocated beyond the input.",
        format_table(
            ["Rows", "Columns", "Neurons", "SOM", "SOM, sampling off", "asom+akmeans"], benchmark_growth()
        ),
        "## Every estimator",
        "Synthetic blobs of 5 features, default settings, 8 clusters.",
        format_table(["Estimator", "2,000 rows", "100,000 rows"], benchmark_estimators()),
    )


if __name__ == "__main__":
    main()
