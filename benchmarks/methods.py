"""Measure each clusterer's quality and time, and the online SOM: python -m benchmarks.methods"""

import time
from functools import partial

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from PIL import Image
from scipy import sparse
from sklearn.datasets import load_digits, load_iris, make_circles

from asom_cli import SOM, CoordinateVotes, GridClustering, InputError, MapClustering
from asom_cli.methods.registry import CLUSTERERS, SAMPLE_ONLY_CLUSTERERS
from asom_cli.numeric.arrays import to_dense
from asom_cli.numeric.nearest_centroids import compute_assigned_distances, find_nearest_centroids
from asom_cli.som.lattice import Lattice
from asom_cli.som.quality import compute_topographic_error
from benchmarks.battery import load_battery
from benchmarks.measure import format_table, parse_arguments, time_function, time_peer, write_report
from tests.synthetic import shapes, wide_shapes
from tests.synthetic.scoring import compute_ari, count_clusters

SOM_METHODS = ["som+kmeans", *(f"asom+{name}" for name in CLUSTERERS if name not in SAMPLE_ONLY_CLUSTERERS)]
GALLERY_GENERATORS = (
    shapes.make_rings,
    shapes.make_spirals,
    shapes.make_ellipses,
    shapes.make_unequal_densities,
    shapes.make_noisy_worms,
)


def fit_labels(method, X, k):
    if method == "divergence-kmeans":
        X = X - np.minimum(X.min(axis=0), 0)
    if method in CLUSTERERS:
        return CLUSTERERS[method](k, random_state=0).fit(X).labels_
    return MapClustering(k, method=method, random_state=0).fit(X).labels_


def benchmark_battery(options):
    if not (datasets := load_battery(options.data)):
        return print(f"No battery in {options.data}: the table is not updated.")

    def score_method(method, k_given):
        for X, labels in datasets.values():
            start = time.perf_counter()
            try:
                score = compute_ari(
                    labels, fit_labels(method, X, count_clusters(labels) if k_given else None)
                )
            except InputError:
                score = np.nan
            yield score, time.perf_counter() - start

    rows = []
    for method in [*CLUSTERERS, *SOM_METHODS]:
        (scores_with_k, seconds), (scores_without_k, _) = (
            np.transpose(list(score_method(method, k))) for k in (True, False)
        )
        n_rejected = np.isnan(scores_with_k).sum()
        name = f"`{method}` ({n_rejected} refused)" if n_rejected else f"`{method}`"
        rows.append(
            [
                name,
                *(
                    f"{np.nan_to_num(measurements).mean():.2f}"
                    for measurements in (scores_with_k, scores_without_k, seconds)
                ),
            ]
        )
    return (
        f"Means over the {len(datasets)} sets of the battery (Gagolewski 2022), with default settings and seed 0. UCI "
        "sets are z-scored, and for `divergence-kmeans` signed features are shifted to start at 0. Objects that "
        "the reference calls noise are not scored; a method's own noise counts as one more cluster, and a refusal "
        "as 0. Times include the map and ρ. The battery is development data for `auto`.",
        format_table(["method", "ARI, k given", "ARI, k chosen", "seconds per set, k given"], rows),
    )


def benchmark_scaling(options):
    sizes, rows = (10_000, 100_000, 1_000_000), []
    models = {
        "`grid`": GridClustering(2, random_state=0),
        "`votes`, linear form": CoordinateVotes(2, form="linear", random_state=0),
    }
    for name, model in models.items():
        rows.append([name])
        for n_samples in sizes:
            X, true_labels = make_circles(n_samples, noise=0.04, factor=0.5, random_state=0)
            seconds, labels = time_function(lambda model=model, X=X: model.fit(X).labels_)
            rows[-1].append(f"{seconds:.2f} s, ARI {compute_ari(true_labels, labels):.2f}")
    return (
        "Two synthetic nested rings in 2-D, with k = 2 and the whole search. Best of several runs.",
        format_table(["method", *(f"{n_samples:,} rows" for n_samples in sizes)], rows),
    )


def train_asom(X, side, initial_prototypes, epochs):
    som = SOM(
        (side, side),
        lattice="rect",
        training="online",
        epochs=epochs,
        init=initial_prototypes,
        sampling=False,
    )
    return som.set_params(random_state=0).fit(X).prototypes_


def benchmark_online(options):
    words = sparse.csr_array(wide_shapes.make_topics()[0][::2][:500])
    inputs = [
        ("iris", load_iris().data, 6, 40),
        ("digits", load_digits().data, 10, 5),
        ("synthetic topics, dense", words.toarray(), 8, 4),
        ("synthetic topics, CSR", words, 8, 4),
    ]

    def evaluate_map(timing, X, side):
        seconds, prototypes = timing
        error = compute_assigned_distances(X, prototypes, find_nearest_centroids(X, prototypes)).mean()
        return seconds, error, compute_topographic_error(X, prototypes, Lattice(side, side, "rect"), 1)

    rows = []
    for name, X, side, epochs in inputs:
        initial_prototypes = to_dense(X[np.random.default_rng(0).choice(X.shape[0], side**2, replace=False)])
        asom_results = evaluate_map(
            time_function(partial(train_asom, X, side, initial_prototypes, epochs)), X, side
        )
        peer_results = evaluate_map(
            time_peer("maps.train_online_minisom", X, side, initial_prototypes, epochs), X, side
        )
        sizes = [f"{name}, {X.shape[0]:,} × {X.shape[1]:,}", f"{side}×{side}", f"{epochs * X.shape[0]:,}"]
        pairs = [
            f"{asom_value:.3f} / {peer_value:.3f}"
            for asom_value, peer_value in zip(asom_results, peer_results, strict=True)
        ]
        rows.append([*sizes, f"{peer_results[0] / asom_results[0]:.1f}×", *pairs])
    return (
        "asom / MiniSom, with the same rectangular map, start, schedules and order of rows; best of several "
        "runs. QE is the quantization error and TE the topographic error. MiniSom takes sparse "
        "rows as a dense array.",
        format_table(["input", "map", "steps", "speed", "seconds", "QE", "TE"], rows),
    )


def plot_gallery(path):
    methods, palette = [*CLUSTERERS, "asom+akmeans"], colormaps["tab10"].colors
    colours = np.array([*palette[:7], *palette[8:], (0.0, 0.0, 0.0), (0.8, 0.8, 0.8)])
    figure = Figure((7.6, 1.3 * len(methods)), layout="constrained")
    figure.suptitle("Synthetic shapes, k given. Grey is noise; the number is the ARI.", fontsize=11)
    for column, shape in zip(
        figure.subplots(len(methods), len(GALLERY_GENERATORS)).T, GALLERY_GENERATORS, strict=True
    ):
        X, true_labels = shape(0)
        column[0].set_title(shape.__name__.removeprefix("make_").replace("_", " "), fontsize=10)
        for ax, method in zip(column, methods, strict=True):
            labels, subsample = (
                fit_labels(method, X, count_clusters(true_labels)),
                slice(None, None, len(X) // 2500 + 1),
            )
            point_colours = colours[np.where(labels < 0, -1, labels % 10)]
            ax.scatter(*X[subsample].T, s=2.5, c=point_colours[subsample], linewidths=0)
            ax.set(xticks=[], yticks=[], ylabel=method if shape is GALLERY_GENERATORS[0] else None)
            ax.yaxis.label.set_size(9)
            score = f"{round(compute_ari(true_labels, labels), 2) + 0:.2f}"
            label_box = {"facecolor": "white", "edgecolor": "none", "pad": 1, "alpha": 0.8}
            ax.text(0.98, 0.03, score, transform=ax.transAxes, ha="right", size=8, bbox=label_box)
    figure.savefig(path, dpi=110)
    # A palette makes the file a third as large.
    Image.open(path).convert("RGB").quantize(96, dither=Image.Dither.NONE).save(path, optimize=True)


def main():
    sections = {
        "battery": (benchmark_battery, "Every method on the battery"),
        "scaling": (benchmark_scaling, "Grid and votes on long input"),
        "online": (benchmark_online, "The online map beside MiniSom"),
    }
    options = parse_arguments(__doc__, [*sections, "gallery"])
    for name, (measure, title) in sections.items():
        if name in options.only and (paragraphs := measure(options)):
            write_report(options.out / f"methods-{name}.md", title, *paragraphs)
    if "gallery" in options.only:
        options.out.mkdir(parents=True, exist_ok=True)
        plot_gallery(options.out / "gallery.png")


if __name__ == "__main__":
    main()
