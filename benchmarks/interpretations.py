"""Select an interpretation of the paper, using only the battery: python -m benchmarks.interpretations

The criterion is the paper's own: the highest accuracy, as the mean over the sets. No study's data is read.
"""

import numpy as np

from asom_cli.clustering.shared.base import WeightedSamples
from asom_cli.methods.pipeline import MethodSettings, Resources, attach_density, fit_projection, run_method
from asom_cli.methods.registry import parse_method
from asom_cli.metrics.accuracy import match_clusters
from asom_cli.numeric.threads import limit_blas_threads
from asom_cli.som.coefficients import measure_density
from benchmarks.battery import load_battery
from benchmarks.measure import format_table, parse_arguments, write_report
from tests.synthetic.scoring import compute_ari, count_clusters

# The first value of each is the default. η is always on: without it the method is the paper's predecessor.
CHOICES = {
    "space": ["lattice", "prototypes"],
    "hit_weights": [True, False],
    "similarity": ["gaussian", "linear"],
    "init": ["kmeans", "random"],
    "keep": ["energy", "start"],
    "eta_update": ["cycle", "assignment"],
    "variance_factor": [1.0, 0.25, 0.5, 2.0, 4.0, 8.0, 16.0],
}
RESOURCES = Resources((0,), 1)


def compute_accuracy(classes, labels):
    """Return the accuracy after one-to-one matching, on the samples that are not noise in `classes`."""
    classes, labels = classes[classes >= 0], labels[classes >= 0]
    return np.mean(match_clusters(labels, classes, labels.max() + 1, classes.max() + 1)[labels] == classes)


def fit_asymmetric_som(X, classes):
    """Return the samples, their asymmetric SOM with its BMUs, and `classes`. All interpretations share this SOM."""
    density = measure_density(X, "auto", RESOURCES.create_rng("tau"), n_jobs=1)
    samples = attach_density(WeightedSamples(X, np.ones(len(X))), density)
    som = fit_projection(parse_method("asom+akmeans").projection, {"sampling": False}, samples, RESOURCES)
    return samples, (som, som.predict(X)), classes


def compute_mean_scores(sets, method, space, hit_weights=True, **parameters):
    """Return the mean accuracy, the mean ARI, and the fraction of `sets` with fewer clusters than classes."""
    scores = []
    for samples, projected, classes in sets:
        settings = MethodSettings(count_clusters(classes), parameters, space=space, hit_weights=hit_weights)
        labels = run_method(parse_method(method), settings, samples, RESOURCES, projected)[2]
        scores.append(
            (
                compute_accuracy(classes, labels),
                compute_ari(classes, labels),
                len(set(labels)) < count_clusters(classes),
            )
        )
    return np.mean(scores, axis=0)


def run_greedy_search(score):
    """Apply the best single change to the default until none improves `score`. Return every score computed."""
    best_choices, scores = tuple(values[0] for values in CHOICES.values()), {}
    while True:
        for index, values in enumerate(CHOICES.values()):
            for value in values:
                if (candidate := (*best_choices[:index], value, *best_choices[index + 1 :])) not in scores:
                    scores[candidate] = score(dict(zip(CHOICES, candidate, strict=True)))
        previous_best, best_choices = best_choices, max(scores, key=lambda candidate: scores[candidate][0])
        if best_choices == previous_best:
            return scores


def main():
    options = parse_arguments(__doc__)
    if not (battery := load_battery(options.data)):
        print(f"No battery in {options.data}: the table is not updated.")
        return
    with limit_blas_threads():
        datasets = [fit_asymmetric_som(*dataset) for dataset in battery.values()]
        scores_by_interpretation = run_greedy_search(
            lambda interpretation: compute_mean_scores(datasets, "asom+akmeans", **interpretation)
        )
        lattice, prototypes = (
            compute_mean_scores(datasets, "asom+kmeans", space)[0] for space in CHOICES["space"]
        )
    ranked, default = (
        sorted(scores_by_interpretation.items(), key=lambda item: -item[1][0]),
        next(iter(scores_by_interpretation.values())),
    )
    rows = [
        [
            *(str(value).lower() for value in interpretation),
            f"{mean:.4f}",
            f"{mean_ari:.3f}",
            round(collapse_rate * len(datasets)),
        ]
        for interpretation, (mean, mean_ari, collapse_rate) in ranked
    ]
    write_report(
        options.out / "reading.md",
        "One reading, chosen on the battery",
        f"Readings of `asom+akmeans` on {len(datasets)} sets of Gagolewski's clustering-data-v1. Each set is fitted "
        "whole, once, with its true k and `tau: auto`, and all readings cluster the same map. The search starts "
        "from our default and takes the single change that raises the mean accuracy most, until none does. The "
        "first row is the result. Its score here is optimistic, since it was chosen by that score.",
        f"Our default reading scores {default[0]:.4f}. Ordinary k-means on the same maps scores {lattice:.4f} on the "
        f"lattice and {prototypes:.4f} on the prototypes.",
        format_table([*CHOICES, "Accuracy", "ARI", "Sets that lost a cluster"], rows),
    )


if __name__ == "__main__":
    main()
