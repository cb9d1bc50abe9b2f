"""All diagnostics of one clustering."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict

import numpy as np

from asom_cli.diagnostics import wording
from asom_cli.diagnostics.confidence import ConfidenceModel
from asom_cli.diagnostics.outliers import BACKGROUND_MULTIPLIER, OutlierThresholds
from asom_cli.diagnostics.sample import draw_sample
from asom_cli.diagnostics.stability import match_majority_labels, replay_edits, run_refits
from asom_cli.diagnostics.tendency import assess_tendency, find_straddling_clusters, find_touching_clusters
from asom_cli.methods.map_clustering import MapClustering
from asom_cli.numeric.arrays import Data, Labels, Matrix
from asom_cli.numeric.resampling import Refits, compute_cluster_recovery, compute_stability
from asom_cli.numeric.threads import limit_blas_threads


class DiagnosticsSummary(TypedDict):
    """The diagnostics' keys of manifest.json."""

    structure: str
    stability: float
    cluster_stability: list[float]
    trust: list[str]
    """Sentences, the headline first."""


@dataclass(frozen=True)
class Assessment:
    summary: DiagnosticsSummary
    confidence_model: ConfidenceModel
    outlier_thresholds: OutlierThresholds
    refits: list[Refits]
    """The refits known so far, one per number of clusters, for a later assessment of the same rows."""


def assess_clusters(
    estimator: MapClustering,
    X: Data,
    labels: Labels,
    seed: int,
    *,
    imputation_mask: Matrix | None = None,
    unedited_labels: Labels | None = None,
    cached_refits: Sequence[Refits] = (),
    n_clusters: int | None = None,
) -> Assessment:
    """Return the diagnostics of `labels`, which `estimator` gave to the rows of `X`.

    `unedited_labels` are the labels before the user's merges and splits, and `n_clusters` is a number of clusters
    that the user chose after the fit. The estimator is refitted only if neither it nor `cached_refits` has refits.
    """
    tendency_rng, refit_rng, rng = np.random.default_rng(seed).spawn(3)
    n_clusters = n_clusters or estimator.n_clusters
    refits_by_count = {
        refits.n_clusters: refits for refits in (*estimator.clusterer_.refits_, *cached_refits)
    }
    refits = refits_by_count.get(n_clusters)
    if refits is None or len(np.unique(labels[refits.row_indices])) < len(np.unique(labels)):
        refits = refits_by_count[n_clusters] = run_refits(estimator, n_clusters, X, labels, refit_rng)

    with limit_blas_threads():
        sample = draw_sample(X, tendency_rng, imputation_mask)
        tendency, sample_labels = assess_tendency(sample, tendency_rng), labels[sample.row_indices]
        sentences = wording.describe_tendency(tendency.level, labels.max() + 1, len(sample_labels))
        if tendency.sides is not None:
            sentences += wording.describe_boundaries(
                find_straddling_clusters(tendency.sides, sample_labels),
                find_touching_clusters(sample, sample_labels, rng),
            )

        X_compared, reference_labels = X[refits.row_indices], labels[refits.row_indices]
        refit_labels = refits.labels.astype(np.intp)
        if unedited_labels is not None:
            before_edits = unedited_labels[refits.row_indices]
            refit_labels = np.array(
                [
                    replay_edits(refit, before_edits, reference_labels, X_compared, rng)
                    for refit in refit_labels
                ]
            )
        is_retained = [
            match_majority_labels(refit, reference_labels) == reference_labels for refit in refit_labels
        ]
        retention = np.mean(is_retained, axis=0)
        confidence_model = ConfidenceModel.from_clusters(X_compared, reference_labels, retention, rng)

    stability = compute_stability(reference_labels, refit_labels)
    recovery = np.mean(
        [compute_cluster_recovery(reference_labels, refit) for refit in refit_labels], axis=0
    ).round(3)
    refit_counts = [len(np.unique(refit[refit >= 0])) for refit in refit_labels]
    sentences += wording.describe_stability(stability, recovery, refit_counts, refits.subsample_size)
    summary = DiagnosticsSummary(
        structure=tendency.level, stability=stability, cluster_stability=recovery.tolist(), trust=sentences
    )
    if sample.has_background:
        # The sample excludes the background, which would widen the thresholds until they include it.
        X_foreground = X[sample.row_indices]
        thresholds = OutlierThresholds.from_clusters(
            X_foreground, sample_labels, multiplier=BACKGROUND_MULTIPLIER
        )
    else:
        thresholds = OutlierThresholds.from_clusters(X, labels, estimator.n_jobs)
    return Assessment(summary, confidence_model, thresholds, list(refits_by_count.values()))
