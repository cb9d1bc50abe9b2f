"""Per-sample values that control training or splitting, and are not features."""

from dataclasses import dataclass
from typing import Self

from asom_cli.numeric.arrays import Labels, Vector


@dataclass(frozen=True)
class SampleAnnotations:
    """Each array has one element per sample, and is None if the source does not set it."""

    coefficients: Vector | None = None
    """Positive values that replace the neighbour counts ρ."""
    group: Labels | None = None
    """Samples with equal values share a fold. The numbering does not depend on the row order."""
    order_by: Vector | None = None
    """The time of each sample, for forward-chaining folds."""

    def take(self, row_indices: Labels) -> Self:
        """Return the annotations at `row_indices`, which may also be a mask."""
        return type(self)(
            **{name: values[row_indices] for name, values in vars(self).items() if values is not None}
        )
