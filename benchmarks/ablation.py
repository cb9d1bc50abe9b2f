"""Remove each part of `auto` in turn, and cross-validate its two weights by family: python -m benchmarks.ablation"""

from unittest import mock

import numpy as np

from asom_cli.clustering.auto import estimator, mixture, partitioning, selection
from asom_cli.clustering.auto.classifier import fit_classifier
from asom_cli.clustering.auto.partitioning import Partitioner
from benchmarks.auto import FAMILIES, FIRST_HELD_OUT_SEED, load_real_sets
from benchmarks.battery import load_battery
from benchmarks.measure import format_table, parse_arguments, write_report
from tests.synthetic.conditions import CONDITIONS, CONTAMINATED
from tests.synthetic.scoring import compute_ari, count_clusters

MAX_SAMPLES = 1_000
PREPARATION_ABLATIONS = {
    "background removal": (estimator, "find_background", lambda X, rng: np.zeros(len(X), bool)),
    "jitter": (estimator, "jitter_discrete_features", lambda X, rng: X),
}
PARTITION_ABLATIONS = {
    "background component": (
        mixture.MixtureFitter,
        "_run_e_step",
        lambda self, log_joint, _: RUN_E_STEP(self, log_joint, 0),
    ),
    "heavy tails": (mixture, "DEGREES_OF_FREEDOM", 1e6),
    "covariance shrinkage": (mixture, "POOLED_SHRINKAGE", 1e-3),
    "initialization weighted by a^-0.5": (
        Partitioner,
        "fit_spherical",
        lambda self, starts: FIT_SPHERICAL(self, starts[1:]),
    ),
    "initializations from the graph": (
        Partitioner,
        "fit_student",
        lambda self, starts: FIT_STUDENT(self, starts[:1]),
    ),
    "graph cuts": (partitioning, "MAX_CONDUCTANCE", -1),
    "k-means on a continuum": (partitioning, "MIN_LIKELIHOOD_GAIN", -np.inf),
}
RUN_E_STEP, FIT_SPHERICAL, FIT_STUDENT = (
    mixture.MixtureFitter._run_e_step,
    Partitioner.fit_spherical,
    Partitioner.fit_student,
)
SEPARATION_WEIGHTS = (0.5, 1, 2, 4)
ENTROPY_WEIGHTS = (0, 0.03, 0.06, 0.09, 0.15)


def load_families(data_directory):
    families = {}
    for name, problem in load_real_sets(data_directory).items():
        families.setdefault(name.partition("/")[0], []).append(problem)
    families["battery"] = list(load_battery(data_directory).values())
    families["shapes"] = [generator(FIRST_HELD_OUT_SEED) for generator in FAMILIES]
    families["noise"] = [generator(FIRST_HELD_OUT_SEED) for generator in (CONDITIONS | CONTAMINATED).values()]
    return {name: problems for name, problems in families.items() if problems}


def score_variants(X, labels):
    """Return the ARI of each variant, on one sample and one neighbour graph wherever the variant allows."""
    indices = np.random.default_rng(0).permutation(len(labels))[:MAX_SAMPLES]
    model, labels, k = estimator.Auto(), labels[indices], count_clusters(labels[indices])
    model.notes_ = []
    model.components_ = model._fit_components(X[indices], np.random.default_rng(0))
    X = model._embed(X[indices])

    def create_partitioner():
        rng = np.random.default_rng(0)
        return Partitioner(model._draw_sample(X, np.ones(len(X)), rng)[1], k, rng)

    def score_partitioner(partitioner):
        classifier = fit_classifier(
            partitioner.find_partition(k), partitioner.sample, np.random.default_rng(0)
        )
        return compute_ari(labels, classifier.predict(model.space_.transform(X)))

    scores = {}
    for name, patch in PREPARATION_ABLATIONS.items():
        with mock.patch.object(*patch):
            scores[name] = score_partitioner(create_partitioner())
    partitioner = create_partitioner()
    scores["nothing"] = score_partitioner(partitioner)
    weight_patches = {
        ("separation", weight): (partitioning, "SEPARATION_WEIGHT", weight) for weight in SEPARATION_WEIGHTS
    }
    for name, patch in (PARTITION_ABLATIONS | weight_patches).items():
        with mock.patch.object(*patch):
            scores[name] = score_partitioner(partitioner)
    resampler = selection.Resampler(partitioner.sample, None, np.random.default_rng(0))
    sample_labels = labels[model._draw_sample(X, np.ones(len(X)), np.random.default_rng(0))[0]]
    dimension_factor = resampler.entropy_weight / selection.ENTROPY_WEIGHT
    for weight in ENTROPY_WEIGHTS:
        resampler.entropy_weight = dimension_factor * weight
        scores["entropy", weight] = compute_ari(sample_labels, resampler.select_candidates()[0].medoid.labels)
    return scores


def format_rows(first_heading, scores, keys):
    rows = [
        [
            key if isinstance(key, str) else key[1],
            *(f"{score:.3f}" for score in (np.mean(list(scores[key].values())), *scores[key].values())),
        ]
        for key in keys
    ]
    return format_table([first_heading, "mean of families", *scores[keys[0]]], rows)


def format_cross_validation(scores, keys):
    """Return, for each family, the weight that is best on the other families, and its score on this one."""
    rows = []
    for family in scores[keys[0]]:
        best_key = max(
            keys, key=lambda key: sum(score for name, score in scores[key].items() if name != family)
        )
        rows.append([family, best_key[1], f"{scores[best_key][family]:.3f}"])
    return format_table(["held-out family", "weight chosen without it", "its score"], rows)


def main():
    options, scores = parse_arguments(__doc__), {}
    for family, problems in load_families(options.data).items():
        results = [score_variants(*problem) for problem in problems]
        for key in results[0]:
            scores.setdefault(key, {})[family] = np.mean([result[key] for result in results])
    sections = [
        "## Parts, with k given",
        format_rows("without", scores, ["nothing", *PREPARATION_ABLATIONS, *PARTITION_ABLATIONS]),
    ]
    for name, weights, title in (
        (
            "separation",
            SEPARATION_WEIGHTS,
            f"`SEPARATION_WEIGHT`, which is {partitioning.SEPARATION_WEIGHT}, with k given",
        ),
        ("entropy", ENTROPY_WEIGHTS, f"`ENTROPY_WEIGHT`, which is {selection.ENTROPY_WEIGHT}, without k"),
    ):
        keys = [(name, weight) for weight in weights]
        sections += [
            f"## {title}",
            format_rows("weight", scores, keys),
            format_cross_validation(scores, keys),
        ]
    write_report(
        options.out / "auto-ablation.md",
        "What each part of `auto` contributes",
        f"Mean adjusted Rand index on development data, from one seed and at most {MAX_SAMPLES:,} rows of each set. "
        "Each score is that of a single partition: with k given there is no resampling, and without k it is the best "
        "subsample refit. So the scores are below those of `auto`, and differences under about 0.02 are noise.",
        *sections,
    )


if __name__ == "__main__":
    main()
