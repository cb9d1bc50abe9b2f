"""The geometry of the map: neuron positions, adjacency and lattice distances."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from asom_cli.errors import InputError
from asom_cli.numeric.arrays import Labels, Matrix, Vector
from asom_cli.numeric.validation import check_choice, check_count

MAX_SIDE = 1_000
MAX_NEURONS = 100_000
MAX_DEFAULT_SIDE = 30
ADJACENCY_RADIUS = 1.001
"""The distance between adjacent neurons, 1, plus a tolerance for rounding."""


def choose_default_shape(n_samples: int) -> tuple[int, int]:
    """Return a square shape of about 5√n_samples neurons. The side is even, as a hexagonal torus requires."""
    side_length = min(2 * round(np.sqrt(5 * np.sqrt(n_samples)) / 2), MAX_DEFAULT_SIDE)
    return side_length, side_length


@dataclass(frozen=True)
class Lattice:
    """A grid of neurons with indices `row * cols + col`. Odd rows of a hexagonal lattice are shifted right by 0.5."""

    rows: int
    cols: int
    kind: str = "hex"
    toroidal: bool = False

    def __post_init__(self) -> None:
        check_count("The number of rows in shape", self.rows)
        check_count("The number of columns in shape", self.cols)
        check_choice("lattice", self.kind, ("hex", "rect"))
        if self.size > MAX_NEURONS or max(self.rows, self.cols) > MAX_SIDE:
            raise InputError(
                f"The map shape {self.rows}x{self.cols} exceeds the limit of {MAX_NEURONS:,} neurons "
                f"or {MAX_SIDE:,} per side. Choose a smaller shape."
            )
        if self.toroidal and self.kind == "hex" and self.rows % 2:
            raise InputError(
                f"A toroidal hexagonal lattice requires an even number of rows; got {self.rows}."
            )

    @property
    def size(self) -> int:
        """The number of neurons."""
        return self.rows * self.cols

    @property
    def row_pitch(self) -> float:
        """The vertical distance between consecutive rows."""
        return np.sqrt(3) / 2 if self.kind == "hex" else 1.0

    @property
    def row_shift(self) -> float:
        """The horizontal offset of the odd rows."""
        return 0.5 if self.kind == "hex" else 0.0

    @property
    def extent(self) -> Vector:
        """The width and the height, which are the periods of a torus."""
        return np.array([self.cols, self.rows * self.row_pitch])

    @cached_property
    def positions(self) -> Matrix:
        """The (x, y) position of each neuron, with shape (n_neurons, 2)."""
        row, col = np.divmod(np.arange(self.size), self.cols)
        return np.column_stack([col + self.row_shift * (row % 2), row * self.row_pitch])

    @cached_property
    def coordinates(self) -> Matrix:
        """The points to cluster: `positions`, or for a torus a 4-D embedding in which clusters can wrap around."""
        if not self.toroidal:
            return self.positions
        radius = self.extent / (2 * np.pi)
        return np.hstack([radius * np.cos(self.positions / radius), radius * np.sin(self.positions / radius)])

    @cached_property
    def edges(self) -> Labels:
        """Each unordered pair of adjacent neurons, with shape (n_edges, 2)."""
        tree = KDTree(self.positions, boxsize=self.extent if self.toroidal else None)
        return tree.query_pairs(ADJACENCY_RADIUS, output_type="ndarray")

    @cached_property
    def squared_axis_distances(self) -> tuple[Matrix, Matrix]:
        """The squared distances along x, shape (n_parities, cols, n_parities * cols), and y, shape (rows, rows).

        n_parities is 2 on a hexagonal lattice, whose even and odd rows have different x, and otherwise 1.
        """
        n_parities = 2 if self.kind == "hex" else 1
        x = (np.arange(self.cols) + self.row_shift * np.arange(n_parities)[:, None]).ravel()
        y = np.arange(self.rows) * self.row_pitch
        x_distances = self._wrap_offsets(x[:, None] - x, 0).reshape(n_parities, self.cols, -1)
        return x_distances**2, self._wrap_offsets(y[:, None] - y, 1) ** 2

    def compute_squared_distances(self, source_neurons: Labels, target_neurons: Labels) -> Matrix:
        """Return the squared lattice distances between two arrays of neuron indices, with broadcasting."""
        x, y = self.positions.T
        x_distances = self._wrap_offsets(x[source_neurons] - x[target_neurons], 0)
        y_distances = self._wrap_offsets(y[source_neurons] - y[target_neurons], 1)
        return x_distances**2 + y_distances**2

    def _wrap_offsets(self, offsets: Matrix, axis: int) -> Matrix:
        """Return the absolute `offsets` along `axis` (0 is x, 1 is y), with periodic boundaries on a torus."""
        offsets = np.abs(offsets)
        return np.minimum(offsets, self.extent[axis] - offsets) if self.toroidal else offsets
