import gzip
import hashlib
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from asom_cli.errors import InputError
from asom_cli.studies.bow import docword
from asom_cli.studies.bow import source as bow
from asom_cli.studies.bow.docword import DocwordHeader, read_docword, write_docword
from asom_cli.studies.bow.source import BagOfWords
from tests.studies.server import ignore_progress, read_directory_files

TEXTS = {
    "enron": {1: "null null gas", 4: "gas nan", 5: "rare"},
    "nips": {1: "nan nan neuron", 2: "neuron neuron null"},
    "kos": {2: "vote vote gas"},
    "nytimes": {1: "vote gas", 3: "vote null", 7: "vote neuron"},
    "pubmed": {1: "cell cell neuron", 2: "cell nan"},
}


def build_collection_files(texts):
    """Return the docword and vocabulary files of `texts`. Word ids differ between collections."""
    files = {}
    for name, documents in texts.items():
        words = list(dict.fromkeys(" ".join(documents.values()).split()))
        lines = [
            f"{document_id} {index} {text.split().count(word)}\n"
            for document_id, text in documents.items()
            for index, word in enumerate(words, 1)
            if word in text.split()
        ]
        header = f"{max(documents)}\n{len(words)}\n{len(lines)}\n"
        files[f"docword.{name}.txt.gz"] = gzip.compress((header + "".join(lines)).encode())
        files[f"vocab.{name}.txt"] = "\n".join(words).encode() + b"\n"
    return files


@pytest.fixture
def directory(tmp_path):
    (tmp_path / "bow").mkdir()
    for name, content in build_collection_files(TEXTS).items():
        (tmp_path / "bow" / name).write_bytes(content)
    return tmp_path / "bow"


@pytest.fixture
def create_source(server):
    server.files = build_collection_files(TEXTS)
    hashes = {
        name: hashlib.sha256(server.files[f"docword.{name}.txt.gz"]).hexdigest()
        for name in ("enron", "nips", "kos")
    }
    return lambda **documents: BagOfWords(url=server.url, sha256=hashes, documents=documents)


def test_load_documents_matches_sklearn_tfidf(directory):
    dataset = BagOfWords(words=6, documents={"nytimes": 2}).load(directory.parent)
    texts = {f"{name}/{document_id}": text for name in TEXTS for document_id, text in TEXTS[name].items()}
    del texts["enron/5"], texts["nytimes/7"]
    assert dataset.feature_names == ["gas", "nan", "neuron", "null", "vote", "cell"]
    assert dataset.ids.tolist() == list(texts)
    assert dataset.classes.tolist() == [0, 0, 1, 1, 2, 3, 3, 4, 4]
    expected = TfidfVectorizer(vocabulary=dataset.feature_names).fit_transform(texts.values())
    np.testing.assert_allclose(dataset.X.toarray(), expected.toarray(), rtol=1e-5)
    assert "Documents dropped for containing none of the 6 words: 1." in dataset.notes
    assert not dataset.complete and "KOS's file has 2 documents, not 3,430" in dataset.notes[0]


def test_load_words_labels_by_relative_frequency(directory):
    dataset = BagOfWords(objects="words").load(directory.parent)
    classes = {
        word: dataset.class_names[index] for word, index in zip(dataset.ids, dataset.classes, strict=True)
    }
    # Three of NYTimes' six words, but two of KOS's three.
    assert classes["vote"] == "KOS"
    assert classes["cell"] == "PubMed"
    assert "NYTimes" not in dataset.class_names


def test_frequency_coefficients_are_token_counts(directory):
    dataset, annotations = BagOfWords(objects="words", coefficients="frequency").load_annotated(
        directory.parent
    )
    tokens = " ".join(text for documents in TEXTS.values() for text in documents.values()).split()
    assert annotations.coefficients.tolist() == [tokens.count(word) for word in dataset.ids]
    with pytest.raises(ValueError, match="requires objects=words"):
        BagOfWords(coefficients="frequency")


def test_load_accepts_uncompressed_files_and_crlf(directory):
    expected = BagOfWords().load(directory.parent)
    for path in list(directory.iterdir()):
        text = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        path.unlink()
        (directory / path.name.removesuffix(".gz")).write_bytes(text.replace(b"\n", b"\r\n") + b"\r\n")
    assert (BagOfWords().load(directory.parent).X != expected.X).nnz == 0


@pytest.mark.parametrize(
    "text",
    [
        "2\n3\n2\n1 1 1\n",
        "2\n3\n2\n1 1 1\n2 1",
        "2\n3\n2\n2 1 1\n1 1 1\n",
        "2\n3\n1\n1 4 1\n",
        "2\n3\n1\n1 0 1\n",
        "2\n3\n0\n",
        "2\n3\n1\n1 1 1\n2 1 1\n",
        "<html>",
    ],
)
def test_read_docword_names_malformed_file(tmp_path, text):
    (tmp_path / "docword.txt").write_text(text)
    with pytest.raises(InputError, match=r"docword\.txt"):
        read_docword(tmp_path / "docword.txt")


@pytest.mark.parametrize("block_bytes", [1, 7, 50, 10_000])
def test_read_docword_is_independent_of_block_size(tmp_path, monkeypatch, block_bytes):
    docword_entries = np.array(
        [(3 * document, word, 2) for document in range(1, 9) for word in range(1, document + 1)]
    )
    write_docword(tmp_path / "d.gz", docword_entries, 8)
    monkeypatch.setattr(docword, "BLOCK_BYTES", block_bytes)
    for limit in (1, 5, 8, 9):
        np.testing.assert_array_equal(
            read_docword(tmp_path / "d.gz", limit).entries,
            docword_entries[docword_entries[:, 0] <= 3 * limit],
        )


def test_files_names_missing_vocabulary(directory):
    (directory / "vocab.kos.txt").unlink()
    with pytest.raises(InputError, match=r"vocab\.kos\.txt"):
        BagOfWords().list_files(directory.parent)


def test_documents_override_keeps_other_defaults():
    assert BagOfWords(documents={"enron": 10}).documents.pubmed == 1000


def test_fetch_downloads_each_file_once_and_matches_local_copy(create_source, server, directory, tmp_path):
    source = create_source(nytimes=2)
    for _ in range(2):
        source.fetch(tmp_path / "new", ignore_progress)
    assert sorted(server.requested_names) == sorted(server.files)
    assert (source.load(tmp_path / "new").X != source.load(directory.parent).X).nnz == 0
    assert read_docword(tmp_path / "new/bow/docword.nytimes.txt.gz").header == (3, 4, 4)


def test_excerpt_of_publisher_file_counts_as_complete(create_source, server, tmp_path, monkeypatch):
    for name in TEXTS:
        header = gzip.decompress(server.files[f"docword.{name}.txt.gz"]).split()[:3]
        monkeypatch.setitem(bow.UCI_HEADERS, name, DocwordHeader(*map(int, header)))
    create_source(nytimes=1).fetch(tmp_path, ignore_progress)
    assert create_source(nytimes=1).load(tmp_path).complete


def test_fetch_stops_reading_after_document_limit(create_source, server, tmp_path):
    rng = np.random.default_rng(0)
    docword_entries = np.column_stack(
        [np.arange(1, 400_001), rng.integers(1, 4, 400_000), rng.integers(1, 999, 400_000)]
    )
    write_docword(tmp_path / "huge.gz", docword_entries, 3)
    server.files["docword.pubmed.txt.gz"] = (tmp_path / "huge.gz").read_bytes()
    received_fractions = {}
    create_source().fetch(
        tmp_path, lambda name, byte_count, total: received_fractions.update({name: byte_count / total})
    )
    assert received_fractions["docword.pubmed.txt.gz"] < 0.2
    np.testing.assert_array_equal(
        read_docword(tmp_path / "bow/docword.pubmed.txt.gz").entries, docword_entries[:1000]
    )


def test_higher_document_limit_requires_new_excerpt(create_source, server, tmp_path):
    create_source(nytimes=1).fetch(tmp_path, ignore_progress)
    with pytest.raises(InputError, match=r"enough documents in docword\.nytimes"):
        create_source(nytimes=2).load(tmp_path)
    for limit, expected in [(2, 2), (1, 1), (None, 3), (50, 3)]:
        create_source(nytimes=limit).fetch(tmp_path, ignore_progress)
        assert np.sum(create_source(nytimes=limit).load(tmp_path).classes == 3) == expected
    assert server.requested_names.count("docword.nytimes.txt.gz") == 3


@pytest.mark.parametrize("name", ["docword.nips.txt.gz", "docword.pubmed.txt.gz", "vocab.kos.txt"])
def test_fetch_rejects_error_page_and_accepts_manual_copy(create_source, server, tmp_path, name):
    valid_content, server.files[name] = server.files[name], b"<html>Moved</html>"
    with pytest.raises(InputError, match=f"save it as .*{name}"):
        create_source().fetch(tmp_path, ignore_progress)
    with pytest.raises(InputError, match=name):
        create_source().load(tmp_path)
    (tmp_path / "bow" / name).write_bytes(valid_content)
    create_source().fetch(tmp_path, ignore_progress)
    assert len(create_source().load(tmp_path).ids) == 11


def test_fetch_retries_truncated_stream(create_source, server, tmp_path):
    server.faults["docword.pubmed.txt.gz"] = ["truncate"]
    create_source().fetch(tmp_path, ignore_progress)
    assert len(create_source().load(tmp_path).ids) == 11


def test_concurrent_fetches_download_each_file_once(create_source, server, tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: create_source().fetch(tmp_path / "together", ignore_progress), range(4)))
    assert sorted(server.requested_names) == sorted(server.files)
    create_source().fetch(tmp_path / "alone", ignore_progress)
    assert read_directory_files(tmp_path / "together") == read_directory_files(tmp_path / "alone")


@pytest.mark.parametrize("gzip_mode", ["all", "once"])
def test_fetch_decodes_gzip_content_encoding(create_source, server, tmp_path, gzip_mode):
    create_source().fetch(tmp_path / "plain", ignore_progress)
    server.gzip = gzip_mode
    create_source().fetch(tmp_path / "gzipped", ignore_progress)
    assert read_directory_files(tmp_path / "gzipped") == read_directory_files(tmp_path / "plain")


def write_bundle(directory, prefix=""):
    directory.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(directory / "bag+of+words.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in build_collection_files(TEXTS).items():
            archive.writestr(prefix + name, content)
    return directory / "bag+of+words.zip"


@pytest.mark.parametrize("prefix", ["", "bag+of+words/"])
def test_load_reads_bundle_without_extracting(create_source, server, directory, tmp_path, prefix):
    bundle_path, source = write_bundle(tmp_path / "user/bow", prefix), create_source(nytimes=2)
    source.fetch(tmp_path / "user", ignore_progress)
    assert (source.load(tmp_path / "user").X != source.load(directory.parent).X).nnz == 0
    assert source.list_files(tmp_path / "user") == list(bundle_path.parent.iterdir()) == [bundle_path]
    assert not server.requests


def test_failed_fetch_names_bundle_which_completes_directory(create_source, server, tmp_path):
    del server.files["docword.pubmed.txt.gz"]
    with pytest.raises(InputError, match=r"404.*static/public/164/bag\+of\+words\.zip as .*bow/bag\+of"):
        create_source(nytimes=1).fetch(tmp_path, ignore_progress)
    write_bundle(tmp_path / "bow")
    server.requests.clear()
    # The downloaded excerpt of NYTimes has one document, so the bundle supplies that collection too.
    create_source().fetch(tmp_path, ignore_progress)
    assert len(create_source().load(tmp_path).ids) == 11 and not server.requests


@pytest.mark.parametrize("corrupt", [lambda content: content[:-40], lambda content: bytes(80) + content[80:]])
def test_load_names_corrupt_bundle(tmp_path, corrupt):
    bundle_path = write_bundle(tmp_path / "bow")
    bundle_path.write_bytes(corrupt(bundle_path.read_bytes()))
    with pytest.raises(InputError, match=r"bag\+of\+words\.zip\S* is corrupt"):
        BagOfWords().load(tmp_path)
