"""Compare SOM training with other libraries, at equal lattice, initialization and sigma: python -m benchmarks.maps"""

from functools import partial

import matplotlib.pyplot as plt
import numpy as np
from scipy import sparse

from asom_cli import SOM
from asom_cli.numeric.nearest_centroids import compute_assigned_distances, find_nearest_centroids
from asom_cli.numeric.threads import map_in_threads, resolve_thread_count
from asom_cli.som.initialization import initialize_prototypes
from asom_cli.som.lattice import Lattice, choose_default_shape
from asom_cli.som.quality import compute_topographic_error
from benchmarks import workloads
from benchmarks.measure import format_table, parse_arguments, time_function, time_peer, write_report
from benchmarks.peers import call_peer

EPOCHS = 10
N_SEEDS = 5
MINISOM_ROWS = 300
METHOD = f"""{EPOCHS} epochs on a rectangular map, the one lattice that all peers have, from one PCA initialization,
with sigma falling from half the side to 1. Best of several runs, on all cores, on float32 rows. QE is the quantization
error and TE the topographic error, measured by asom on each tool's prototypes; with sampling they are means over
{N_SEEDS} seeds. A ratio counts only if our QE is within 1% of the peer's or better, and our TE within 0.02 or better.
fastersom's `fit` includes one more BMU search, for its labels."""


def train_asom(X, side, initial_prototypes, sampling=True, seed=0):
    shape, sigma = (side, side), (side / 2, 1)
    som = SOM(
        shape,
        lattice="rect",
        epochs=EPOCHS,
        sigma=sigma,
        init=initial_prototypes,
        sampling=sampling,
        random_state=seed,
    )
    return som.fit(X).prototypes_


def compute_map_errors(X, prototypes, side):
    """Return (quantization error, topographic error). Prototypes that overflowed in a peer are moved out of range."""
    is_bounded = np.abs(prototypes).max(axis=1) < 10 * abs(X).max()
    prototypes = np.where(is_bounded[:, None], prototypes, 10 * abs(X).max())
    distances = compute_assigned_distances(X, prototypes, find_nearest_centroids(X, prototypes, -1))
    return distances.mean(), compute_topographic_error(X, prototypes, Lattice(side, side, "rect"), -1)


def compare_with_fastest_peer(name, X, side, budget_seconds=1.5):
    """Return (table row, arguments for the other comparisons, speedups with and without sampling)."""
    initial_prototypes = initialize_prototypes(
        X, Lattice(side, side, "rect"), "pca", np.random.default_rng(0)
    ).astype(np.float32)
    peer_name, peer = (
        ("sparse-som", "train_sparse_som") if sparse.issparse(X) else ("fastersom", "train_fastersom")
    )
    peer_time, prototypes = time_peer(
        f"maps.{peer}", X, side, initial_prototypes, EPOCHS, budget_seconds=2 * budget_seconds
    )
    peer_qe, peer_te = compute_map_errors(X, prototypes, side)
    label = f"{X.shape[0]:,} × {X.shape[1]:,}, {side}×{side} ({name})"
    row, ratios, times = (
        [label, f"{peer_name}: {peer_time:.3g} s, QE {peer_qe:.4g}, TE {peer_te:.3f}"],
        [],
        [],
    )
    for sampling in (True, False):
        seconds, prototypes = time_function(
            lambda sampling=sampling: train_asom(X, side, initial_prototypes, sampling), budget_seconds
        )
        other_prototypes = (
            [train_asom(X, side, initial_prototypes, seed=seed) for seed in range(1, N_SEEDS)]
            if sampling
            else []
        )
        qe, te = np.mean(
            [compute_map_errors(X, codebook, side) for codebook in (prototypes, *other_prototypes)], axis=0
        )
        has_equal_quality = qe <= 1.01 * peer_qe and te <= peer_te + 0.02
        ratio = (
            f"**{peer_time / seconds:.1f}×**"
            if has_equal_quality
            else f"{peer_time / seconds:.1f}×, quality not equal"
        )
        row.append(f"{ratio}: {seconds:.3g} s, QE {qe:.4g}, TE {te:.3f}")
        ratios.append(peer_time / seconds if has_equal_quality else np.nan)
        times.append(seconds)
    print(*row, sep="\n  ", flush=True)
    return row, (label, X, side, initial_prototypes, times[0]), ratios


def format_summary(runs, ratios):
    """Return the summary table of the real sets. A set of unequal quality has a ratio of NaN, and is excluded."""
    rows = []
    for name, speedups in zip(("Default", "Sampling off"), np.transpose(ratios), strict=True):
        worst_index, geometric_mean = np.nanargmin(speedups), np.exp(np.nanmean(np.log(speedups)))
        worst_case_text = f"{speedups[worst_index]:.1f}×: {runs[worst_index][0]}"
        rows.append([name, f"{geometric_mean:.1f}×", worst_case_text, f"{np.nanmax(speedups):.1f}×"])
    return format_table(["Setting", "Geometric mean", "Worst", "Best"], rows)


def measure_sampling_error(name, X, side):
    """Return a row of the mean and maximum relative QE increase from sampling, for each initialization."""
    row, X_evaluation = (
        [f"{X.shape[0]:,} × {X.shape[1]:,}, {side}×{side} ({name})"],
        X[:: len(X) // 5_000 + 1],
    )
    for init in ("pca", "sample", "range"):
        initial_prototypes = initialize_prototypes(
            X, Lattice(side, side, "rect"), init, np.random.default_rng(0)
        )
        maps = [
            train_asom(X, side, initial_prototypes, sampling=False),
            *(train_asom(X, side, initial_prototypes, seed=seed) for seed in range(N_SEEDS)),
        ]
        unsampled_error, *sampled_errors = (
            compute_assigned_distances(
                X_evaluation, codebook, find_nearest_centroids(X_evaluation, codebook)
            ).mean()
            for codebook in maps
        )
        relative_errors = np.array(sampled_errors) / unsampled_error - 1
        row.append(f"{relative_errors.mean():+.1%}, worst {relative_errors.max():+.1%}")
    return row


def compare_with_slower_peers(label, X, side, initial_prototypes, asom_seconds):
    # The first call compiles.
    call_peer("maps.train_python_som", X[:1000], side, initial_prototypes, EPOCHS)
    seconds, prototypes = time_peer(
        "maps.train_python_som", X, side, initial_prototypes, EPOCHS, budget_seconds=0.1
    )
    # MiniSom's batch training is a Python loop over the rows, so its time is proportional to them.
    X_subset = X[: MINISOM_ROWS // (1 + X.shape[1] // 200)]
    X_projected = (
        call_peer("maps.train_minisom", X_subset, side, initial_prototypes, EPOCHS)[0]
        * len(X)
        / len(X_subset)
    )
    quality = "QE {:.4g}, TE {:.3f}".format(*compute_map_errors(X, prototypes, side))
    return [
        label,
        f"{seconds / asom_seconds:.0f}×: {seconds:.3g} s, {quality}",
        f"{X_projected / asom_seconds:,.0f}×: {X_projected:.3g} s",
    ]


def compare_with_matmul(label, X, side, initial_prototypes, _):
    """Time the BMU search against the matrix product alone, at its fastest block size and threading."""
    transposed_prototypes = np.ascontiguousarray(initial_prototypes.T)

    def multiply_in_blocks(X_part, block_size):
        out = np.empty((block_size, side * side), np.float32)
        for block_start in range(0, len(X_part), block_size):
            rows = X_part[block_start : block_start + block_size]
            np.dot(rows, transposed_prototypes, out=out[: len(rows)])

    def multiply_in_threads(block_size):
        list(
            map_in_threads(
                lambda X_part: multiply_in_blocks(X_part, block_size),
                np.array_split(X, resolve_thread_count(-1)),
                -1,
            )
        )

    strategies = (lambda block_size: multiply_in_blocks(X, block_size), multiply_in_threads)
    matmul_seconds = min(
        time_function(partial(strategy, block_size), budget_seconds=0.2)[0]
        for strategy in strategies
        for block_size in (512, 2048, 8192)
    )
    search_seconds = time_function(
        lambda: find_nearest_centroids(X, initial_prototypes, -1), budget_seconds=1
    )[0]
    return [
        label,
        f"{matmul_seconds * 1e3:.3g} ms",
        f"{search_seconds * 1e3:.3g} ms",
        f"{search_seconds / matmul_seconds:.2f}",
    ]


def plot_speedups(labels, ratios, path):
    figure, ax = plt.subplots(figsize=(8, 0.4 * len(labels) + 1.1), layout="constrained")
    positions = np.arange(len(labels))
    for column, (name, colour) in enumerate((("default", "#0072B2"), ("sampling off", "#E69F00"))):
        bars = ax.barh(
            positions + 0.38 * (column - 0.5), np.array(ratios)[:, column], 0.38, label=name, color=colour
        )
        ax.bar_label(bars, fmt="%.1f×", padding=2, fontsize=8)
        for position in positions[np.isnan(np.array(ratios)[:, column])]:
            ax.text(1.3, position + 0.38 * (column - 0.5), "quality not equal", va="center", fontsize=8)
    ax.set_yticks(positions, labels, fontsize=9)
    ax.axvline(1, color="black", linewidth=0.8)
    ax.set(xlabel="times as fast as the fastest peer, at equal quality", xmargin=0.1)
    ax.invert_yaxis()
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(frameon=False, loc="center right")
    figure.savefig(path, dpi=110)


def main():
    options = parse_arguments(__doc__)
    real_datasets = [
        (name, X, choose_default_shape(len(X))[0]) for name, X in workloads.load_dense_real_sets(options)
    ]
    real_rows, real_runs, real_ratios = zip(
        *(compare_with_fastest_peer(*workload, 0.4) for workload in real_datasets), strict=True
    )
    cases = [
        (workloads.load_power(options, 500_000), 20),
        (workloads.load_ecg_windows(options, 100_000, 34), 30),
        (workloads.make_blob_workload(100_000, 34), 30),
        (workloads.load_ecg_windows(options, 20_000, 784), 20),
        (workloads.make_blob_workload(20_000, 784), 20),
        (workloads.load_text(options), 20),
    ]
    rows, runs, ratios = zip(
        *(compare_with_fastest_peer(*data, side_length) for data, side_length in cases if data), strict=True
    )
    dense_runs = [
        run for run in (real_runs[0], *runs) if not sparse.issparse(run[1]) and "blobs" not in run[0]
    ]
    long_sets = [workload for workload in real_datasets if len(workload[1]) > 1_000] + [
        (*workloads.make_blob_workload(25_000, 600), 14)
    ]
    header = ["Workload", "Fastest peer", "asom, default", "asom, sampling off"]
    write_report(
        options.out / "maps.md",
        "Training a map",
        METHOD,
        "![The ratios in the tables below, as bars](maps.png)",
        "## Real tables",
        "Every dense set of 100,000 values or more, unscaled, on a map of the default size.",
        format_summary(real_runs, real_ratios),
        format_table(header, real_rows),
        "## Large inputs",
        format_table(header, rows),
        "## What sampling costs",
        f"The change in QE against an unsampled map from the same initialization, over {N_SEEDS} seeds.",
        format_table(
            ["Workload", "PCA initialization", "Sampled rows", "Random initialization"],
            [measure_sampling_error(*workload) for workload in long_sets],
        ),
        "## Other peers",
        f"How many times as fast asom's default is. MiniSom's time is projected from at most {MINISOM_ROWS:,} rows.",
        format_table(
            ["Workload", "python-som with numba", "MiniSom"],
            [compare_with_slower_peers(*run) for run in dense_runs],
        ),
        "## The BMU search and a bare float32 product",
        format_table(
            ["Workload", "Product alone", "BMU search", "Ratio"],
            [compare_with_matmul(*run) for run in dense_runs],
        ),
    )
    plot_speedups([run[0] for run in real_runs + runs], real_ratios + ratios, options.out / "maps.png")


if __name__ == "__main__":
    main()
