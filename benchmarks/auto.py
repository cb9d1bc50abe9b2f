"""Compare the default method with standard clusterers on each data set: python -m benchmarks.auto"""

from functools import partial
from itertools import combinations
from pathlib import Path

import joblib
import numpy as np
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

from asom_cli import AutoClustering, asymmetric_coefficients
from asom_cli.clustering.auto.estimator import Auto
from asom_cli.methods.pipeline import Resources
from asom_cli.preprocessing.inputs import load_dataset
from asom_cli.preprocessing.order import compute_canonical_order
from asom_cli.readers.options import FileOptions
from benchmarks.battery import load_battery
from benchmarks.measure import format_table, parse_arguments, time_function, write_report
from benchmarks.peers import call_peer
from tests.synthetic import shapes, wide_shapes
from tests.synthetic.scoring import compute_ari, count_clusters

SEEDS = range(5)
FIRST_HELD_OUT_SEED = 100
"""Development drew its synthetic sets, and its samples of the real ones, from seeds below this."""
SUBSAMPLE_SEEDS = range(FIRST_HELD_OUT_SEED, FIRST_HELD_OUT_SEED + 8)
FAMILIES = [
    family
    for module in (shapes, wide_shapes)
    for name, family in vars(module).items()
    if getattr(family, "__module__", None) == module.__name__ and name[0] != "_"
]
PEER_ROWS = 5_000
PEER_SOURCES = [Path(__file__).parent / "peers" / name for name in ("clusterers.py", "requirements.txt")]
PEER_TIMEOUT = 30
METHOD = (
    "Adjusted Rand index; rows without a class are not scored. `auto` is the mean of {seeds}. The peers are in "
    f"`benchmarks/peers/clusterers.py`, and run once, on the same features and at most {PEER_ROWS:,} rows: "
    "50 principal components if there are more, and for sparse rows 100 SVD components of unit length. "
    '"Best peer" is the best for that set, chosen with the labels. "Loss" is its lead over `auto`, if 0.01 or more.'
)


def fit_auto(X, k, seed, weights=None):
    """Return the labels of `asom fit --seed`, without fitting its SOM or writing its report."""
    order, labels = compute_canonical_order(X), np.empty(X.shape[0], int)
    model = Resources((seed, 0), 1).build_estimator("auto", Auto, {"n_clusters": k}, "auto")
    labels[order] = model.fit(X[order], sample_weight=None if weights is None else weights[order]).labels_
    return labels


def load_features(path, label=None):
    """Return the features that `asom fit` extracts from `path`, and the classes, with -1 for a missing class."""
    data = load_dataset(path, FileOptions(label=label))
    return data.X[~data.is_empty], None if data.classes is None else data.classes[~data.is_empty]


@joblib.Memory("build/peers", verbose=0).cache
def score_peer_group(X, labels, group, sources):
    """Return each peer's ARI. Cached on disk until the data or the peers' `sources` change."""
    k, indices = count_clusters(labels), np.random.default_rng(0).permutation(len(labels))[:PEER_ROWS]
    X, labels = X[indices], labels[indices]
    if sparse.issparse(X):
        X = normalize(TruncatedSVD(100, random_state=0).fit_transform(X))
    elif X.shape[1] > 50:
        X = PCA(50, random_state=0).fit_transform(X)
    labels_by_peer = call_peer(f"clusterers.{group}", X.astype(np.float64), k)[1]
    return {peer: compute_ari(labels, clusters) for peer, clusters in labels_by_peer.items()}


def score_peers(X, labels, groups):
    sources = [path.read_text() for path in PEER_SOURCES]
    return {
        key: score for group in groups for key, score in score_peer_group(X, labels, group, sources).items()
    }


def compare_with_peers(sets, groups=("cluster_features",), seeds=SEEDS):
    """Return report sections with and without k given, for `sets` of the form {name: (X, labels)}."""
    peer_scores, sections = {name: score_peers(*problem, groups) for name, problem in sets.items()}, []
    for is_k_given in (True, False):
        names = [name for with_k, name in next(iter(peer_scores.values())) if with_k == is_k_given]
        scores = {}
        for name, (X, labels) in sets.items():
            auto_score = np.mean(
                [
                    compute_ari(labels, fit_auto(X, count_clusters(labels) if is_k_given else None, seed))
                    for seed in seeds
                ]
            )
            other_scores = [peer_scores[name][is_k_given, peer] for peer in names]
            scores[name] = [auto_score, *other_scores, max(other_scores)]
        rows = [["**Mean**", *(f"**{x:.3f}**" for x in np.mean(list(scores.values()), axis=0)), ""]]
        for name, row in scores.items():
            loss = row[-1] - row[0]
            rows.append([name, *(f"{x:.2f}" for x in row), f"{loss:.2f}" if loss >= 0.01 else ""])
        sections += ["## k given" if is_k_given else "## k not given"]
        sections += [format_table(["set", "auto", *names, "best peer", "loss"], rows)]
    return sections


def measure_stability(X):
    """Return the cluster counts of refits on 95% subsamples, and their mean pairwise ARI on the shared samples."""
    n_samples = X.shape[0]
    refit_labels = np.full((len(SUBSAMPLE_SEEDS), n_samples), -1)
    for labels, seed in zip(refit_labels, SUBSAMPLE_SEEDS, strict=True):
        indices = np.random.default_rng(seed).permutation(n_samples)[: int(0.95 * n_samples)]
        labels[indices] = fit_auto(X[indices], None, seed)
    pairs = [pair[:, (pair >= 0).all(axis=0)] for pair in map(np.array, combinations(refit_labels, 2))]
    return ", ".join(map(str, refit_labels.max(axis=1) + 1)), np.mean(
        [adjusted_rand_score(*pair) for pair in pairs]
    )


def load_real_sets(directory, collection="real"):
    """Load the files in DIR/COLLECTION/KIND. The class is the column `class`, or the svmlight target."""
    return {
        f"{path.parent.name}/{path.stem}": load_features(
            path, None if path.suffix == ".svmlight" else "class"
        )
        for path in sorted(Path(directory, collection).glob("*/*"))
        if path.parent.name != "unlabelled"
    }


def benchmark_real(options):
    if sets := load_real_sets(options.data):
        write_report(
            options.out / "auto-real.md",
            "`auto` on real data",
            "[Development data](../../docs/auto.md#the-data), with the features that `asom fit` makes by default.",
            METHOD.format(seeds=f"{len(SEEDS)} seeds"),
            *compare_with_peers(sets, ("cluster_features", "cluster_umap_embedding")),
        )


def benchmark_stability(options):
    if not (sets := load_real_sets(options.data)):
        return
    results = {name: measure_stability(X) for name, (X, _) in sets.items()}
    mean = np.mean([score for _, score in results.values()])
    for path in sorted(Path(options.data, "real", "unlabelled").glob("*.csv")):
        results[f"unlabelled/{path.stem}"] = measure_stability(load_features(path)[0])
    rows = [[name, counts, f"{score:.2f}"] for name, (counts, score) in results.items()]
    write_report(
        options.out / "auto-stability.md",
        "Whether `auto` finds the same clusters again",
        f"{len(SUBSAMPLE_SEEDS)} fits without k, each on its own 95% of the rows and with its own seed. "
        "Agreement is the mean adjusted Rand index of two fits, on the rows that they share.",
        format_table(
            ["set", "k", "agreement"], [["**Mean of the labelled sets**", "", f"**{mean:.3f}**"], *rows]
        ),
    )


def benchmark_battery(options):
    if not (sets := load_battery(options.data)):
        return
    weighted = [
        compute_ari(
            labels, fit_auto(X, count_clusters(labels), 0, asymmetric_coefficients(X, random_state=0))
        )
        for X, labels in sets.values()
    ]
    write_report(
        options.out / "auto-battery.md",
        "`auto` on the battery of shapes",
        "Development data: sets of Gagolewski's clustering-data-v1, the UCI tables z-scored.",
        METHOD.format(seeds=f"{len(SEEDS)} seeds"),
        *compare_with_peers(sets),
        f"With each object weighted by the paper's a, and k given, one seed of `auto` scores {np.mean(weighted):.3f}.",
    )


def benchmark_synthetic(options):
    write_report(
        options.out / "auto-synthetic.md",
        "`auto` on synthetic data",
        "`auto` was developed on these families, but not on these draws from them.",
        METHOD.format(seeds="2 seeds"),
        *compare_with_peers(
            {family.__name__.removeprefix("make_"): family(FIRST_HELD_OUT_SEED) for family in FAMILIES},
            seeds=range(2),
        ),
    )


def benchmark_speed(options, n_rows=100_000, timeout=PEER_TIMEOUT):
    rows, make_dataset = [], partial(make_blobs, n_features=20, centers=8, cluster_std=4, random_state=0)
    for size in (n_rows // 10, n_rows, 10 * n_rows):
        X, labels = make_dataset(size)
        for k in (8, None):
            seconds, predicted_labels = time_function(
                partial(AutoClustering(k, random_state=0).fit_predict, X)
            )
            name = "auto, k given" if k else "auto, k not given"
            rows.append([name, f"{size:,}", f"{seconds:.1f}", f"{compute_ari(labels, predicted_labels):.2f}"])
    X, labels = make_dataset(n_rows)
    for name, peer in (("spectral, k given", "run_spectral"), ("HDBSCAN", "run_hdbscan")):
        try:
            seconds, predicted_labels = call_peer(f"clusterers.{peer}", X, 8, timeout=timeout)
            rows.append(
                [name, f"{n_rows:,}", f"{seconds:.1f}", f"{compute_ari(labels, predicted_labels):.2f}"]
            )
        except TimeoutError:
            rows.append([name, f"{n_rows:,}", f"over {timeout}", ""])
    write_report(
        options.out / "auto-speed.md",
        "The speed of `auto`",
        "Eight synthetic Gaussian clouds in 20 dimensions. Times of `auto` include its map.",
        format_table(["method", "rows", "seconds", "ARI"], rows),
    )


if __name__ == "__main__":
    sections = {
        section.__name__.removeprefix("benchmark_"): section
        for section in (
            benchmark_real,
            benchmark_stability,
            benchmark_battery,
            benchmark_synthetic,
            benchmark_speed,
        )
    }
    options = parse_arguments(__doc__, list(sections))
    for section in options.only:
        sections[section](options)
