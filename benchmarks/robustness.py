"""Measure `auto` under noise, on rare clusters and on validation data: python -m benchmarks.robustness"""

import numpy as np
import pandas as pd

from asom_cli.clustering.kmeans import KMeans
from asom_cli.metrics.accuracy import compute_class_f1_scores
from asom_cli.preprocessing.inputs import load_dataset
from asom_cli.readers.options import FileOptions
from benchmarks.auto import FIRST_HELD_OUT_SEED, SEEDS, fit_auto, load_features, load_real_sets
from benchmarks.measure import format_table, parse_arguments, write_report
from tests.synthetic.conditions import CONDITIONS, CONTAMINATED
from tests.synthetic.scoring import compute_ari, count_clusters

HEADER = ["`auto`, k given", "`auto`, k not given", "k-means, k given"]


def score_methods(X, labels, seed):
    k = count_clusters(labels)
    labelings = fit_auto(X, k, seed), fit_auto(X, None, seed), KMeans(k, random_state=seed).fit_predict(X)
    return [compute_ari(labels, clusters) for clusters in labelings]


def format_scores(scores_by_set):
    """Return a table of the mean over the seeds for each set, and of the mean of those."""
    means = {name: np.mean(scores, axis=0) for name, scores in scores_by_set.items()}
    rows = [["**Mean**", *(f"**{score:.3f}**" for score in np.mean(list(means.values()), axis=0))]]
    rows += [[name, *(f"{score:.2f}" for score in scores)] for name, scores in means.items()]
    return format_table(["set", *HEADER], rows)


def generate_features(generator, seed):
    """Return the features that `asom fit` extracts from a generated table, and its labels."""
    X, labels = generator(seed)
    return load_features(pd.DataFrame(X).add_prefix("x"))[0], labels


def benchmark_noise(options):
    tables = [
        format_scores(
            {
                name: [
                    score_methods(*generate_features(generator, FIRST_HELD_OUT_SEED + seed), seed)
                    for seed in SEEDS
                ]
                for name, generator in generators.items()
            }
        )
        for generators in (CONDITIONS, CONTAMINATED)
    ]
    write_report(
        options.out / "auto-noise.md",
        "`auto` under noise and with unequal clusters",
        f"Adjusted Rand index, the mean of {len(SEEDS)} draws that development did not use, with the preprocessing "
        "of `asom fit`. Noise and outliers are fitted, but not scored. See `tests/synthetic/conditions.py`.",
        "## Four synthetic Gaussians in 5 dimensions",
        tables[0],
        "## Tables with synthetic uniform rows added",
        tables[1],
    )


def benchmark_rare(options):
    if not (path := options.data / "real" / "cells" / "flow.csv").exists():
        return
    dataset, rows = load_dataset(path, FileOptions(label="class")), []
    for k in (None, 10):
        labelings = [fit_auto(dataset.X, k, seed) for seed in SEEDS]
        scores = np.array([compute_class_f1_scores(dataset.classes, labels) for labels in labelings])
        counts = ", ".join(str(labels.max() + 1) for labels in labelings)
        summary = [scores.mean(), scores.min(axis=1).mean(), *scores.mean(axis=0)]
        rows.append(["given" if k else "not given", counts, *(f"{score:.2f}" for score in summary)])
    write_report(
        options.out / "auto-rare.md",
        "`auto` on rare cell populations",
        f"`cells/flow`, which is development data. The F1 score of each population under a one-to-one matching, "
        f"as the mean of {len(SEEDS)} seeds. Ungated events count against a cluster.",
        format_table(["k", "clusters", "mean", "lowest", *dataset.class_names], rows),
    )


def benchmark_validation(options):
    if datasets := load_real_sets(options.data, "validation"):
        write_report(
            options.out / "auto-validation.md",
            "`auto` on validation data",
            f"Adjusted Rand index, the mean of {len(SEEDS)} seeds, with the preprocessing of `asom fit`. No constant "
            "was fitted to these sets. In several, the classes are not clusters.",
            format_scores(
                {
                    name: [score_methods(*problem, seed) for seed in SEEDS]
                    for name, problem in datasets.items()
                }
            ),
        )


if __name__ == "__main__":
    sections = {"noise": benchmark_noise, "rare": benchmark_rare, "validation": benchmark_validation}
    options = parse_arguments(__doc__, list(sections))
    for section in options.only:
        sections[section](options)
