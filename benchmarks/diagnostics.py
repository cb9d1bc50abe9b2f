"""Measure the accuracy of the cluster tendency test and of the confidence: python -m benchmarks.diagnostics"""

import itertools
from collections import Counter

import numpy as np
from matplotlib.figure import Figure
from scipy import sparse
from sklearn.preprocessing import scale

from asom_cli import MapClustering
from asom_cli.diagnostics.assessment import assess_clusters
from benchmarks.auto import load_real_sets
from benchmarks.measure import format_table, parse_arguments, write_report
from tests.synthetic import unclustered
from tests.synthetic.scoring import compute_ari, count_clusters
from tests.synthetic.tendency import assess_tendency, make_gaussian_clusters

FEATURE_COUNTS = (2, 3, 5, 10, 20, 50)
SAMPLE_COUNTS = (50, 150, 500, 2_000)
SEEDS = range(3, 6)
"""Development did not use these seeds."""
METHODS = ("auto", "asom+akmeans")
CONFIDENCE_BIN_EDGES = (0, 0.4, 0.6, 0.8, 0.95, 1)


def benchmark_unclustered(options):
    rows, overall_counts = [], Counter()
    for index, generator in enumerate(unclustered.GENERATORS):
        level_counts = {n_features: Counter() for n_features in FEATURE_COUNTS}
        for n_features, n, seed in itertools.product(FEATURE_COUNTS, SAMPLE_COUNTS, SEEDS):
            X = generator(np.random.default_rng([index, n_features, n, seed]), n, n_features)
            level_counts[n_features][
                assess_tendency(X if sparse.issparse(X) else scale(X), [n, n_features, seed, index, 1])
            ] += 1
        total = sum(level_counts.values(), Counter())
        overall_counts += total
        rows.append(
            [
                generator.__name__.removeprefix("make_").replace("_", " "),
                *(level_counts[n_features]["none"] for n_features in FEATURE_COUNTS),
            ]
        )
        rows[-1] += [f"{total['none'] / total.total():.0%}", total["clear"]]
    return (
        f"Synthetic data without clusters (`tests/synthetic/unclustered.py`), z-scored, with "
        f"{', '.join(f'{n:,}' for n in SAMPLE_COUNTS)} rows and {len(SEEDS)} seeds. "
        f"A cell counts the runs out of {len(SAMPLE_COUNTS) * len(SEEDS)} that got `none`. Of all "
        f"{overall_counts.total()} runs, {overall_counts['none'] / overall_counts.total():.1%} got `none`.",
        format_table(
            [
                "kind",
                *(f"{n_features} features" for n_features in FEATURE_COUNTS),
                "`none`",
                "runs with `clear`",
            ],
            rows,
        ),
    )


def benchmark_clustered(options):
    distances, rows = (3, 4, 5, 6, 8), []
    for k, cluster_size in ((2, 15), (2, 100), (2, 1_000), (3, 50), (5, 100), (10, 100), (30, 60)):
        rows.append([f"{k} × {cluster_size:,}"])
        for distance in distances:
            level_counts = Counter(
                assess_tendency(
                    make_gaussian_clusters(
                        np.random.default_rng([k, n_features]), k, cluster_size, n_features, distance
                    )
                )
                for n_features in FEATURE_COUNTS
            )
            rows[-1].append(f"{level_counts['clear']} / {level_counts['weak']} / {level_counts['none']}")
    return (
        f"Synthetic round Gaussian clusters, one run for each of {', '.join(map(str, FEATURE_COUNTS))} features. "
        "A cell counts `clear` / `weak` / `none`. Columns give the distance between the nearest two centres, in "
        "standard deviations. At 2, two clusters merge into one peak.",
        format_table(["clusters × rows", *distances], rows),
    )


def evaluate_held_out(X, classes, method):
    """Fit on 80% of `X`. Return the assessment, the ARI, and the held-out confidence and correctness."""
    train_indices, test_indices = np.split(
        np.random.default_rng(0).permutation(np.flatnonzero(classes >= 0)), [(classes >= 0).sum() * 4 // 5]
    )
    estimator = MapClustering(count_clusters(classes), method=method, random_state=0).fit(X[train_indices])
    assessment = assess_clusters(estimator, X[train_indices], estimator.labels_, 0)
    counts = np.zeros((estimator.labels_.max() + 1, classes.max() + 1))
    np.add.at(counts, (estimator.labels_, classes[train_indices]), 1)
    labels = estimator.predict(X[test_indices])
    is_correct = counts.argmax(axis=1)[labels] == classes[test_indices]
    return (
        assessment,
        compute_ari(classes[train_indices], estimator.labels_),
        assessment.confidence_model.compute_confidence(X[test_indices], labels),
        is_correct,
    )


def benchmark_real(options):
    if not (sets := load_real_sets(options.data)):
        return print(f"No real sets in {options.data}: the table is not updated.")
    rows, outcomes, verdicts = [], {method: [] for method in METHODS}, Counter()
    for name, (X, classes) in sets.items():
        for method in METHODS:
            assessment, score, confidence, is_correct = evaluate_held_out(X, classes, method)
            outcomes[method].append([confidence, is_correct, np.full(len(is_correct), 1 / len(is_correct))])
            if method == METHODS[0]:
                low, _, high = map(
                    np.mean, np.array_split(is_correct[np.argsort(confidence, kind="stable")], 3)
                )
                verdicts[np.sign(high - low)] += 1
                figures = [
                    f"{score:.2f}",
                    f"{assessment.summary['stability']:.2f}",
                    f"{low:.0%}",
                    f"{high:.0%}",
                ]
                rows.append([name, assessment.summary["structure"], *figures])
    curves = {method: compute_calibration_curve(*np.hstack(arrays)) for method, arrays in outcomes.items()}
    plot_calibration(curves, options.out / "trust-confidence.png")
    bin_names = [f"{low:g} to {high:g}" for low, high in itertools.pairwise(CONFIDENCE_BIN_EDGES)]
    return (
        f"The {len(sets)} real sets, which are development data, with the features of `asom fit` and k given. Each "
        "method is fitted on 80% of the rows, and the others are new. A new row is right if its class is the most "
        "frequent one in its cluster. Every set weighs the same.",
        "![The share of new rows that are right rises with their confidence](trust-confidence.png)",
        format_table(
            ["confidence", *bin_names],
            [
                [f"`{method}`: right (share of rows)", *(f"{r:.0%} ({s:.0%})" for _, r, s in points.T)]
                for method, points in curves.items()
            ],
        ),
        f"With `auto`, the most confident third of the new rows is right more often than the least confident third "
        f"on {verdicts[1]} sets, as often on {verdicts[0]}, and less often on {verdicts[-1]}.",
        format_table(
            ["set", "structure", "ARI", "stability", "right, lowest third", "right, highest third"], rows
        ),
    )


def compute_calibration_curve(confidence, is_correct, weights):
    """Return the mean confidence, the accuracy and the sample fraction per bin, of shape (3, n_bins)."""
    bin_indices = np.digitize(confidence, CONFIDENCE_BIN_EDGES[1:-1])
    total, *sums = (
        np.bincount(bin_indices, weights * values, len(CONFIDENCE_BIN_EDGES) - 1)
        for values in (1, confidence, is_correct)
    )
    return np.array([*(sums / total), total / total.sum()])


def plot_calibration(curves, path):
    figure = Figure((5, 3.8), layout="constrained")
    ax = figure.subplots()
    for method, (confidence, accuracy, _) in curves.items():
        ax.plot(confidence, accuracy, "o-", label=method)
    ax.set(xlim=(0, 1), ylim=(0, 1), xlabel="Confidence of a new row", ylabel="Share that is right")
    ax.grid(alpha=0.3)
    ax.legend(loc="lower right")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=110)


def main():
    sections = {
        "noise": (benchmark_unclustered, "The cluster tendency test on data without clusters"),
        "groups": (benchmark_clustered, "The cluster tendency test on data with clusters"),
        "real": (benchmark_real, "Cluster tendency, stability and confidence on real data"),
    }
    options = parse_arguments(__doc__, list(sections))
    for name, (measure, title) in sections.items():
        if name in options.only and (paragraphs := measure(options)):
            write_report(options.out / f"trust-{name}.md", title, *paragraphs)


if __name__ == "__main__":
    main()
