"""Lists in cells: sets of items, which become indicator columns, and numeric vectors."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from asom_cli.numeric.arrays import Matrix, Vector
from asom_cli.readers.schema.cells import DistinctCells, encode_dictionary
from asom_cli.readers.schema.schema import ColumnSchema

MAX_ITEMS = 100
_BRACKETED = r"(?s)^[\[({].*[\])}]$"
_ITEM_SEPARATORS = ";|,"


def is_list_column(cells: pa.ChunkedArray) -> bool:
    return isinstance(cells.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def infer_typed_lists(name: str, cells: pa.ChunkedArray) -> ColumnSchema:
    """Infer the schema of an Arrow list column."""
    lists = cells.combine_chunks()
    if pa.types.is_nested(lists.type.value_type):
        return ColumnSchema(name, "other")
    is_text = pa.types.is_string(lists.type.value_type) or pa.types.is_large_string(lists.type.value_type)
    vector = None if is_text else _infer_vector(name, lists)
    return vector or _infer_items(name, lists, np.ones(len(lists), int), ",") or ColumnSchema(name, "other")


def infer_text_lists(name: str, cells: DistinctCells) -> ColumnSchema | None:
    """Infer the schema of text cells that are lists. Return None for any other text."""
    is_bracketed = bool(cells.match(_BRACKETED).all())
    # Without brackets, equally many integers may be a phone number or a set of answers.
    may_be_vector = is_bracketed or cells.match(r"^[-+\d.eE]*\.\d[-+\d.eE]*[,; ]+[-+.\d]").mean() > 0.5
    if may_be_vector and (vector := _infer_vector(name, split_vectors(cells.texts))):
        return vector
    for separator in _ITEM_SEPARATORS:
        if cells.compute_row_fraction(cells.match(f"[{separator}]")) > 0.05:
            lists = split_items(cells.texts, separator)
            if is_bracketed or _has_recombined_items(lists):
                return _infer_items(name, lists, cells.counts, separator)
    return None


def split_vectors(texts: pa.Array) -> pa.Array:
    return pc.split_pattern_regex(pc.utf8_trim(texts, "[](){} \n"), r"\s*[,;]\s*|\s+")


def split_items(texts: pa.Array, separator: str) -> pa.Array:
    return pc.split_pattern(pc.replace_substring_regex(texts, r"(?s)^[\[({](.*)[\])}]$", r"\1"), separator)


def _infer_vector(name: str, lists: pa.Array) -> ColumnSchema | None:
    lengths = set(pc.unique(pc.list_value_length(lists)).to_pylist()) - {None, 0}
    with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
        values = lists.flatten().cast(pa.float64()).to_numpy(zero_copy_only=False)
        if len(lengths) == 1:
            return ColumnSchema(name, "vector", vector_length=min(lengths))
        if (values % 1).any():
            return ColumnSchema(name, "other")
    return None


def _flatten_items(lists: pa.Array) -> tuple[Vector, Vector, list[str]]:
    """Return each non-empty item's list index and code, and the distinct items in lower case."""
    tokens = pc.utf8_lower(pc.utf8_trim(lists.flatten().cast(pa.string()), " \t\r\n'\""))
    codes, distinct_items = encode_dictionary(tokens)
    is_present = pc.not_equal(distinct_items, "").to_numpy(zero_copy_only=False)[codes]
    return pc.list_parent_indices(lists).to_numpy()[is_present], codes[is_present], distinct_items.to_pylist()


def _has_recombined_items(lists: pa.Array) -> bool:
    """Return whether a few items combine into many lists, at varying positions.

    "Paris, France" and sentences have more items than lists, and "Smith, John" has fixed positions.
    """
    list_indices, codes, _ = _flatten_items(lists)
    positions = np.arange(len(codes)) - np.searchsorted(list_indices, list_indices)
    is_at_other_position = np.isin(codes, np.intersect1d(codes[positions == 0], codes[positions > 0]))
    return len(np.unique(codes)) < len(lists) and bool(is_at_other_position.mean() > 0.25)


def _infer_items(name: str, lists: pa.Array, row_counts: Vector, separator: str) -> ColumnSchema | None:
    list_indices, codes, tokens = _flatten_items(lists)
    counts = np.bincount(codes, row_counts[list_indices], len(tokens))
    frequent_codes = sorted(np.flatnonzero(counts), key=lambda code: (-counts[code], tokens[code]))[
        :MAX_ITEMS
    ]
    if not frequent_codes or counts[frequent_codes].sum() < counts.sum() / 2:
        return None
    return ColumnSchema(
        name, "items", tokens=sorted(tokens[code] for code in frequent_codes), item_separator=separator
    )


def build_indicators(lists: pa.Array, tokens: list[str]) -> tuple[Matrix, Vector]:
    """Return the (n_tokens, n_lists) indicator matrix, and the mask of the lists that have another item."""
    list_indices, codes, items = _flatten_items(lists)
    token_indices = {token: index for index, token in enumerate(tokens)}
    indicators = np.zeros((len(tokens) + 1, len(lists)))
    indicators[np.array([token_indices.get(item, -1) for item in items], int)[codes], list_indices] = 1
    return indicators[:-1], indicators[-1] > 0


def build_vectors(lists: pa.Array, length: int) -> tuple[Matrix, Vector]:
    """Return the (length, n_lists) values, with NaN for an empty list, and the mask of the invalid lists."""
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    elements, is_invalid = lists.flatten(), (lengths != length) & (lengths != 0)
    try:
        flat_values = elements.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        is_number = pc.match_substring_regex(elements, r"(?i)^([-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan)$")
        is_invalid[pc.list_parent_indices(lists).filter(pc.invert(is_number)).to_numpy()] = True
        flat_values = pc.if_else(is_number, elements, None).cast(pa.float64()).to_numpy(zero_copy_only=False)
    values = np.full((length, len(lists)), np.nan)
    values[:, lengths == length] = flat_values[np.repeat(lengths == length, lengths)].reshape(-1, length).T
    return values, is_invalid
