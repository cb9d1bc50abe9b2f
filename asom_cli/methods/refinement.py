"""User refinements of a clustering, stored in a form that also applies to new samples."""

import re
import shlex
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from sklearn.base import clone

from asom_cli.clustering.auto.estimator import Auto
from asom_cli.clustering.kmeans import KMeans
from asom_cli.clustering.shared.base import Clusterer
from asom_cli.errors import InputError, format_suggestion
from asom_cli.methods.map_clustering import MapClustering
from asom_cli.numeric.arrays import Data, Labels, sample_row_indices
from asom_cli.numeric.contingency import compute_contingency_table, compute_jaccard_matrix
from asom_cli.numeric.validation import create_rng

MAX_NAME_LENGTH = 200
MIN_SPLIT_FACTOR = 0.5
"""The minimum size of a part of a split, divided by √(cluster size): 5 samples of 100, and 50 of 10,000."""
MAX_SPLIT_SAMPLES = 20_000
NAME_JACCARD_THRESHOLD = 0.9
"""After a change of k, a cluster inherits the name of one with which its Jaccard index exceeds this."""

type ClusterKey = int | str
"""A cluster's number or name. An int and "#1" are always numbers; "1" may be either, and must be unambiguous."""


@dataclass
class RefinementRequest:
    """The options of one call of `asom refine`, in order of application."""

    clusters: int | None = None
    merge: Sequence[Sequence[ClusterKey]] = ()
    split: Sequence[ClusterKey] = ()
    name: Sequence[tuple[ClusterKey, str]] = ()

    @property
    def is_empty(self) -> bool:
        return self.clusters is None and not (self.merge or self.split or self.name)

    def format_options(self, cluster_names: list[str]) -> str:
        """Return the equivalent command-line options, for clusters with `cluster_names`."""

        def format_key(key: ClusterKey) -> str:
            return f"#{key}" if not isinstance(key, str) and str(key) in cluster_names else str(key)

        options = [] if self.clusters is None else [("--clusters", str(self.clusters))]
        options += [("--merge", ",".join(map(format_key, group))) for group in self.merge]
        options += [("--split", format_key(key)) for key in self.split]
        options += [("--name", f"{format_key(key)}={name}") for key, name in self.name]
        return shlex.join(argument for option in options for argument in option)


@dataclass(eq=False)
class Refinement:
    """A fitted `RefinementRequest`."""

    options: str
    partition: int | MapClustering | None
    """What replaces the clusters first: an index into the estimator's alternatives, a refitted estimator, or None."""
    n_clusters: int | None
    """The number of clusters requested of `partition`."""
    label_mapping: Labels
    """The label of each cluster after merging."""
    splits: dict[int, tuple[Clusterer, int]] = field(default_factory=dict)
    """By cluster: the clusterer that splits it, and its label for the smaller part, which becomes the last cluster."""
    names: list[str] = field(default_factory=list)

    @property
    def changes_labels(self) -> bool:
        """Whether the refinement does more than name clusters."""
        return self.partition is not None or bool(self.splits) or len(self.names) < len(self.label_mapping)

    def predict_partition(self, X: Data, estimator: MapClustering) -> Labels:
        """Return the labels that `partition` gives to `X`, before merging and splitting."""
        if isinstance(self.partition, MapClustering):
            return self.partition.predict(X)
        return estimator.predict_alternatives(X)[self.partition]

    def apply_edits(self, X: Data, labels: Labels) -> Labels:
        """Return `labels` after the merges and splits."""
        labels = map_labels(self.label_mapping, labels, -1)
        first_new_label = self.label_mapping.max() + 1
        for new_label, (cluster, (splitter, minority_label)) in enumerate(
            self.splits.items(), first_new_label
        ):
            if len(member_indices := np.flatnonzero(labels == cluster)):
                labels[member_indices[splitter.predict(X[member_indices]) == minority_label]] = new_label
        return labels


def map_labels(mapping: Labels, labels: Labels, default: int) -> Labels:
    """Return `mapping[labels]`, with `default` for noise and for a label that no training sample had."""
    return np.append(mapping, default)[np.where(labels < len(mapping), labels, -1)]


def fit_refinement(
    request: RefinementRequest, X: Data, labels: Labels, names: list[str], estimator: MapClustering
) -> tuple[Refinement, Labels]:
    """Return the fitted `request` and the new labels of `X`. `names` has one entry for each current cluster."""
    partition = None
    if request.clusters is not None:
        partition, new_labels = _fit_partition(request.clusters, X, estimator)
        labels, names = new_labels, _inherit_names(names, labels, new_labels)
    if not names:
        raise InputError(
            "Cannot refine: every row is noise, so there are 0 clusters. Fit with other settings."
        )
    merge_groups = [[_resolve_cluster(key, names) for key in group] for group in request.merge]
    label_mapping = _compute_merge_mapping(merge_groups, len(names))
    labels = map_labels(label_mapping, labels, -1)
    new_names = [
        " + ".join(
            name for name, label in zip(names, label_mapping, strict=True) if name and label == cluster
        )
        for cluster in range(label_mapping.max() + 1)
    ]
    splits: dict[int, tuple[Clusterer, int]] = {}
    for key in request.split:
        cluster = int(label_mapping[_resolve_cluster(key, names)])
        if cluster in splits:
            raise InputError(
                f"--split {key}: a cluster can be split once per call. Split its parts in another call."
            )
        member_indices = np.flatnonzero(labels == cluster)
        splitter, minority_label = splits[cluster] = _fit_splitter(X[member_indices], key, estimator)
        labels[member_indices[splitter.labels_ == minority_label]] = len(new_names)
        name = new_names[cluster]
        new_names[cluster] = name and f"{name} 1"
        new_names.append(name and f"{name} 2")
    requested_names = ((int(label_mapping[_resolve_cluster(key, names)]), name) for key, name in request.name)
    new_names = _apply_names(new_names, requested_names)
    options = request.format_options(names)
    return Refinement(options, partition, request.clusters, label_mapping, splits, new_names), labels


def _fit_partition(n_clusters: int, X: Data, estimator: MapClustering) -> tuple[int | MapClustering, Labels]:
    for index, alternative in enumerate(estimator.alternatives_):
        if alternative["clusters"] == n_clusters:
            return index, estimator.predict_alternatives(X)[index]
    coefficients = estimator.recover_supplied_coefficients()
    refitted = clone(estimator).set_params(n_clusters=n_clusters).fit(X, coefficients=coefficients)
    return refitted, refitted.labels_


def _inherit_names(old_names: list[str], old_labels: Labels, new_labels: Labels) -> list[str]:
    # Samples that are noise in either partition count for neither cluster.
    jaccard_matrix = compute_jaccard_matrix(compute_contingency_table(old_labels, new_labels)[:-1, :-1])
    new_names = [""] * jaccard_matrix.shape[1]
    for old_cluster, new_cluster in np.argwhere(jaccard_matrix > NAME_JACCARD_THRESHOLD):
        new_names[new_cluster] = old_names[old_cluster]
    return new_names


def _resolve_cluster(key: ClusterKey, names: list[str]) -> int:
    """Return the number of the cluster that `key` refers to."""
    text = str(key).strip()
    number_match = re.fullmatch(r"(#?)(\d{1,9})", text)
    number = int(number_match[2]) if number_match and int(number_match[2]) < len(names) else None
    is_explicit_number = not isinstance(key, str) or bool(number_match and number_match[1])
    if text and text in names and not is_explicit_number:
        named_cluster = names.index(text)
        if number not in (None, named_cluster):
            raise InputError(
                f"The cluster '{text}' is ambiguous: it is the name of cluster number {named_cluster}, and the "
                f"number of another. '#N' always means number N: write '#{named_cluster}' or '#{number}', in quotes."
            )
        return named_cluster
    if number is not None:
        return number
    hint = f" {format_suggestion(text, filter(None, names))}" if any(names) and not number_match else ""
    raise InputError(f"There is no cluster '{text}'. The clusters are numbered 0 to {len(names) - 1}.{hint}")


def _compute_merge_mapping(groups: list[list[int]], n_clusters: int) -> Labels:
    """Map each of `groups` to its lowest label, and renumber the labels consecutively."""
    representatives = np.arange(n_clusters)
    for group in groups:
        if len(set(group)) < 2:
            raise InputError(
                f"--merge takes two or more different clusters, such as --merge 2,5, not {len(set(group))}."
            )
        representatives[np.isin(representatives, representatives[group])] = representatives[group].min()
    return np.unique(representatives, return_inverse=True)[1]


def _fit_splitter(members: Data, key: ClusterKey, estimator: MapClustering) -> tuple[Clusterer, int]:
    """Return a clusterer that splits the samples `members` in two, and its label for the smaller part."""
    splitter: Clusterer = Auto(2, random_state=estimator.random_state, n_jobs=estimator.n_jobs)
    if members.shape[0] < 2 or splitter.fit(members).n_clusters_ < 2:
        raise InputError(
            f"--split {key}: the cluster has fewer than 2 distinct rows; at least 2 are required."
        )
    if np.bincount(splitter.labels_).min() < MIN_SPLIT_FACTOR * len(splitter.labels_) ** 0.5:
        # The cluster is unimodal, and `auto` has only separated its outliers.
        sample_indices = sample_row_indices(
            members.shape[0], MAX_SPLIT_SAMPLES, create_rng(estimator.random_state)
        )
        splitter = KMeans(2, random_state=estimator.random_state).fit(members[sample_indices])
        splitter.labels_ = splitter.predict(members)
    return splitter, int(np.bincount(splitter.labels_).argmin())


def _apply_names(names: list[str], requested_names: Iterable[tuple[int, str]]) -> list[str]:
    name_by_cluster: dict[int, str] = {}
    for cluster, text in requested_names:
        name = str(text).strip()
        has_control_character = any(unicodedata.category(character) in ("Cc", "Cs") for character in name)
        if len(name) > MAX_NAME_LENGTH or has_control_character:
            raise InputError(
                f"--name must be one line of text of at most {MAX_NAME_LENGTH} characters, not {name[:40]!r}."
            )
        if name_by_cluster.setdefault(cluster, name) != name:
            raise InputError(
                f"--name gives one cluster both '{name_by_cluster[cluster]}' and '{name}'. Give it one name."
            )
    names = [name_by_cluster.get(cluster, name) for cluster, name in enumerate(names)]
    if duplicates := [name for name in name_by_cluster.values() if name and names.count(name) > 1]:
        raise InputError(
            f"Two clusters would be named '{duplicates[0]}'. Join them with --merge, or use distinct names."
        )
    return names


def find_parent_clusters(old_labels: Labels, new_labels: Labels, n_clusters: int) -> list[list[int]]:
    """Return for each new cluster the old ones that supplied over 20% of its samples or over 50% of their own."""
    table = compute_contingency_table(old_labels, new_labels, n_column_clusters=n_clusters)[:-1, :-1]
    is_parent = (table > 0.2 * table.sum(axis=0)) | (table > 0.5 * table.sum(axis=1, keepdims=True))
    return [np.flatnonzero(column).tolist() for column in is_parent.T]
