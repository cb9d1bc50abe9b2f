"""The text study (section 7.5): five collections of UCI's Bag of Words, as tf-idf vectors."""

from functools import partial
from pathlib import Path
from typing import IO, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, PositiveInt, model_validator
from scipy import sparse

from asom_cli.errors import InputError
from asom_cli.numeric.arrays import Data, Labels, Vector, compute_group_sums
from asom_cli.preprocessing.dataset import Dataset, create_features
from asom_cli.studies.annotations import SampleAnnotations
from asom_cli.studies.bow import docword
from asom_cli.studies.bow.bundle import BUNDLE_NAME, BUNDLE_URL, find_bundle_member, get_containing_file
from asom_cli.studies.bow.docword import DocwordHeader
from asom_cli.studies.directory import StudyDirectory
from asom_cli.studies.download import (
    DownloadedSource,
    HttpUrl,
    ResponseWriter,
    Sha256,
    create_validating_writer,
    download_file,
    join_url,
    write_body,
)
from asom_cli.studies.source import DownloadProgress
lazy from asom_cli.preprocessing import tfidf
lazy from asom_cli.studies.bow.synthetic import write_collections

CREDIT = "Newman 2008, UCI Machine Learning Repository, CC BY 4.0"
COLLECTION_TITLES = {"enron": "Enron", "nips": "NIPS", "kos": "KOS", "nytimes": "NYTimes", "pubmed": "PubMed"}
UCI_HEADERS = {
    "enron": DocwordHeader(39_861, 28_102, 3_710_420),
    "nips": DocwordHeader(1_500, 12_419, 746_316),
    "kos": DocwordHeader(3_430, 6_906, 353_160),
    "nytimes": DocwordHeader(300_000, 102_660, 69_679_427),
    "pubmed": DocwordHeader(8_200_000, 141_043, 483_450_157),
}


class DocumentLimits(BaseModel):
    """The number of leading documents to read from each collection. None reads all."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    enron: PositiveInt | None = None
    nips: PositiveInt | None = None
    kos: PositiveInt | None = None
    nytimes: PositiveInt | None = 3000
    pubmed: PositiveInt | None = 1000


class Hashes(BaseModel):
    """The SHA-256 of each complete `docword.NAME.txt.gz`. None disables the check."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    enron: Sha256 | None = "bc8b51ddb8329b04f0777266fb076585db9f93808b1214b76ca2bc9c472567c0"
    nips: Sha256 | None = "d45f9f7ceeadf118117e14346f018273007b765593a4dbe02915d37a1faa58b7"
    kos: Sha256 | None = "6439c39f2fccb4876563e4b4c9628974d8ccbeada43d661292a5024911389e30"
    nytimes: Sha256 | None = None
    pubmed: Sha256 | None = None


class BagOfWords(DownloadedSource):
    kind: Literal["bow"] = "bow"
    objects: Literal["documents", "words"] = "documents"
    words: PositiveInt = 6906
    documents: DocumentLimits = DocumentLimits()
    url: HttpUrl = "https://archive.ics.uci.edu/ml/machine-learning-databases/bag-of-words/"
    sha256: Hashes = Hashes()
    coefficients: Literal["frequency"] | None = None
    """Replaces ρ with each word's token count: section 7.5.1 counts tokens, not distinct words."""

    @model_validator(mode="after")
    def _validate_coefficients(self) -> Self:
        if self.has_coefficients and self.objects != "words":
            raise InputError(f"coefficients=frequency requires objects=words; got objects={self.objects}.")
        return self

    @property
    def has_coefficients(self) -> bool:
        return self.coefficients is not None

    def _download(self, directory: StudyDirectory, on_progress: DownloadProgress) -> None:
        def download(path: Path, write_response: ResponseWriter) -> None:
            manual_step = (
                f"save it as {path}. UCI also has all files in one archive: "
                f"save {BUNDLE_URL} as {directory.path / BUNDLE_NAME}"
            )
            url = join_url(self.url, path.name)
            download_file(url, path, directory, on_progress, write_response, manual_step=manual_step)

        for name in COLLECTION_TITLES:
            counts_path, vocabulary_path = self._get_collection_paths(directory, name)
            if not self._is_available(directory, name, counts_path):
                download(counts_path, partial(self._write_counts, name))
            if not self._is_available(directory, name, vocabulary_path):
                n_words = docword.read_docword(counts_path, max_documents=1).header.words
                download(
                    vocabulary_path,
                    create_validating_writer(partial(docword.read_vocabulary, n_words=n_words)),
                )

    def list_files(self, data_dir: Path) -> list[Path]:
        directory = self._get_directory(data_dir)
        if missing_files := self._find_missing(directory):
            names = [
                f"enough documents in {path.name}" if path.exists() else path.name for path in missing_files
            ]
            raise directory.create_missing_error(
                f"{', '.join(names)}, or UCI's archive of all files, {BUNDLE_NAME}"
            )
        paths = (path for name in COLLECTION_TITLES for path in self._get_collection_paths(directory, name))
        return [*dict.fromkeys(map(get_containing_file, paths)), *directory.list_provenance_files()]

    def load(self, data_dir: Path, jobs: int = 1) -> Dataset:
        return self.load_annotated(data_dir, jobs)[0]

    def load_annotated(self, data_dir: Path, jobs: int = 1) -> tuple[Dataset, SampleAnnotations]:
        self.list_files(data_dir)
        directory = self._get_directory(data_dir)
        counts, words, ids, classes, differences = self._read_collections(directory)
        word_indices = tfidf.select_frequent_words(counts, words, self.words)
        collection_sizes = np.bincount(classes, counts.sum(axis=1))
        counts, words = counts[:, word_indices], [words[column] for column in word_indices]
        nonempty_indices = np.flatnonzero(np.diff(counts.indptr))
        notes = []
        if differences and not directory.is_synthetic:
            notes.append(f"Not UCI's data in full: {'; '.join(differences)}.")
        if empty_count := len(ids) - len(nonempty_indices):
            notes.append(
                f"Documents dropped for containing none of the {len(words):,} words: {empty_count:,}."
            )
        counts, ids, classes = counts[nonempty_indices], ids[nonempty_indices], classes[nonempty_indices]
        if self.objects == "documents":
            X, features = tfidf.compute_document_vectors(counts), create_features(words, "word")
            notes.append(
                "The samples are documents. The paper refers to words, but its classes are collections."
            )
        else:
            relative_frequencies = compute_group_sums(
                counts, classes, len(COLLECTION_TITLES), 1 / collection_sizes[classes]
            )
            X, features = tfidf.compute_word_vectors(counts), create_features(ids.tolist())
            ids, classes = np.array(words), relative_frequencies.argmax(axis=0)
            notes.append(
                "The samples are words, each labelled with the collection where its relative frequency is highest."
            )
        frequencies = None
        if self.has_coefficients:
            frequencies = counts.sum(axis=0)
            notes.append(
                f"A word's asymmetric coefficient is its frequency in {frequencies.sum():,.0f} tokens."
            )
        present_classes, classes = np.unique(classes, return_inverse=True)
        class_names = [list(COLLECTION_TITLES.values())[index] for index in present_classes]
        is_complete = not differences and not directory.is_synthetic
        title = directory.format_title("Bag of Words", CREDIT)
        dataset = Dataset(
            title, X, features, ids, classes, class_names, notes, is_complete, directory.is_synthetic
        )
        return dataset, SampleAnnotations(coefficients=frequencies)

    def write_synthetic(self, data_dir: Path) -> None:
        write_collections(data_dir, dict.fromkeys(COLLECTION_TITLES, (30, 400, 40)))

    def _read_collections(
        self, directory: StudyDirectory
    ) -> tuple[Data, list[str], Vector, Labels, list[str]]:
        """Return the counts over the merged vocabulary, its words, ids, classes, and differences from UCI's files."""
        column_by_word: dict[str, int] = {}
        csr_components, ids, differences = [], [], []
        for name, title in COLLECTION_TITLES.items():
            counts_path, vocabulary_path = self._get_collection_paths(directory, name)
            collection = docword.read_docword(counts_path, getattr(self.documents, name))
            vocabulary = docword.read_vocabulary(vocabulary_path, collection.header.words)
            column_indices = np.array(
                [column_by_word.setdefault(word, len(column_by_word)) for word in vocabulary], np.int32
            )
            document, word, count = collection.entries.T
            row_starts = np.flatnonzero(np.diff(document, prepend=0))
            indptr = np.append(row_starts, len(document)).astype(np.int32)
            csr_components.append((count.astype(np.float64), column_indices[word - 1], indptr))
            ids.append([f"{name}/{document_id}" for document_id in document[row_starts]])
            # An excerpt has a rewritten header; the manifest records the original one.
            header = DocwordHeader(*directory.get_entry(counts_path).get("header", collection.header))
            uci_header = UCI_HEADERS[name]
            if header.documents != uci_header.documents:
                differences.append(
                    f"{title}'s file has {header.documents:,} documents, not {uci_header.documents:,}"
                )
            elif header != uci_header:
                differences.append(
                    f"{title}'s file has {header.entries:,} entries, not {uci_header.entries:,}"
                )
        blocks = [
            sparse.csr_array(components, (len(components[2]) - 1, len(column_by_word)))
            for components in csr_components
        ]
        counts = sparse.vstack(blocks, format="csr")
        counts.sum_duplicates()
        classes = np.repeat(
            np.arange(len(COLLECTION_TITLES)), [len(collection_ids) for collection_ids in ids]
        )
        return counts, list(column_by_word), np.concatenate(ids), classes, differences

    def _find_missing(self, directory: StudyDirectory) -> list[Path]:
        """Return the absent files, and the excerpts with fewer documents than the settings request."""
        return [
            path
            for name in COLLECTION_TITLES
            for path in self._get_collection_paths(directory, name)
            if not self._is_available(directory, name, path)
        ]

    def _is_available(self, directory: StudyDirectory, name: str, path: Path) -> bool:
        """Return whether `path` exists and, if it is an excerpt of collection `name`, has enough documents."""
        stored_document_count = directory.get_entry(path).get("first_documents", np.inf)
        return get_containing_file(path).exists() and stored_document_count >= (
            getattr(self.documents, name) or np.inf
        )

    def _get_collection_paths(self, directory: StudyDirectory, name: str) -> tuple[Path, Path]:
        """Return the paths of a collection's counts and vocabulary: in the bundle if no other file is available."""
        uncompressed_path = directory.path / f"docword.{name}.txt"
        counts_path, vocabulary_path = (
            path
            if self._is_available(directory, name, path)
            else find_bundle_member(directory.path, path.name) or path
            for path in (
                uncompressed_path
                if uncompressed_path.exists()
                else directory.path / f"docword.{name}.txt.gz",
                directory.path / f"vocab.{name}.txt",
            )
        )
        return counts_path, vocabulary_path

    def _write_counts(self, name: str, body: IO[bytes], path: Path) -> dict[str, Any] | None:
        max_documents, expected_hash = getattr(self.documents, name), getattr(self.sha256, name)
        if max_documents is None or expected_hash:
            write_body(body, path, expected_hash)
            docword.read_docword(path, max_documents)
            return None
        collection = docword.parse_docword(body, path, max_documents)
        docword.write_docword(path, collection.entries, collection.header.words)
        is_complete = len(collection.entries) == collection.header.entries
        return {"header": collection.header} | ({} if is_complete else {"first_documents": max_documents})
