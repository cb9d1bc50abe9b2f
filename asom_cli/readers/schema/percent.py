"""Percentages in new rows. A workbook stores 5% as 0.05 and exports it as 5%, and people also write a bare 5."""

import numpy as np

from asom_cli.errors import InputError
from asom_cli.numeric.arrays import Vector
from asom_cli.readers.schema.schema import ColumnSchema


def convert_percentages(values: Vector, has_sign: Vector, schema: ColumnSchema, is_workbook: bool) -> Vector:
    """Return `values` on the fitted column's scale. `has_sign` marks the cells that were written with "%"."""
    magnitudes = np.nan_to_num(np.abs(values))
    if schema.unit != "%":
        if schema.max_magnitude <= 1:
            return np.where(has_sign, values / 100, values)
        if (is_too_large := has_sign & (magnitudes > 10 * schema.max_magnitude)).any():
            value = values[is_too_large][0]
            raise InputError(
                f"has {value:g}%, which may mean {value:g} or {value / 100:g}. Remove the per cent sign"
            )
        return values
    is_bare = ~has_sign & (magnitudes > 0)
    may_be_fraction = (
        is_bare & (100 * magnitudes <= 3 * schema.max_magnitude) & (is_workbook | (magnitudes < 1))
    )
    is_fraction = may_be_fraction & (magnitudes <= 1)
    if is_workbook and (is_fraction == is_bare).all():
        return np.where(is_bare, values * 100, values)
    if may_be_fraction.any() and ((may_be_fraction == is_bare).all() or (is_workbook and is_fraction.any())):
        value = values[may_be_fraction][0]
        raise InputError(
            f"has {value:g}, which may mean {value:g}% or {100 * value:g}%. "
            "Write it as text with a per cent sign, as the fitted file did"
        )
    return values
