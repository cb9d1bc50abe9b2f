"""From texts to tf-idf vectors, in any script."""

import unicodedata
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
from scipy import sparse
lazy import regex
lazy from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer
lazy from sklearn.preprocessing import normalize

from asom_cli.errors import InputError
from asom_cli.numeric.arrays import Data, Vector
lazy from asom_cli.preprocessing.tfidf import select_frequent_words

MAX_WORDS = 20_000
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_UNSPACED_RUN = rf"(?:(?=\p{{L}}){_UNSPACED}\p{{M}}*)+"
_WORD = r"\p{L}[\p{L}\p{M}\p{Nd}\u200c\u200d]+"
_ACCENT = r"(?<=\p{Latin})\p{M}+"


@dataclass
class Vocabulary:
    words: list[str]
    idf: Vector
    version: int = 2
    """Of the tokenizer. Version 1, in models of 0.1.0, has raw counts of runs of letters."""

    def encode(self, texts: list[str]) -> Data:
        """Return the tf-idf vectors of `texts`, of shape (n_texts, n_words)."""
        is_current = self.version > 1
        tokenizer = (
            {"analyzer": split_words}
            if is_current
            else {"token_pattern": r"[^\W\d_]{2,}", "strip_accents": "unicode"}
        )
        counts = CountVectorizer(vocabulary=self.words, **tokenizer).transform(texts)
        return weight_counts(counts, self.idf, is_sublinear=is_current)


@cache
def _compile_pattern(pattern: str) -> regex.Pattern[str]:
    """Compile on first use, because most tables have no free text."""
    return regex.compile(pattern)


def split_words(text: str) -> list[str]:
    """Return the words of two letters or more, in lower case, without Latin accents and English stop words.

    Chinese, Japanese and Thai have no spaces between words, so each pair of neighbouring characters counts as one.
    """
    text, pairs = text.casefold(), []
    if not text.isascii():
        text = unicodedata.normalize(
            "NFC", _compile_pattern(_ACCENT).sub("", unicodedata.normalize("NFKD", text))
        ).casefold()
        for run in _compile_pattern(_UNSPACED_RUN).findall(text):
            pairs += [
                first_character + second_character
                for first_character, second_character in pairwise(regex.findall(r"\X", run))
            ] or [run]
        text = _compile_pattern(_UNSPACED_RUN).sub(" ", text)
    return [word for word in _compile_pattern(_WORD).findall(text) if word not in ENGLISH_STOP_WORDS] + pairs


def fit_vocabulary(texts: list[str], source: str) -> tuple[Data, Vocabulary]:
    """Return the texts' tf-idf vectors and their vocabulary. From 20 texts on, a word must occur in two."""
    vectorizer = CountVectorizer(analyzer=split_words, min_df=2 if len(texts) >= 20 else 1)
    try:
        counts = sparse.csr_array(vectorizer.fit_transform(texts))
    except ValueError as error:
        raise InputError(f"The texts in {source} share no words to compare them by.") from error
    words = vectorizer.get_feature_names_out().tolist()
    word_indices = np.sort(select_frequent_words(counts, words, MAX_WORDS))
    counts = counts[:, word_indices]
    idf = compute_idf(counts)
    return weight_counts(counts, idf), Vocabulary([words[index] for index in word_indices], idf)


def compute_idf(counts: Data) -> Vector:
    document_counts = np.bincount(counts.indices, minlength=counts.shape[1])
    return 1 + np.log((1 + counts.shape[0]) / (1 + document_counts))


def weight_counts(counts: Data, idf: Vector, is_sublinear: bool = True) -> Data:
    """Return log(1 + count) × idf, in float32 rows of unit length."""
    X = sparse.csr_array(counts, dtype=np.float32, copy=True)
    X.sort_indices()
    X.data[:] = (np.log1p(X.data) if is_sublinear else X.data) * idf[X.indices]
    return sparse.csr_array(normalize(X, copy=False))
