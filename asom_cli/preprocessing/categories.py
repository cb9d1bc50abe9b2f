"""Categorical columns: normalizing their labels, and encoding them as integers."""

import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

from asom_cli.errors import InputError
from asom_cli.numeric.arrays import Labels, Vector
from asom_cli.readers.limits import MAX_CLASSES
from asom_cli.readers.schema.column import Column

MAX_CATEGORIES = 30
MISSING_CODE, UNKNOWN_CODE = -1, -2


def compute_label_key(text: str, folds_case: bool = True) -> str:
    """Return `text` without its spacing, enclosing quotes, final full stop and, if `folds_case`, letter case."""
    key = " ".join(unicodedata.normalize("NFKC", text).split())
    key = re.sub(r'^"([^"]*)"$', r"\1", key)
    key = re.sub(r"(?<=\w)\.$|(?<=\d)\.0+$", "", key)
    return key.casefold() if folds_case else key


def count_categories(column: Column) -> tuple[dict[str, int], bool]:
    """Return each category's row count under its most frequent label, largest first; and whether case was folded."""
    variants_by_key: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for level, row_count in zip(column.levels, np.bincount(column.values).tolist(), strict=False):
        if row_count and (key := compute_label_key(level, folds_case=False)):
            variants_by_key[key.casefold()][key] += row_count
    # In short codes, such as the genotypes AA and Aa, a frequent second capitalization is not a typo.
    folds_case = not any(
        len(key) <= 2 and key != "no" and max(variants.values()) <= 0.8 * variants.total()
        for key, variants in variants_by_key.items()
    )
    if folds_case:
        counts = {
            max(sorted(variants), key=variants.__getitem__): variants.total()
            for variants in variants_by_key.values()
        }
    else:
        counts = {
            key: row_count for variants in variants_by_key.values() for key, row_count in variants.items()
        }
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0].casefold()))), folds_case


def encode_categories(column: Column, categories: list[str], folds_case: bool) -> Labels:
    """Return each row's index into `categories`, or MISSING_CODE or UNKNOWN_CODE."""
    codes = {compute_label_key(name, folds_case): code for code, name in enumerate(categories)} | {
        "": MISSING_CODE
    }
    for word, digit in (("true", "1"), ("false", "0")):
        if word in codes:
            codes.setdefault(digit, codes[word])
    return np.array(
        [codes.get(compute_label_key(level, folds_case), UNKNOWN_CODE) for level in column.levels]
    )[column.values]


def normalize_labels(column: Column, categories: list[str], folds_case: bool) -> Column:
    """Return `column` with one label per category: that in `categories`, or else the most frequent."""
    known_keys = {compute_label_key(name, folds_case) for name in categories}
    other_labels = [
        name for name in count_categories(column)[0] if compute_label_key(name, folds_case) not in known_keys
    ]
    levels = [*categories, *other_labels, ""]
    codes = encode_categories(column, levels[:-1], folds_case)
    return replace(column, values=np.where(codes < 0, len(levels) - 1, codes).astype(np.int32), levels=levels)


def encode_classes(column: Column) -> tuple[Labels, list[str]]:
    """Return each row's class index, or -1 for a missing label, and the class names."""
    if len(column.levels) > MAX_CLASSES:
        raise InputError(
            f"The label '{column.name}' has {len(column.levels):,} distinct values, and the limit is "
            f"{MAX_CLASSES:,}. A label names each row's class; a column of names is the --id."
        )
    counts, folds_case = count_categories(column)
    if not counts:
        raise InputError(f"The label '{column.name}' is missing in every row. Name another column, or none.")
    names = sorted(counts, key=compute_natural_sort_key)
    return encode_categories(column, names, folds_case), names


def create_category_column(name: str, texts: list[str] | Vector) -> Column:
    levels, codes = np.unique(texts, return_inverse=True)
    return Column(name, "text", codes, [str(level) for level in levels])


def compute_natural_sort_key(name: str) -> str:
    """Return a sort key that puts x2 before x10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name.casefold())
