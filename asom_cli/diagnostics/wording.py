"""The diagnostics as sentences for the terminal and the report."""

from collections.abc import Sequence

from asom_cli.numeric.arrays import Vector

MIN_STABLE_ARI = 0.8
MIN_PARTLY_STABLE_ARI = 0.6
MIN_RECOVERY_JACCARD = 0.5
"""A cluster with a lower mean Jaccard index counts as not recovered (Hennig 2007)."""
SMALL_SAMPLE_SIZE = 100
MAX_LISTED_ITEMS = 6


def describe_tendency(level: str, n_clusters: int, n_rows: int) -> list[str]:
    if level == "clear":
        return ["Clear cluster tendency: the data contains well-separated clusters."]
    if level == "weak":
        return [
            "Weak cluster tendency: the density varies, but no deep density valley separates large clusters. "
            "Interpret the clusters as overlapping segments."
        ]
    sentences = ["No cluster tendency was detected: the density has no significant valley."]
    if n_clusters > 1:
        sentences[0] = (
            f"No cluster tendency was detected. The {n_clusters:,} segments divide a continuum: they can be useful, "
            "but their boundaries are arbitrary."
        )
    if n_rows < SMALL_SAMPLE_SIZE:
        sentences.append(
            f"With only {_format_count(n_rows, 'row')} tested, only a wide separation is detectable."
        )
    return sentences


def describe_boundaries(straddling: list[int], touching: list[tuple[int, int]]) -> list[str]:
    sentences = []
    if straddling:
        sentences.append(
            f"However, a density valley passes through {_format_clusters(straddling)}: "
            "more clusters or another method may separate the two sides."
        )
    if touching:
        pairs = _format_list([f"{first} and {second}" for first, second in touching], "; ")
        sentences.append(
            f"These clusters are not separated by a density valley, so their boundaries are arbitrary: {pairs}."
        )
    return sentences


def describe_stability(
    mean_ari: float, jaccard_indices: Vector, refit_cluster_counts: list[int], subsample_size: int
) -> list[str]:
    """Return the stability sentences. `jaccard_indices` has one mean over the refits per cluster."""
    if not len(jaccard_indices):
        return ["All rows are noise, so there are no clusters to validate."]
    if mean_ari >= MIN_STABLE_ARI:
        verdict = "Stable: {} reproduce the clusters"
    elif mean_ari >= MIN_PARTLY_STABLE_ARI:
        verdict = "Partly stable: {} move some cluster boundaries"
    else:
        verdict = "Unstable: {} produce different clusters"
    refits = f"{len(refit_cluster_counts)} refits on subsamples of {_format_count(subsample_size, 'row')}"
    sentences = [
        f"{verdict.format(refits)} (mean adjusted Rand index {mean_ari:.2f}; 1 is identical, 0 is chance)."
    ]
    if set(refit_cluster_counts) != {len(jaccard_indices)}:
        range_prefix = f"{min(refit_cluster_counts)} to " if len(set(refit_cluster_counts)) > 1 else ""
        sentences.append(
            f"The refits found {range_prefix}{_format_count(max(refit_cluster_counts), 'cluster')}; "
            f"the fitted model has {len(jaccard_indices)}."
        )
    if unrecovered := [
        cluster for cluster, jaccard in enumerate(jaccard_indices) if jaccard < MIN_RECOVERY_JACCARD
    ]:
        sentences.append(
            f"Do not rely on {_format_clusters(unrecovered)}, which the refits did not recover "
            f"(mean Jaccard index below {MIN_RECOVERY_JACCARD})."
        )
    return sentences


def _format_count(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def _format_clusters(clusters: list[int]) -> str:
    noun = "cluster" if len(clusters) == 1 else "clusters"
    return f"{noun} {_format_list([str(cluster) for cluster in clusters], ', ')}"


def _format_list(items: Sequence[str], separator: str) -> str:
    text = separator.join(items[:MAX_LISTED_ITEMS])
    return (
        f"{text}{separator}and {len(items) - MAX_LISTED_ITEMS:,} more"
        if len(items) > MAX_LISTED_ITEMS
        else text
    )
