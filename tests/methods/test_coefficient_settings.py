import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs

from asom_cli import SOM, MapClustering
from asom_cli.errors import InputError

X = make_blobs([60, 25, 10], 3, random_state=0)[0]
TAU = 1.5
COUNTS = (cdist(X, X) <= TAU).sum(axis=1)


def fit_model(method="asom+akmeans", coefficients=None, sample_weight=None, **params):
    model = MapClustering(3, method=method, som=SOM((4, 4), epochs=4), tau=TAU, random_state=0, **params)
    return model.fit(X, sample_weight=sample_weight, coefficients=coefficients)


def test_exponent_0_equals_symmetric_map():
    symmetric_model, model = fit_model("som+kmeans"), fit_model("asom+kmeans", coefficient_exponent=0)
    np.testing.assert_array_equal(model.som_.prototypes_, symmetric_model.som_.prototypes_)
    np.testing.assert_array_equal(model.labels_, symmetric_model.labels_)
    assert not np.allclose(fit_model("asom+kmeans").som_.prototypes_, symmetric_model.som_.prototypes_)


@pytest.mark.parametrize("hit_weights", [True, False])
@pytest.mark.parametrize("exponent", [-4, -0.5, 0, 1, 2])
def test_coefficients_are_proportional_to_power_of_neighbour_counts(exponent, hit_weights):
    model = fit_model(coefficient_exponent=exponent, hit_weights=hit_weights)
    powers = COUNTS.astype(float) ** exponent
    np.testing.assert_allclose(model.coefficients_, powers / powers.max())
    if not hit_weights:
        prototype_counts = np.maximum((cdist(model.som_.prototypes_, X) <= TAU).sum(axis=1), 1.0)
        np.testing.assert_allclose(model.clusterer_.coefficients_, prototype_counts**exponent / powers.max())


def test_negative_exponent_ignores_isolated_sample_of_weight_0():
    weights = (COUNTS > 1).astype(float)
    assert not weights.all()
    coefficients = fit_model(coefficient_exponent=-1, sample_weight=weights).coefficients_
    np.testing.assert_allclose(coefficients, weights * COUNTS[COUNTS > 1].min() / COUNTS)


@pytest.mark.parametrize("method", ["asom+akmeans", "akmeans", "pca+amixture"])
def test_supplied_coefficients_replace_neighbour_counts(method):
    expected = fit_model(method, coefficient_exponent=0.5)
    model = fit_model(method, COUNTS * 4.0, coefficient_exponent=0.5)
    np.testing.assert_array_equal(model.coefficients_, expected.coefficients_)
    np.testing.assert_array_equal(model.labels_, expected.labels_)
    assert model.tau_ is None


@pytest.mark.parametrize("exponent", [-2, 0, 0.5])
def test_recovered_coefficients_give_same_weights(exponent):
    model = fit_model(coefficients=np.arange(1, 96), coefficient_exponent=exponent)
    refitted_model = fit_model(
        coefficients=model.recover_supplied_coefficients(), coefficient_exponent=exponent
    )
    np.testing.assert_allclose(refitted_model.coefficients_, model.coefficients_)
    assert (
        fit_model().recover_supplied_coefficients()
        is fit_model("kmeans").recover_supplied_coefficients()
        is None
    )


def test_supplied_coefficients_are_averaged_per_neuron_without_hit_weights():
    model = fit_model(coefficients=COUNTS, hit_weights=False)
    members = [model.coefficients_[model.neurons_ == neuron] for neuron in range(16)]
    expected = [values.mean() if len(values) else model.coefficients_.min() for values in members]
    np.testing.assert_allclose(model.clusterer_.coefficients_, expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"coefficient_exponent": 5}, "between -4 and 4"),
        ({"coefficient_exponent": np.nan}, "between -4 and 4"),
        ({"coefficients": COUNTS - 1}, "must be positive"),
        ({"coefficients": COUNTS[1:]}, "coefficients"),
        ({"coefficients": COUNTS, "method": "kmeans"}, "require an asymmetric method"),
    ],
)
def test_invalid_coefficient_settings_raise_input_error(arguments, message):
    with pytest.raises(InputError, match=message):
        fit_model(**arguments)
