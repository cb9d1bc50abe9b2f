"""From word counts to the vector space model of the paper's section 7.4."""

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize

from asom_cli.numeric.arrays import Data, Labels


def select_frequent_words(counts: Data, words: list[str], size: int) -> Labels:
    """Return the columns of the `size` words of highest total count, ties in lexical order, excluding zero counts."""
    totals = np.asarray(counts.sum(axis=0, dtype=np.float64)).ravel()
    ranked_columns = sorted(
        np.flatnonzero(totals).tolist(), key=lambda column: (-totals[column], words[column])
    )
    return np.array(ranked_columns[:size], dtype=np.intp)


def compute_document_vectors(counts: Data) -> Data:
    """Return tf-idf rows of unit length, as float32 CSR; idf = 1 + ln((1 + n) / (1 + documents with the word))."""
    vectors = sparse.csr_array(TfidfTransformer().fit_transform(counts.astype(np.float32)))
    vectors.sort_indices()
    return vectors


def compute_word_vectors(counts: Data) -> Data:
    """Return each word's tf-idf in every document, as a row of unit length."""
    return sparse.csr_array(normalize(compute_document_vectors(counts).T.tocsr(), copy=False))
