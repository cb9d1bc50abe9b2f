"""Escaping of users' text, against terminal escape sequences and spreadsheet formula injection."""

import re
from pathlib import Path

lazy import pandas as pd
lazy import pyarrow as pa
lazy import pyarrow.compute as pc

CONTROL_CHARACTERS = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]"
"""All C0 and C1 control characters except tab, line feed and carriage return."""
REPLACEMENT_CHARACTER = "\N{REPLACEMENT CHARACTER}"


def replace_control_characters(text: str) -> str:
    """Return `text` with U+FFFD for each control character, and `?` for each lone surrogate."""
    return re.sub(CONTROL_CHARACTERS, REPLACEMENT_CHARACTER, text.encode(errors="replace").decode())


def escape_cells(texts: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Return `texts` without control characters, and with an apostrophe before each spreadsheet formula."""
    texts = pc.replace_substring_regex(texts, CONTROL_CHARACTERS, REPLACEMENT_CHARACTER)
    is_number = pc.match_substring_regex(texts, r"^[-+]?[\d.,]*([eE][-+]?\d+)?%?$")
    is_formula = pc.and_not(pc.match_substring_regex(texts, r"^\s*[-+=@]"), is_number)
    return pc.if_else(is_formula, pc.replace_substring_regex(texts, "^", "'", max_replacements=1), texts)


def write_csv(path: Path, frame: pd.DataFrame, float_format: str = "%.6g") -> None:
    """Write `frame` with its strings and header escaped. For a large table, use `escape_cells` with Arrow."""
    distinct_values = {*frame.columns, *frame.select_dtypes(exclude="number").to_numpy(object).flat}
    texts = [cell for cell in distinct_values if isinstance(cell, str)]
    escaped_texts = escape_cells(pa.array(map(replace_control_characters, texts), pa.string()))
    replacements = {
        old_text: new_text
        for old_text, new_text in zip(texts, escaped_texts.to_pylist(), strict=True)
        if old_text != new_text
    }
    if replacements:
        frame = frame.map(lambda cell: replacements.get(cell, cell)).rename(columns=replacements)
    path.parent.mkdir(parents=True, exist_ok=True)
    frame.to_csv(path, index=False, float_format=float_format, lineterminator="\n")
