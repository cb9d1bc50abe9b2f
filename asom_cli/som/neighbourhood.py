"""The neighbourhood kernel h of eq. 4 and 8, and convolution with it over the lattice."""

from functools import lru_cache

import numpy as np

from asom_cli.numeric.arrays import Matrix
from asom_cli.numeric.threads import split_into_blocks
from asom_cli.som.lattice import ADJACENCY_RADIUS, Lattice

NEIGHBOURHOODS = ("gaussian", "step")
MIN_KERNEL_VALUE = 1e-12
"""Smaller kernel values are set to 0, because their products would be subnormal numbers, which are slow."""


def compute_kernel(squared_distances: Matrix, sigma: float, neighbourhood: str) -> Matrix:
    """Return h at the squared lattice distances d²: exp(−d² / 2σ²) for "gaussian", or [d <= σ] for "step"."""
    if neighbourhood == "step":
        return (squared_distances <= (sigma * ADJACENCY_RADIUS) ** 2).astype(np.float64)
    kernel = np.exp(squared_distances / (-2 * sigma**2))
    return np.where(kernel < MIN_KERNEL_VALUE, 0.0, kernel)


def smooth_over_lattice(values: Matrix, lattice: Lattice, sigma: float, neighbourhood: str) -> Matrix:
    """Return Σ_r h(r, s) values[r] for each neuron s. `values` has shape (n_neurons, n_columns)."""
    if neighbourhood == "gaussian":
        return _convolve_separable_gaussian(values, lattice, sigma)
    neurons = np.arange(lattice.size)
    kernel_blocks = (
        compute_kernel(lattice.compute_squared_distances(neurons[block, None], neurons), sigma, neighbourhood)
        for block in split_into_blocks(lattice.size, 128)
    )
    return np.vstack([kernel.astype(values.dtype) @ values for kernel in kernel_blocks])


def _convolve_separable_gaussian(values: Matrix, lattice: Lattice, sigma: float) -> Matrix:
    """Convolve `values` along y and then x, which avoids a kernel matrix of shape (n_neurons, n_neurons)."""
    x_kernels, y_kernels = _compute_axis_kernels(lattice, sigma, values.dtype)
    n_parities = len(x_kernels)
    row_values = values.reshape(lattice.rows, -1)
    # Even and odd rows of a hexagonal lattice have different x, so the y pass keeps their sums separate.
    y_smoothed = np.empty((lattice.rows, n_parities, row_values.shape[1]), values.dtype)
    for parity in range(n_parities):
        np.matmul(y_kernels[parity], row_values[parity::n_parities], out=y_smoothed[:, parity])
    y_smoothed = y_smoothed.reshape(lattice.rows, n_parities * lattice.cols, -1)
    smoothed_values = np.empty((lattice.rows, lattice.cols, values.shape[1]), values.dtype)
    for parity in range(n_parities):
        np.matmul(x_kernels[parity], y_smoothed[parity::n_parities], out=smoothed_values[parity::n_parities])
    return smoothed_values.reshape(values.shape)


@lru_cache(1)
def _compute_axis_kernels(lattice: Lattice, sigma: float, dtype: np.dtype) -> tuple[Matrix, list[Matrix]]:
    """Return the Gaussian kernels along x and y for each row parity. Cached, because each epoch uses them twice."""
    x_kernels, y_kernel = (
        compute_kernel(distances, sigma, "gaussian").astype(dtype)
        for distances in lattice.squared_axis_distances
    )
    n_parities = len(x_kernels)
    return x_kernels, [np.ascontiguousarray(y_kernel[:, parity::n_parities]) for parity in range(n_parities)]
