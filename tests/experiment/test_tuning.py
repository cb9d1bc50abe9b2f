"""`tune`, and the `supervised` reference."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from asom_cli.errors import InputError
from asom_cli.experiment.config.loading import validate_config
from asom_cli.experiment.entries import FoldClustering, FoldSplit
from asom_cli.experiment.results import build_score_table, load_evaluations
from asom_cli.experiment.tuning_results import build_tuning_table, list_tuned_methods
from tests.experiment.runs import create_table, run_table

CLUSTER_COUNTS = [2, 3, 6]
TUNED = {"name": "tuned", "method": "kmeans", "tune": {"clusters": CLUSTER_COUNTS}}


def load_fold_indices(run):
    return run.cache.load_entry(run.planners[0].split_keys[0], FoldSplit).fold_indices


@pytest.mark.parametrize("tune_by", ["silhouette", "ari"])
def test_tuning_selects_best_training_score_and_reuses_candidates(tmp_path, tune_by):
    fixed_methods = [{"name": f"k{count}", "method": "kmeans", "clusters": count} for count in CLUSTER_COUNTS]
    run = run_table(tmp_path, create_table(), methods=[*fixed_methods, TUNED], tune_by=tune_by)
    assert len(run.plan.steps["clusterings"]) == 9
    dataset, evaluations = run.load_dataset().dataset, load_evaluations(run)
    for fold in range(3):
        mask = load_fold_indices(run) != fold
        keys = [
            run.planners[0].plan_clustering(method_entry, fold) for method_entry in run.config.methods[:3]
        ]
        scores = [
            silhouette_score(dataset.X[mask], labels)
            if tune_by == "silhouette"
            else adjusted_rand_score(dataset.classes[mask], labels)
            for labels in (run.cache.load_entry(key, FoldClustering).labels[mask] for key in keys)
        ]
        expected_count, tuned_evaluation = CLUSTER_COUNTS[np.argmax(scores)], evaluations["tuned", fold]
        assert tuned_evaluation.tuned_values == {"clusters": expected_count}
        assert tuned_evaluation.tuning_score == pytest.approx(max(scores), abs=1e-6)
        assert tuned_evaluation.scores == pytest.approx(evaluations[f"k{expected_count}", fold].scores)


@pytest.mark.parametrize("tune_by", ["silhouette", "ari", "accuracy"])
def test_held_out_labels_change_no_tuned_setting(tmp_path, tune_by):
    # With `order_by`, the folds do not depend on the labels, and the last 60 rows are in no training set.
    table = create_table(180).assign(day=np.arange(180) / 2)

    def tune_with_relabelled(rows):
        relabelled_table = table.copy()
        relabelled_table.loc[rows, "kind"] = "x"
        run = run_table(
            tmp_path, relabelled_table, {"order_by": "day"}, methods=[TUNED], tune_by=tune_by, folds=2
        )
        return build_tuning_table(run.config, load_evaluations(run))

    expected = tune_with_relabelled([])
    assert tune_with_relabelled(table.index[120:]).equals(expected)
    assert tune_with_relabelled(table.index[30:120]).equals(expected) == (tune_by == "silhouette")


def test_shared_grid_tunes_only_methods_that_depend_on_it(tmp_path):
    methods = [
        "kmeans",
        "asom+kmeans",
        {"name": "fixed", "method": "asom+kmeans", "tau": 1},
        {"name": "disabled", "method": "asom+kmeans", "tune": {}},
        {"name": "linkage", "estimator": "sklearn.cluster.AgglomerativeClustering"}
        | {"tune": {"params": {"linkage": ["single", "ward"]}}, "tune_by": "accuracy"},
    ]
    run = run_table(tmp_path, create_table(), methods=methods, tune={"tau": [0.5, "auto"]}, folds=2)
    evaluations = load_evaluations(run)
    assert list_tuned_methods(run.config, evaluations) == {"asom+kmeans": "silhouette", "linkage": "accuracy"}
    assert evaluations["linkage", 0].tuned_values == {"params.linkage": "ward"}
    assert validate_config(run.config.dump_settings(), "dump") == run.config


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"tune": {"seed": [0, 1]}}, "'seed' is not a setting of a method"),
        ({"tune": {"som.epoch": [1, 2]}}, "som.epoch: unknown key"),
        ({"tune": {"tau": [1, -1]}}, "tau: should be greater than 0"),
        ({"tune": {"tau": []}}, "tune.tau"),
        ({"tune": {"clusters": list(range(1, 202))}}, "201 candidates exceed"),
        ({"methods": [{"method": "kmeans", "tune": {"tau": [1, 2]}}]}, "does not depend on tau"),
        ({"methods": [TUNED], "tune_by": "ari"}, "tune_by=ari requires labels"),
        ({"methods": ["kmeans", "supervised"]}, "`supervised` requires labels"),
        ({"methods": [TUNED | {"name": "supervised"}, "supervised"]}, "reserved"),
    ],
)
def test_invalid_tuning_or_reference_raises_input_error(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        run_table(tmp_path, create_table().drop(columns="kind"), {"label": None}, **settings)


def test_supervised_reference_matches_scikit_learn(tmp_path):
    table = create_table()
    table.loc[::5, "kind"] = None
    run = run_table(tmp_path, table, methods=["supervised", "kmeans"])
    dataset = run.load_dataset().dataset
    X, classes, folds = (
        values[dataset.classes >= 0] for values in (dataset.X, dataset.classes, load_fold_indices(run))
    )
    predicted_classes = np.empty_like(classes)
    for fold in range(3):
        model = make_pipeline(StandardScaler(), LogisticRegression()).fit(
            X[folds != fold], classes[folds != fold]
        )
        predicted_classes[folds == fold] = model.predict(X[folds == fold])
    scores = build_score_table(run, load_evaluations(run)).query("method == 'supervised'")
    np.testing.assert_allclose(
        scores["accuracy"], [np.mean((predicted_classes == classes)[folds == fold]) for fold in range(3)]
    )
    np.testing.assert_allclose(scores["pooled_ari"], adjusted_rand_score(classes, predicted_classes))
    assert validate_config(run.config.dump_settings(), "dump") == run.config
