"""UCI's bag-of-words format: three header lines, then `document word count`, 1-based and sorted by document."""

import gzip
import io
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
lazy import pyarrow as pa
lazy from pyarrow import csv

from asom_cli.numeric.arrays import Matrix
from asom_cli.readers.corruption import CorruptFileError, translate_parser_errors
from asom_cli.studies.bow.bundle import open_data_file

BLOCK_BYTES = 1 << 18
MAX_VOCABULARY_BYTES = 100_000_000


class DocwordHeader(NamedTuple):
    documents: int
    words: int
    entries: int


@dataclass
class Docword:
    header: DocwordHeader
    entries: Matrix
    """Rows of document, word and count."""


def read_docword(path: Path, max_documents: int | None = None) -> Docword:
    """Read the entries of the first `max_documents` documents from a plain or gzipped file."""
    with open_data_file(path, "a docword file") as file:
        return parse_docword(file, path, max_documents)


def parse_docword(stream: IO[bytes], path: Path, max_documents: int | None) -> Docword:
    """Parse `stream` like `read_docword`. Stop at the block that exceeds `max_documents`."""
    with translate_parser_errors(path, "a docword file", zlib.error):
        lines: Any = gzip.GzipFile(fileobj=stream) if path.suffix == ".gz" else stream
        header = DocwordHeader(*(int(lines.readline(100)) for _ in DocwordHeader._fields))
        blocks, entry_count, n_documents, last_document_id, is_within_limit = [], 0, 0, 0, True
        while is_within_limit and (text := lines.read(BLOCK_BYTES) + lines.readline(100)).strip():
            block = _parse_entries(text)
            id_increments = np.diff(block[:, 0], prepend=last_document_id)
            if id_increments.min() < 0 or block.min() < 1 or block[:, 1].max() > header.words:
                raise CorruptFileError(path, "is not sorted by document, or has an id or count out of range")
            document_ranks = n_documents + np.cumsum(id_increments > 0)
            n_documents, last_document_id = int(document_ranks[-1]), block[-1, 0]
            is_within_limit = n_documents <= (max_documents or n_documents)
            blocks.append(block[document_ranks <= (max_documents or n_documents)])
            entry_count += len(blocks[-1])
            if entry_count > header.entries:
                raise CorruptFileError(
                    path, f"has more than the {header.entries:,} entries that its header declares"
                )
    if entry_count == 0 or (is_within_limit and entry_count != header.entries):
        raise CorruptFileError(
            path, f"has {entry_count:,} entries, but its header declares {header.entries:,}"
        )
    return Docword(header, np.concatenate(blocks))


def _parse_entries(text: bytes) -> Matrix:
    column_names = ["document", "word", "count"]
    table = csv.read_csv(
        pa.BufferReader(text),
        csv.ReadOptions(column_names=column_names, use_threads=False),
        csv.ParseOptions(delimiter=" "),
        csv.ConvertOptions(column_types=dict.fromkeys(column_names, pa.int32()), null_values=[]),
    )
    return np.column_stack([column.to_numpy() for column in table.columns])


def write_docword(path: Path, entries: Matrix, n_words: int) -> None:
    """Write `entries` with a matching header as a deterministic gzip file."""
    text = io.BytesIO()
    text.write(b"%d\n%d\n%d\n" % (entries[-1, 0], n_words, len(entries)))
    table = pa.table(list(entries.T), names=["document", "word", "count"])
    csv.write_csv(table, text, csv.WriteOptions(include_header=False, delimiter=" "))
    path.write_bytes(gzip.compress(text.getvalue(), compresslevel=3, mtime=0))


def read_vocabulary(path: Path, n_words: int) -> list[str]:
    """Read one word per line. A table reader would parse the words `null` and `nan` as missing values."""
    with open_data_file(path, "a vocabulary") as file:
        text = file.read(MAX_VOCABULARY_BYTES + 1)
    if len(text) > MAX_VOCABULARY_BYTES:
        raise CorruptFileError(path, f"exceeds the limit of {MAX_VOCABULARY_BYTES:,} bytes")
    words = [line.decode(errors="replace").strip() for line in text.rstrip().splitlines()]
    if len(words) != n_words:
        raise CorruptFileError(path, f"has {len(words):,} words, but its docword file declares {n_words:,}")
    return words
