"""Synthetic collections with the skew of real text: Zipf's law, topics, uneven lengths and duplicates."""

from pathlib import Path

import numpy as np

from asom_cli.numeric.arrays import Matrix
from asom_cli.storage.files import replace_atomically
from asom_cli.studies.bow.docword import write_docword
from asom_cli.studies.directory import StudyDirectory

WORDS_PER_TOPIC = 150
TOPIC_FRACTION = 0.35


def write_collections(data_dir: Path, sizes: dict[str, tuple[int, int, float]]) -> None:
    """Write each collection in `sizes`: name to (n_documents, n_words, mean distinct words per document)."""
    directory = StudyDirectory(data_dir / "bow")
    with directory.lock_for_generation():
        for seed, (name, (n_documents, n_words, mean_length)) in enumerate(sizes.items()):
            rng = np.random.default_rng(seed)
            # Collections share their words, but differ in frequency ranks and word ids.
            frequency_order = np.argsort(np.log1p(np.arange(n_words)) + rng.normal(0, 1.2, n_words))
            words = np.array([f"w{word_index}" for word_index in frequency_order])
            alphabetical_order = np.argsort(words)
            docword_entries = _generate_entries(
                rng, n_documents, np.argsort(alphabetical_order), mean_length, has_duplicates=name == "enron"
            )
            with replace_atomically(directory.path / f"docword.{name}.txt.gz") as temporary_path:
                write_docword(temporary_path, docword_entries, n_words)
            with replace_atomically(directory.path / f"vocab.{name}.txt") as temporary_path:
                temporary_path.write_bytes(
                    "".join(f"{word}\n" for word in words[alphabetical_order]).encode()
                )


def _generate_entries(
    rng: np.random.Generator, n_documents: int, word_ids: Matrix, mean_length: float, has_duplicates: bool
) -> Matrix:
    """Return rows of document, word and count. `word_ids` is sorted by descending frequency."""
    n_words = len(word_ids)
    general_cdf, topic_cdf = _compute_zipf_cdf(n_words, 20), _compute_zipf_cdf(WORDS_PER_TOPIC, 3)
    n_topics = int(np.sqrt(n_documents) / 2) + 1
    topics = np.searchsorted(_compute_zipf_cdf(n_words, 300), rng.random((n_topics, WORDS_PER_TOPIC)))
    lengths = rng.lognormal(0, 0.7 if has_duplicates else 0.35, n_documents)
    lengths = np.clip(np.round(lengths * mean_length / lengths.mean()), 1, n_words // 4).astype(int)
    documents: list[Matrix] = []
    for size, topic in zip(
        lengths, np.searchsorted(_compute_zipf_cdf(n_topics, 2), rng.random(n_documents)), strict=True
    ):
        draws = rng.random(6 * int(size))
        is_topic_word = rng.random(len(draws)) < TOPIC_FRACTION
        ranks = np.where(
            is_topic_word,
            topics[topic][np.searchsorted(topic_cdf, draws)],
            np.searchsorted(general_cdf, draws),
        )
        # The text ends with its `size`-th distinct word.
        end = np.sort(np.unique(ranks, return_index=True)[1])[:size][-1] + 1
        documents.append(np.column_stack(np.unique(word_ids[ranks[:end]] + 1, return_counts=True)))
    if has_duplicates:
        # Mail: one automated message in every fifty, and one in twelve forwarded from an earlier one.
        automated_message = documents[int(np.argmin(np.abs(lengths - mean_length)))]
        for index, draw in enumerate(rng.random(n_documents)):
            if draw < 0.1:
                documents[index] = automated_message if draw < 0.02 else documents[rng.integers(index + 1)]
    document_ids = np.repeat(np.arange(1, n_documents + 1), [len(document) for document in documents])
    return np.column_stack([document_ids, np.concatenate(documents)])


def _compute_zipf_cdf(size: int, offset: float) -> Matrix:
    """Return the CDF over `size` ranks with frequencies proportional to 1 / (rank + offset)."""
    cumulative_weights = np.cumsum(1 / (np.arange(size) + offset))
    return cumulative_weights / cumulative_weights[-1]
