"""The weighted batch SOM. Unit weights minimize eq. 4; the asymmetric coefficients as weights maximize eq. 8."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from asom_cli.numeric.arrays import Data, Matrix, Vector
from asom_cli.som.lattice import Lattice
from asom_cli.som.neighbourhood import smooth_over_lattice
from asom_cli.som.sampling import SubsampledTrainer
from asom_cli.som.sufficient_statistics import DualSpace, PrimalSpace, SufficientStatistics

MIN_MASS = 1e-30
"""A neuron whose kernel-weighted sum of sample weights is below this keeps its prototype."""
SUBSAMPLING_MIN_ELEMENTS = 100_000
"""A smaller `X` trains in milliseconds, and subsampling it can raise the quantization error by several percent."""


@dataclass(frozen=True)
class BatchTrainer:
    """Batch training: each epoch finds all best-matching units (BMUs), then updates all prototypes."""

    lattice: Lattice
    neighbourhood: str
    is_cosine: bool
    n_jobs: int | None

    def train_prototypes(
        self,
        X: Data,
        weights: Vector,
        prototypes: Matrix,
        sigmas: Vector,
        rng: np.random.Generator | None,
        prior_mass: Vector | None = None,
    ) -> tuple[Matrix, Vector, list[float]]:
        """Run one epoch per value of `sigmas`. Unless `rng` is None, all epochs but the last may be subsampled.

        `prior_mass` is the weight that each of `prototypes` has accumulated in earlier batches.
        Return the prototypes, their mass, and the quantization error at the start of each epoch.
        """
        # Normalize the weights, so that float32 sums neither overflow nor underflow.
        max_weight = weights.max()
        weights = weights if max_weight == 1 else weights / max_weight
        prior_mass = None if prior_mass is None else prior_mass / max_weight
        is_dual_cheaper = DualSpace.is_cheaper(X.shape[0], X.shape[1], self.lattice.size, len(sigmas))
        primal_space = PrimalSpace(X, prototypes, self.n_jobs)
        space: PrimalSpace | DualSpace = primal_space
        history: list[float] = []
        final_statistics = None
        if is_dual_cheaper and not (sparse.issparse(X) or self.is_cosine) and prior_mass is None:
            space = DualSpace(X, prototypes, self.n_jobs)
            prototypes = space.initial_prototypes
        elif rng is not None and not is_dual_cheaper and X.shape[0] * X.shape[1] >= SUBSAMPLING_MIN_ELEMENTS:
            # From unordered prototypes, sampling noise would cause topological defects: use all of X once.
            if len(sigmas) > 1 and not self._is_ordered(prototypes):
                statistics = primal_space.compute_statistics(prototypes, weights)
                prototypes = self.update_prototypes(prototypes, statistics, sigmas[0])[0]
                history.append(statistics.quantization_error)
                space = primal_space = PrimalSpace(X, prototypes, self.n_jobs)
            trainer = SubsampledTrainer(
                lambda *args: self.update_prototypes(*args)[0], not self.is_cosine, rng
            )
            prototypes, errors, final_statistics = trainer.run_early_epochs(
                primal_space, weights, sigmas[len(history) :]
            )
            history += errors
        for sigma in sigmas[len(history) :]:
            statistics = final_statistics or space.compute_statistics(prototypes, weights)
            prototypes, mass = self.update_prototypes(prototypes, statistics, sigma, prior_mass)
            history.append(statistics.quantization_error)
        return space.to_features(prototypes), mass.astype(np.float64) * max_weight, history

    def update_prototypes(
        self,
        prototypes: Matrix,
        statistics: SufficientStatistics,
        sigma: float,
        prior_mass: Vector | None = None,
    ) -> tuple[Matrix, Vector]:
        """Return w_s = Σ_i a_i h(c_i, s) x_i / Σ_i a_i h(c_i, s) and its denominator (the mass) for each neuron s.

        c_i is the BMU of x_i. For fixed BMUs this is the maximizer of eq. 8, and with a = 1 the minimizer of eq. 4.
        """
        numerators, mass = (
            smooth_over_lattice(values, self.lattice, sigma, self.neighbourhood)
            for values in (statistics.sums, statistics.weights.astype(statistics.sums.dtype)[:, None])
        )
        if prior_mass is not None:
            numerators = numerators + prior_mass[:, None] * prototypes
            mass = mass + prior_mass[:, None]
        new_prototypes = np.divide(numerators, np.maximum(mass, MIN_MASS), out=numerators)
        if mass.min() < MIN_MASS:
            np.copyto(new_prototypes, prototypes, where=mass < MIN_MASS)
        return normalize(new_prototypes) if self.is_cosine else new_prototypes, mass[:, 0]

    def _is_ordered(self, prototypes: Matrix) -> bool:
        """Return whether adjacent `prototypes` on a few lattice lines are much closer than random ones would be."""
        grid = prototypes.reshape(self.lattice.rows, self.lattice.cols, -1)
        grid = grid if self.lattice.cols >= self.lattice.rows else grid.swapaxes(0, 1)
        lines = grid[:: len(grid) // 3 + 1]
        differences, deviations = np.diff(lines, axis=1), lines - lines.mean(axis=1, keepdims=True)
        return bool(np.abs(differences).sum() <= 0.7 * np.abs(deviations).sum())
