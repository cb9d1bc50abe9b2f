"""Whether a typed column can serve as a feature, and with which encoder."""

from typing import cast

import numpy as np

from asom_cli.errors import InputError
from asom_cli.preprocessing.categories import MAX_CATEGORIES, count_categories
from asom_cli.preprocessing.dataset import FeatureKind, Treatment
from asom_cli.preprocessing.encoders import CategoricalEncoder, Encoder, NumericEncoder, SphericalEncoder
from asom_cli.preprocessing.identifiers import explain_identifier
from asom_cli.preprocessing.words import split_words
from asom_cli.readers.schema.column import Column

_MAX_MISSING_FRACTION = 0.8
_ENCODING_DETAILS = {"date": "as days since 1970", "time": "cyclic"}
_MAX_SAMPLED_TEXTS = 2000
_MAX_NAME_LENGTH = 60


def choose_encoder(column: Column, is_forced: bool) -> tuple[Encoder | None, Treatment]:
    """Return the column's unfitted encoder, if it is usable, and its treatment.

    The treatments "id" and "text" mark candidates for the id and for free text.
    An `is_forced` column is used even if it looks like an id, is mostly missing or has many categories.
    """
    return (_choose_text_encoder if column.kind == "text" else _choose_numeric_encoder)(column, is_forced)


def estimate_words_per_row(column: Column) -> float:
    """Return the mean word count of a text column's cells, from a sample."""
    texts = [text for text in column.levels[:: 1 + len(column.levels) // _MAX_SAMPLED_TEXTS] if text]
    # In scripts without spaces, a word has about two characters.
    word_counts = [
        max(len(text.split()), 0 if text.isascii() else len(split_words(text)) / 2) for text in texts
    ]
    return float((1 - column.missing_mask.mean()) * np.mean(word_counts or [0]))


def describe_imputation(missing_count: int) -> str:
    return (
        f"{missing_count:,} missing {'values' if missing_count > 1 else 'value'} imputed"
        if missing_count
        else ""
    )


def _explain_unusable(row_count: int, missing_count: int, is_constant: bool, is_forced: bool) -> str | None:
    if missing_count == row_count:
        return "every value is missing"
    if is_constant:
        return "constant"
    if missing_count > _MAX_MISSING_FRACTION * row_count and not is_forced:
        return f"{missing_count:,} of {row_count:,} values are missing (--keep uses it)"
    return None


def _choose_numeric_encoder(column: Column, is_forced: bool) -> tuple[Encoder | None, Treatment]:
    name, is_finite = column.name, np.isfinite(column.values)
    values = column.values if is_finite.all() else column.values[is_finite]
    missing_count = len(is_finite) - len(values)
    low, high = values.min(initial=np.inf), values.max(initial=-np.inf)
    if reason := _explain_unusable(len(is_finite), missing_count, low >= high, is_forced):
        return None, Treatment(name, "left out", reason)
    if max(-low, high) > 1e100:
        raise InputError(
            f"Column '{name}' holds {max(low, high, key=abs):g}, too large to compute with. "
            "If that marks a missing value, name it in --missing; or exclude the column with --drop."
        )
    if not is_forced and (reason := explain_identifier(Column(name, column.kind, values))):
        is_id = not missing_count and len(np.unique(values)) == len(values)
        return None, Treatment(name, "id" if is_id else "left out", f"{reason} (--keep uses it)")
    details = [_ENCODING_DETAILS.get(column.kind), describe_imputation(missing_count)]
    treatment = Treatment(name, column.kind, "; ".join(filter(None, details)))
    if column.kind == "time":
        return SphericalEncoder(name), treatment
    return NumericEncoder(name, cast(FeatureKind, column.kind), "%" if column.is_percent else ""), treatment


def _choose_text_encoder(column: Column, is_forced: bool) -> tuple[Encoder | None, Treatment]:
    name, row_count, level_count = column.name, len(column.values), len(column.levels)
    reason = f"{level_count:,} distinct texts in {row_count:,} rows"
    high_cardinality = Treatment(
        name, "text", f"{reason} (--text uses their words, --category the most frequent)"
    )
    if (
        not is_forced
        and level_count == row_count > 1
        and "" not in column.levels
        and _is_short_text(column.levels)
    ):
        return None, Treatment(name, "id", "a distinct text in every row")
    # Checked before the labels are normalized, which is slow for a million names.
    if level_count > max(row_count / 2, 1000) and not is_forced:
        return None, high_cardinality
    counts, folds_case = count_categories(column)
    present_count = sum(counts.values())
    if problem := _explain_unusable(row_count, row_count - present_count, len(counts) <= 1, is_forced):
        return None, Treatment(name, "left out", problem)
    categories = list(counts)[:MAX_CATEGORIES]
    frequencies = [counts[category] / present_count for category in categories]
    is_mostly_unique = len(counts) > max(present_count / 2, 3) or len(counts) == present_count
    if not is_forced and (is_mostly_unique or sum(frequencies) < 0.5):
        return None, high_cardinality
    details = [f"{len(counts):,} categories"]
    if len(counts) > len(categories):
        details.append(f"all but the {len(categories)} most frequent are pooled")
    if merged_count := level_count - ("" in column.levels) - len(counts):
        details.append(f"{merged_count:,} other {'spellings' if merged_count > 1 else 'spelling'} merged")
    details.append(describe_imputation(row_count - present_count))
    encoder = CategoricalEncoder(
        name, categories, folds_case, frequencies[:1] if len(counts) == 2 else frequencies
    )
    return encoder, Treatment(name, "category", "; ".join(filter(None, details)))


def _is_short_text(texts: list[str]) -> bool:
    return max(map(len, texts)) <= _MAX_NAME_LENGTH and " ".join(texts).count(" ") < 3.5 * len(texts)
