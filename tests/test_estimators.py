"""Run scikit-learn's `check_estimator` on every public estimator."""

import pytest
from sklearn.base import BaseEstimator
from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import check_estimator

import asom_cli
from asom_cli import SOM, MapClustering
from asom_cli.methods.registry import CLUSTERERS

INDEX_SAMPLING_REASON = (
    "Initialization and subsampling draw row indices, which differ between weighted and repeated samples."
)
EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": INDEX_SAMPLING_REASON,
    "check_sample_weight_equivalence_on_sparse_data": INDEX_SAMPLING_REASON,
}


def reduce_iterations(estimator):
    """Set restarts, epochs and n_clusters to 2, which shortens the checks."""
    valid_params = estimator.get_params(deep=False)
    return estimator.set_params(
        **{name: 2 for name in ("restarts", "epochs", "n_clusters") if name in valid_params}
    )


ESTIMATORS = [
    reduce_iterations(SOM()),
    reduce_iterations(SOM(training="online")),
    reduce_iterations(MapClustering()),
    reduce_iterations(asom_cli.AutoClustering()),
    reduce_iterations(
        MapClustering(method="asom+akmeans", som=SOM(epochs=5), clusterer_params={"restarts": 2})
    ),
    *(reduce_iterations(clusterer()) for clusterer in CLUSTERERS.values()),
]


def test_estimator_list_covers_public_estimators():
    exported_objects = [getattr(asom_cli, name) for name in dir(asom_cli)]
    public_estimators = {
        cls for cls in exported_objects if isinstance(cls, type) and issubclass(cls, BaseEstimator)
    }
    assert public_estimators <= {type(estimator) for estimator in ESTIMATORS}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
def test_estimator_passes_scikit_learn_checks(estimator):
    expected = EXPECTED_FAILURES
    if get_tags(estimator).input_tags.positive_only:
        expected = expected | {
            "check_clustering": "The check passes z-scores, but a divergence requires non-negative values."
        }
    results = check_estimator(estimator, expected_failed_checks=expected, on_fail=None)
    assert {
        result["check_name"]: result["exception"] for result in results if result["status"] == "failed"
    } == {}
