import pandas as pd

from asom_cli.report.fold_scores import FoldScores
from asom_cli.report.tables.overlap import compute_overlap_errors, list_supporting_methods


def test_overlap_claim_must_hold_in_every_fold_with_overlapping_samples():
    rows = [
        *[("a", 0, 0, 0, 50, 1), ("a", 0, 0, 1, 30, 19), ("a", 1, 0, 0, 20, 0)],
        *[("b", 0, 0, -1, 99, 99), ("b", 1, 1, 1, 1, 1)],
        ("c", 0, 0, 0, 5, 0),
    ]
    confusion = pd.DataFrame(rows, columns=["method", "fold", "class", "predicted", "count", "overlapping"])
    errors = compute_overlap_errors(FoldScores(pd.DataFrame(), confusion))
    assert errors.loc["a"].tolist() == [20, 0.95, 11 / 80, 1, 1]
    assert errors.loc["b", ["wrong", "folds", "folds_reaching"]].tolist() == [0.99, 2, 1]
    assert list_supporting_methods(errors) == ["a (on 20 such samples)"]
