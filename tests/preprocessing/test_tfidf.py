import math

import numpy as np
from scipy import sparse

from asom_cli.preprocessing.tfidf import compute_document_vectors, compute_word_vectors, select_frequent_words

COUNTS = np.random.default_rng(0).poisson(0.9, (12, 9))


def compute_reference_tfidf(counts):
    rows = []
    for document in counts:
        row = [
            count
            * (1 + math.log((1 + len(counts)) / (1 + sum(other_counts[word] > 0 for other_counts in counts))))
            for word, count in enumerate(document)
        ]
        rows.append([value / math.hypot(*row) for value in row])
    return np.array(rows)


def test_documents_agree_with_a_plain_loop():
    X = compute_document_vectors(sparse.csr_array(COUNTS))
    assert (X.format, X.dtype) == ("csr", np.float32)
    np.testing.assert_allclose(X.toarray(), compute_reference_tfidf(COUNTS), rtol=1e-5)


def test_word_vectors_are_normalized_tfidf_columns():
    columns = compute_reference_tfidf(COUNTS).T
    expected = columns / np.linalg.norm(columns, axis=1, keepdims=True)
    np.testing.assert_allclose(compute_word_vectors(sparse.csr_array(COUNTS)).toarray(), expected, rtol=1e-5)


def test_select_frequent_words_breaks_ties_alphabetically_and_skips_unused():
    counts, words = sparse.csr_array([[1, 5, 2, 0], [1, 0, 0, 0]]), ["pear", "zebra", "apple", "aardvark"]
    assert select_frequent_words(counts, words, 2).tolist() == [1, 2]
    assert select_frequent_words(counts, words, 9).tolist() == [1, 2, 0]
