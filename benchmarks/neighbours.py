"""Compare exact ρ with scipy's k-d tree, and measure the error of sampled ρ: python -m benchmarks.neighbours"""

import numpy as np
from scipy.spatial import cKDTree

from asom_cli.numeric.radius_counts import count_neighbours
from asom_cli.som.coefficients import DENSITY_SUBSAMPLE_SIZE, measure_density
from benchmarks import workloads
from benchmarks.measure import format_table, parse_arguments, time_function, write_report

N_QUERIES = 4_000


def compare_with_scipy(name, X, tau):
    queries = np.random.default_rng(0).choice(len(X), N_QUERIES, replace=False)
    build_seconds, tree = time_function(lambda: cKDTree(X), max_runs=1)
    query_seconds, expected = time_function(
        lambda: tree.query_ball_point(X[queries], tau, return_length=True, workers=-1)
    )
    scipy_seconds = build_seconds + query_seconds * len(X) / N_QUERIES
    seconds, counts = time_function(lambda: count_neighbours(X, tau)[:, 0])
    np.testing.assert_array_equal(counts[queries], expected)
    label = f"{len(X):,} × {X.shape[1]} ({name}), τ = {tau}"
    return [
        label,
        f"{counts.mean():,.0f}",
        f"{scipy_seconds:.3g} s",
        f"{seconds:.3g} s",
        f"**{scipy_seconds / seconds:.1f}×**",
    ]


def measure_sampling_error(name, X):
    exact, estimate = (
        measure_density(X, "auto", np.random.default_rng(0), exact_rows=rows) for rows in (None, 1)
    )
    error = np.abs(estimate.coefficients - exact.coefficients)
    return [f"{X.shape[0]:,} × {X.shape[1]:,} ({name})", f"{error.mean():.3f}", f"{error.max():.3f}"]


def main():
    options = parse_arguments(__doc__)
    real_datasets = [data] if (data := workloads.load_ecg_windows(options, 200_000, 9)) else []
    exact = [
        compare_with_scipy(*workloads.load_power(options, 2_000_000), 0.45),
        # The signal is quantized to 0.005. At a multiple of that, ties would depend on rounding.
        *(compare_with_scipy(*named_dataset, 0.201) for named_dataset in real_datasets),
    ]
    sampled = [
        workloads.load_power(options, 100_000),
        workloads.make_blob_workload(100_000, 20),
        *((dataset_name, X[:100_000]) for dataset_name, X in real_datasets),
    ]
    write_report(
        options.out / "neighbours.md",
        "Counting neighbours (ρ)",
        f"scipy's `cKDTree.query_ball_point` on all cores, projected from {N_QUERIES:,} queries "
        "whose counts must equal ours.",
        format_table(["Workload", "Mean ρ", "scipy", "asom", "Ratio"], exact),
        "## The error of a sample",
        f"The absolute error in a, which runs from 0 to 1, with ρ from {DENSITY_SUBSAMPLE_SIZE:,} rows, "
        "at `tau: auto`.",
        format_table(
            ["Workload", "Mean error", "Largest error"], [measure_sampling_error(*data) for data in sampled]
        ),
    )


if __name__ == "__main__":
    main()
