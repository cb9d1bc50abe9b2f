import numpy as np
import pytest

from asom_cli.preprocessing.identifiers import explain_identifier
from asom_cli.readers.schema.column import Column

RANDOM = np.random.default_rng(0)
SCATTERED = RANDOM.choice(90_000, 100, replace=False)


@pytest.mark.parametrize(
    ("name", "values", "is_id"),
    [
        ("n", np.arange(7), True),
        ("n", RANDOM.choice(300, 100, replace=False), True),
        ("income", SCATTERED, False),
        ("lipid", SCATTERED, False),
        ("CustomerID", SCATTERED, True),
        ("id", SCATTERED + 0.5, False),
        *((name, RANDOM.integers(0, 99, 100), False) for name in ["minutes on phone", "NO", "key", "id"]),
    ],
)
def test_explain_identifier_requires_unique_values_in_any_order(name, values, is_id):
    for order in (np.sort(values), np.sort(values)[::-1], RANDOM.permutation(values)):
        assert bool(explain_identifier(Column(name, "number", order.astype(float)))) == is_id
