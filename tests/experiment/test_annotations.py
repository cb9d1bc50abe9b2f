"""Unlabelled rows, and the columns of groups, times and coefficients."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from asom_cli.errors import InputError
from asom_cli.experiment.entries import FoldClustering, FoldProjection, FoldSplit, NeighbourCounts
from asom_cli.experiment.fold import Fold, LabelledSamples
from asom_cli.experiment.results import build_score_table, load_evaluations
from asom_cli.metrics.significance import run_paired_test
from tests.experiment.runs import create_table, run_table


def load_folds(run):
    samples, n_folds = LabelledSamples.from_dataset(run.load_dataset().dataset), run.config.folds
    splits = [run.cache.load_entry(key, FoldSplit) for key in run.planners[0].split_keys]
    return [Fold(samples, splits[index // n_folds], index, 0, 1) for index in range(n_folds * len(splits))]


def load_column(run, table, name):
    return table[name].to_numpy()[run.load_dataset().row_indices]


def compute_scores(run):
    return build_score_table(run, load_evaluations(run))


def test_unlabelled_rows_are_trained_on_and_not_scored(tmp_path):
    # The unlabelled rows are so distant that they take one of the 2 clusters, which merges the classes.
    centres = np.repeat([0, 10, 1000], [20, 10, 30])
    table = pd.DataFrame(centres[:, None] + np.random.default_rng(0).normal(size=(60, 2)), columns=["a", "b"])
    table["kind"] = np.repeat(["x", "y", None], [20, 10, 30])
    dataset = {"scaling": "none", "transform": {"a": "none", "b": "none"}}
    run = run_table(tmp_path, table, dataset, folds=5)
    scores = compute_scores(run)
    np.testing.assert_allclose(scores[["accuracy", "pooled_ari"]], [[2 / 3, 0]] * 10, atol=1e-12)
    assert {evaluation.confusion_matrix.sum() for evaluation in load_evaluations(run).values()} == {6}
    without_unlabelled = compute_scores(run_table(tmp_path, table[:30], dataset, folds=5))
    assert without_unlabelled.query("method == 'kmeans'")["accuracy"].min() == 1
    with pytest.raises(InputError, match="folds=31 exceeds the limit of 30 labelled samples"):
        run_table(tmp_path, table, dataset, folds=31)


@pytest.mark.parametrize("template", ["P{:03}", "{}", "1234567890123456789{:02}"])
def test_no_group_is_in_two_folds(tmp_path, template):
    table = create_table().assign(subject=list(map(template.format, np.arange(90) % 13)))
    table.loc[::4, "kind"] = None
    run = run_table(tmp_path, table, {"group": "Subject", "id": "subject"}, "extract", repeats=2, folds=13)
    subjects, dataset = load_column(run, table, "subject"), run.load_dataset().dataset
    for fold in load_folds(run):
        assert len(set(subjects[fold.scored_mask])) == 1
        assert set(subjects[fold.held_out_mask]).isdisjoint(subjects[fold.training_mask])
    assert dataset.feature_names == list("abc") and not dataset.described


@pytest.mark.parametrize("day_counts", [[3] * 30, [86, 1, 1, 2], [1, 1, 1, 87], [1, 80, 4, 5]])
def test_no_forward_chaining_fold_trains_on_the_future(tmp_path, day_counts):
    days = np.random.default_rng(0).permutation(np.repeat(np.arange(len(day_counts)), day_counts))
    table = create_table().assign(date=pd.Timestamp("2024-12-20") + pd.to_timedelta(days, "D"))
    run = run_table(tmp_path, table, {"order_by": "date"}, "extract", repeats=2)
    dates, folds = load_column(run, table, "date"), load_folds(run)
    for fold in folds:
        np.testing.assert_array_equal(fold.training_mask, dates < dates[fold.held_out_mask].min())
        assert fold.training_mask.any()
    np.testing.assert_array_equal(folds[0].training_mask + sum(fold.held_out_mask for fold in folds[:3]), 1)
    assert run.load_dataset().dataset.feature_names == list("abc")


def test_forward_chaining_fits_only_earlier_samples(tmp_path):
    table, methods = create_table(80).assign(day=np.arange(80) / 2), ["asom+akmeans"]
    run = run_table(tmp_path, table, {"order_by": "day"}, methods=methods, tau=1.0, repeats=2)
    for fold in load_folds(run):
        X_train = fold.samples.X[fold.training_mask]
        counts = run.cache.load_entry(run.planners[0].plan_neighbour_counts(1.0, fold.index), NeighbourCounts)
        np.testing.assert_array_equal(counts.counts, (cdist(X_train, X_train) <= 1).sum(axis=1))
        assert (len(X_train), fold.scored_mask.sum()) == (20 * (fold.index % 3 + 1), 20)
    assert compute_scores(run).query("method != 'majority'")["pooled_ari"].between(0.1, 1).all()


def test_corrected_test_uses_mean_training_size_of_forward_chaining():
    differences = np.array([0.1, 0.3, 0.2])
    test = run_paired_test(differences, np.zeros(3), is_forward_chaining=True)
    # The training sets have 1, 2 and 3 blocks, and t(0.975, 2) = 4.302653.
    assert test.high - test.difference == pytest.approx(4.302653 * 0.1 * np.sqrt(1 / 3 + 1 / 2))


@pytest.mark.parametrize("role", ["group", "order_by", "coefficients"])
def test_row_order_changes_no_score(tmp_path, role):
    table = pd.concat([create_table(30)] * 2).assign(extra=np.arange(60) % 7 + 1)
    expected, actual = (
        compute_scores(run_table(tmp_path, rows, {role: "extra"}, methods=["asom+kmeans"]))
        for rows in (table, table[::-1])
    )
    pd.testing.assert_frame_equal(actual, expected)


def test_coefficient_column_weights_the_map_and_is_not_a_feature(tmp_path):
    table = create_table().assign(importance=np.arange(1, 91) / 2)
    methods = [
        "som+kmeans",
        "asom+kmeans",
        {"name": "zero", "method": "asom+kmeans", "coefficient_exponent": 0},
    ]
    run = run_table(tmp_path, table, {"coefficients": "importance"}, methods=methods)
    planner, fold = run.planners[0], load_folds(run)[1]
    counts = run.cache.load_entry(planner.plan_neighbour_counts("auto", 1), NeighbourCounts)
    np.testing.assert_array_equal(counts.counts, load_column(run, table, "importance")[fold.training_mask])
    assert run.load_dataset().dataset.feature_names == list("abc")

    def load_prototypes(entry):
        settings = run.config.resolve_method_settings(entry)
        key = planner.plan_projection(settings, entry.parsed.projection_name, 1)
        return run.cache.load_entry(key, FoldProjection).som.prototypes_

    symmetric_prototypes, weighted_prototypes, zero = map(load_prototypes, run.config.methods)
    np.testing.assert_array_equal(zero, symmetric_prototypes)
    assert not np.allclose(weighted_prototypes, symmetric_prototypes)
    labels = [
        run.cache.load_entry(planner.plan_clustering(entry, 1), FoldClustering).labels
        for entry in run.config.methods
    ]
    np.testing.assert_array_equal(labels[2], labels[0])


@pytest.mark.parametrize(
    ("dataset", "message"),
    [
        ({"group": "subjct"}, "dataset.group: .* has no column 'subjct'"),
        ({"group": "kind"}, "both dataset.group and --label"),
        ({"group": "site"}, "folds=3 exceeds the limit of 2 groups"),
        ({"group": "site", "drop": "site"}, "Remove it from --drop"),
        ({"group": "site", "order_by": "a"}, "either `group` or `order_by`"),
        ({"group": "visit"}, "a value in every row. Invalid rows: 1; the first is row 4"),
        ({"order_by": "site"}, "type number or date or time"),
        ({"order_by": "visit"}, "a value in every row"),
        ({"order_by": "batch"}, "requires 4 distinct values"),
        ({"coefficients": "a"}, "a positive number in every row"),
        ({"coefficients": "batch", "use": "a,batch"}, "both --coefficients and --use"),
    ],
)
def test_invalid_annotation_column_raises_input_error(tmp_path, dataset, message):
    table = create_table().assign(site=["north", "south"] * 45, batch=[1, 2, 3] * 30, visit=np.arange(90) / 2)
    table.loc[2, "visit"] = np.nan
    with pytest.raises(InputError, match=message):
        run_table(tmp_path, table, dataset, "extract")
