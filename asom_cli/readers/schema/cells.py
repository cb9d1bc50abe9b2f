"""The distinct texts of a column, which are parsed once each."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from asom_cli.numeric.arrays import Vector

MISSING = frozenset(
    {"", "-", "–", "—", "--", ".", "?", "na", "n/a", "n.a.", "k.a.", "nan", "nat", "null", "none", "<na>", "\\n"}
    | {"#n/a", "#nv", "#div/0!", "#value!", "#wert!", "#ref!", "#name?", "#num!", "#null!"}
)  # fmt: skip
"""The default missing-value markers among numbers and dates, in lower case."""


@dataclass
class DistinctCells:
    """A dictionary-encoded text column without its missing values."""

    texts: pa.Array
    """Unicode-normalized and trimmed."""
    counts: Vector
    """The number of rows with each text."""
    codes: Vector
    """Each row's index into `texts`; -1 for a missing value."""

    @classmethod
    def from_column(cls, cells: pa.ChunkedArray, missing_markers: list[str]) -> Self:
        codes, texts = encode_dictionary(cells)
        texts = pc.utf8_trim(pc.utf8_normalize(texts, "NFKC"), " \t\r\n\0\x1a")
        texts = pc.replace_substring_regex(texts, r'^"([^"]*)"$', r"\1")
        markers = pa.array(MISSING | {marker.lower() for marker in missing_markers})
        is_present = ~pc.is_in(pc.utf8_lower(texts), markers).to_numpy(zero_copy_only=False)
        new_codes = np.where(is_present, np.cumsum(is_present) - 1, -1)
        return cls(texts.filter(is_present), np.bincount(codes)[is_present], new_codes[codes])

    def expand(self, values: Vector, missing_value: float = np.nan) -> Vector:
        """Return one value per row, given one per distinct text."""
        return np.append(values, np.array(missing_value, values.dtype))[self.codes]

    def match(self, pattern: str) -> Vector:
        return pc.match_substring_regex(self.texts, pattern).to_numpy(zero_copy_only=False)

    def compute_row_fraction(self, mask: Vector) -> float:
        """Return the fraction of the non-missing rows whose text is in `mask`."""
        return float(self.counts[mask].sum() / max(1, self.counts.sum()))


def encode_dictionary(cells: pa.ChunkedArray | pa.Array) -> tuple[Vector, pa.Array]:
    """Return each row's index into the distinct texts, and those texts. A null becomes ""."""
    encoded_cells = (
        pa.chunked_array(cells.fill_null("").cast(pa.large_string())).combine_chunks().dictionary_encode()
    )
    return encoded_cells.indices.to_numpy(), encoded_cells.dictionary
