"""Whitespace-delimited tables, as written by R's write.table and found in many UCI files."""

import re
from collections import Counter

import numpy as np

_QUOTED_CELL = re.compile(r'"(\\.|[^"\\])*"')
_DECIMAL_COMMA_ROW = re.compile(r"\s*((-?\d+(,\d+)?|Q|NA)\s+){2,}")
_MIN_REGULAR_FRACTION = 0.8


def is_whitespace_delimited(lines: list[str]) -> bool:
    """Return whether runs of whitespace split nearly all `lines` into equally many cells, and no separator does."""
    body = [_QUOTED_CELL.sub("Q", line) + " " for line in lines[len(lines) // 10 + 1 :][:1000]]
    if not body or any(
        re.search("[,;|]", line) and not _DECIMAL_COMMA_ROW.fullmatch(line)
        for line in body[len(body) // 2 :][:20]
    ):
        return False
    width, regular_count = Counter(len(line.split()) for line in body).most_common(1)[0]
    is_regular = regular_count > _MIN_REGULAR_FRACTION * len(body)
    tab_counts = {line.count("\t") for line in body if len(line.split()) == width}
    if len(tab_counts) == 1 and tab_counts != {0}:
        return is_regular and all(re.search(r"\d  +[-.\d]", line) for line in body[:5])
    name_count = len(lines[0].split())
    # Sentences below one name are one column, even if they have equally many words.
    is_mostly_text = np.mean([not re.search(r"\d", cell) for cell in " ".join(body[:20]).split()]) > 0.8
    is_free_text = is_mostly_text and name_count < width - 1 and (name_count == 1 or len(body) < 5)
    # One name above cells of two tokens is one column, such as dates with times.
    return is_regular and not is_free_text and width > 1 and (width > 2 or name_count > 1 or '"' in lines[0])


def convert_whitespace_to_tabs(data: bytes) -> bytes:
    """Return `data` with one tab for each unquoted run of whitespace between two cells."""
    codes = np.frombuffer(b"\n" + data.replace(b'\\"', b'""') + b"\n", np.uint8).copy()
    is_whitespace = (codes == ord(" ")) | (codes == ord("\t"))
    is_whitespace &= ~np.logical_xor.accumulate(codes == ord('"'))
    codes[is_whitespace] = ord("\t")
    is_line_end = (codes == ord("\n")) | (codes == ord("\r"))
    keep_mask = ~(is_whitespace & np.roll(is_whitespace | is_line_end, 1))
    is_trailing = is_whitespace[keep_mask] & np.roll(is_line_end[keep_mask], -1)
    return codes[keep_mask][~is_trailing][1:].tobytes()
