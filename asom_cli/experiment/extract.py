"""The extract stage: a loaded dataset as a cache entry."""

from dataclasses import replace

import numpy as np
import pandas as pd

from asom_cli.experiment.entries import ExtractedDataset
from asom_cli.numeric.arrays import Labels
from asom_cli.numeric.validation import canonicalize_sparse
from asom_cli.preprocessing.dataset import Dataset
from asom_cli.preprocessing.duplicates import find_duplicates
from asom_cli.preprocessing.order import compute_canonical_order
from asom_cli.studies.annotations import SampleAnnotations


def extract_dataset(
    dataset: Dataset,
    deduplicate: bool,
    groups: Labels | None = None,
    annotations: SampleAnnotations | None = None,
) -> ExtractedDataset:
    """Return the cache entry of `dataset`. `groups` are those of identical rows; `annotations.group` replaces them.

    With `groups`, the samples are put in an order that depends only on their group, annotations and class. So if
    the group numbers do not depend on the source's row order, neither does any fold or score.
    """
    row_indices, annotations = None, annotations or SampleAnnotations()
    if groups is not None:
        sort_keys = [key for key in (dataset.classes, *vars(annotations).values(), groups) if key is not None]
        # Shuffle, so that deduplication does not always retain a group's lowest class.
        row_indices = np.lexsort(sort_keys)[np.random.default_rng(0).permutation(len(groups))]
        if deduplicate and dataset.classes is not None:
            # Retain a labelled copy if there is one.
            row_indices = row_indices[np.argsort(dataset.classes[row_indices] < 0, kind="stable")]
        dataset = dataset.take(row_indices)
    is_duplicate = find_duplicates(dataset.X)
    duplicate_count, notes = int(is_duplicate.sum()), list(dataset.notes)
    if deduplicate:
        notes.append(f"{duplicate_count:,} duplicate samples were dropped.")
        dataset, duplicate_count = dataset.take(~is_duplicate), 0
        row_indices = np.flatnonzero(~is_duplicate) if row_indices is None else row_indices[~is_duplicate]
    if row_indices is not None:
        annotations = annotations.take(row_indices)
    if dataset.classes is not None and (n_unlabelled := np.count_nonzero(dataset.classes < 0)):
        notes.append(f"Samples without a label, which are trained on and not scored: {n_unlabelled:,}.")
    extracted_dataset = ExtractedDataset(
        _select_cached_fields(replace(dataset, notes=notes)),
        duplicate_count,
        row_indices,
        times=annotations.order_by,
        coefficients=annotations.coefficients,
    )
    if annotations.group is not None:
        return replace(
            extracted_dataset, groups=pd.factorize(annotations.group)[0], group_description="groups"
        )
    if groups is not None and annotations.order_by is None:
        extracted_dataset.groups = pd.factorize(groups[row_indices])[0]
        if (n_groups := extracted_dataset.groups.max() + 1) < (n_samples := len(dataset.ids)):
            extracted_dataset.dataset.notes.append(
                f"Identical rows share a fold: {n_groups:,} of the {n_samples:,} rows are distinct."
            )
    return extracted_dataset


def extract_aligned_dataset(dataset: Dataset, reference: ExtractedDataset) -> ExtractedDataset:
    """Return the cache entry of another encoding of the same source, with the samples of `reference` in its order."""
    if reference.row_indices is not None:
        dataset = dataset.take(reference.row_indices)
    return replace(reference, dataset=_select_cached_fields(dataset))


def group_identical_rows(dataset: Dataset) -> Labels:
    """Return a group number per sample that is equal for identical rows, and independent of the row order.

    A table's rows are compared by the unencoded values of their feature columns, so scaling changes no group.
    """
    keys = [
        pd.util.hash_array(np.array(column.levels, object))[column.values]
        if column.kind == "text"
        # The sign of a zero or a NaN would change its hash.
        else np.where(np.isnan(column.values), np.inf, column.values + 0.0)
        for column in dataset.columns
    ]
    column_names = {column.name for column in dataset.columns}
    other_features = [
        index for index, feature in enumerate(dataset.features) if feature.name not in column_names
    ]
    if other_features:
        # Use ranks, because the last bits of an encoded value can depend on the row order.
        X = dataset.X[:, other_features] if column_names else dataset.X
        order = compute_canonical_order(X)
        keys.append(np.cumsum(~find_duplicates(X[order]))[np.argsort(order)])
    row_hashes = pd.util.hash_pandas_object(pd.DataFrame(dict(enumerate(keys)), copy=False), index=False)
    return np.unique(row_hashes.to_numpy(), return_inverse=True)[1]


def _select_cached_fields(dataset: Dataset) -> Dataset:
    """Return a copy with only the fields that the results need. Others, such as `cells`, contain dropped columns."""
    return Dataset(
        title=dataset.title,
        X=canonicalize_sparse(dataset.X),
        features=dataset.features,
        ids=dataset.ids,
        classes=dataset.classes,
        class_names=dataset.class_names,
        notes=dataset.notes,
        complete=dataset.complete,
        synthetic=dataset.synthetic,
        label=dataset.label,
        columns=[replace(column, row_numbers=column.row_numbers[:0]) for column in dataset.columns],
        described=[replace(column, row_numbers=column.row_numbers[:0]) for column in dataset.described],
    )
