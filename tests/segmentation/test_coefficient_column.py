import numpy as np
import pytest

import asom_cli
from asom_cli.errors import InputError
from tests.experiment.runs import create_table

TABLE = create_table().drop(columns="kind").assign(mass=np.arange(1, 91) / 2)
OPTIONS = {"method": "asom+akmeans", "clusters": 3, "map": "4x4", "coefficients": "mass", "jobs": 1}


def test_fit_weights_rows_by_coefficient_column_that_is_not_a_feature():
    result = asom_cli.fit(TABLE, set={"coefficient_exponent": -0.5}, **OPTIONS)
    masses = TABLE["mass"].to_numpy()[result.training_indices]
    np.testing.assert_allclose(result.coefficients, (masses / 0.5) ** -0.5)
    assert result.dataset.feature_names == list("abc")
    np.testing.assert_array_equal(
        result.predict(TABLE.drop(columns="mass"))["cluster"], result.labels["cluster"]
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "kmeans"}, "--coefficients does not apply"),
        ({"tau": 1}, "Omit one of the two"),
        ({"set": {"coefficient_exponent": 9}}, "coefficient_exponent: should be less than or equal to 4"),
        ({"method": "kmeans", "coefficients": None, "set": {"coefficient_exponent": 0}}, "does not apply"),
    ],
)
def test_fit_rejects_invalid_coefficient_options(options, message):
    with pytest.raises(InputError, match=message):
        asom_cli.fit(TABLE, **OPTIONS | options)


def test_stability_and_refinement_refit_with_supplied_coefficients(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "asom_cli.methods.map_clustering.measure_density", lambda *_, **__: pytest.fail("Counted neighbours.")
    )
    asom_cli.fit(TABLE, out=tmp_path / "out", **OPTIONS)
    assert asom_cli.Result.load(tmp_path / "out").refine(clusters=2).labels["cluster"].nunique() == 2
