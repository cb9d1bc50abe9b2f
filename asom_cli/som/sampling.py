"""The early epochs of batch training on subsamples: their sizes, and the fallback to all samples."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from asom_cli.numeric.arrays import (
    Labels,
    Matrix,
    Vector,
    compute_squared_norms,
    sample_row_indices,
    take_rows,
)
from asom_cli.numeric.low_rank import compute_principal_components
from asom_cli.numeric.nearest_centroids import (
    HIGH_DIMENSIONAL_FEATURES,
    compute_assigned_distances,
    compute_fast_squared_norms,
)
from asom_cli.som.sufficient_statistics import (
    CentredSpace,
    PrimalSpace,
    SufficientStatistics,
    select_evaluation_indices,
)

SAMPLES_PER_NEURON = 12
"""The subsample size per neuron at sigma 1. It falls with sigma², because the kernel averages more neurons."""
MIN_SUBSAMPLE_SIZE = 250
PCA_MIN_SIGMA = 2
"""From this sigma on, the prototypes lie close to the span of the leading principal components."""
PCA_N_COMPONENTS = 36
PCA_SUBSAMPLE_SIZE = 500
SPARSE_MAX_DENSITY = 0.1
"""Below this fraction of non-zero elements, as in text, PCA uses 8 times as many samples and the epochs twice."""
PCA_EPOCH_SIZE_FACTOR = 4
"""Epochs on principal components are cheap, so their subsamples are larger by this factor."""
MIN_EXPLAINED_VARIANCE_RATIO = 0.6
"""If the principal components explain this fraction of the variance, every epoch finds its BMUs on them."""
MIN_ACTIVE_NEURON_FRACTION = 1 / 3
"""If a smaller fraction of the neurons has 95% of the sample weight, the data has well-separated clusters."""
TAIL_THRESHOLD = 3
"""Samples beyond this multiple of the mean squared distance from the centre are oversampled and down-weighted."""


class EarlyEpochsResult(NamedTuple):
    prototypes: Matrix
    history: list[float]
    """The quantization error at the start of each completed epoch."""
    final_statistics: SufficientStatistics | None = None
    """The statistics of all samples for the last epoch, if they were cheap to compute."""


class PrincipalSubspace(NamedTuple):
    mean: Vector
    components: Matrix
    explained_variance_ratio: float
    mean_residual: float
    """The mean distance from a sample to the subspace."""


@dataclass(frozen=True)
class SubsampledTrainer:
    """Early epochs on subsamples. `update_prototypes(prototypes, statistics, sigma)` returns the next prototypes."""

    update_prototypes: Callable[[Matrix, SufficientStatistics, float], Matrix]
    is_euclidean: bool
    rng: np.random.Generator

    def run_early_epochs(self, space: PrimalSpace, weights: Vector, sigmas: Vector) -> EarlyEpochsResult:
        """Run the epochs for `sigmas[:-1]`, or return the initial prototypes if subsampling is unsuitable."""
        # Kish's design effect: unequal weights reduce the effective sample size.
        design_effect = len(weights) * (weights @ weights) / weights.sum() ** 2
        effective_sizes = SAMPLES_PER_NEURON * len(space.initial_prototypes) / np.maximum(sigmas[:-1], 1) ** 2
        sizes = (np.maximum(effective_sizes, MIN_SUBSAMPLE_SIZE) * design_effect).astype(int)
        if not (sizes < len(weights)).any():
            return EarlyEpochsResult(space.initial_prototypes, [])
        if space.X.shape[1] < HIGH_DIMENSIONAL_FEATURES:
            return self._train_low_dimensional(space, weights, sigmas, sizes)
        return self._train_high_dimensional(space, weights, sigmas, sizes)

    def _train_low_dimensional(
        self, space: PrimalSpace, weights: Vector, sigmas: Vector, sizes: Labels
    ) -> EarlyEpochsResult:
        # Repeat the last early epoch: in low dimensions it is cheap, and the error depends on convergence.
        sigmas, sizes = np.append(sigmas[:-1], sigmas[-2]), np.append(sizes, sizes[-1])
        n_samples = len(weights)
        training_space: PrimalSpace | CentredSpace = space
        if self.is_euclidean:
            if 2 * sizes.sum() < n_samples:
                row_indices = self._draw_stratified_sample(n_samples, sizes.sum())
            else:
                row_indices = np.arange(n_samples)
            training_space, weights = space.to_centred_space(row_indices), weights[row_indices]
        prototypes, errors, statistics = self._run_epochs(
            training_space, weights, training_space.initial_prototypes, sigmas, sizes
        )
        # In low dimensions, a large offset means that separated clusters compete for the same neurons.
        if (
            _has_separated_clusters(statistics, n_samples)
            and _compute_centroid_offset(statistics, prototypes) > statistics.quantization_error / 3
        ):
            return EarlyEpochsResult(space.initial_prototypes, [])
        final_statistics = None
        if isinstance(training_space, CentredSpace) and len(weights) == n_samples:
            centred_sums, neuron_weights, error = training_space.compute_statistics(prototypes, weights)
            neuron_sums = centred_sums + np.outer(neuron_weights.astype(np.float64), training_space.origin)
            final_statistics = SufficientStatistics(neuron_sums, neuron_weights, error)
        return EarlyEpochsResult(training_space.to_features(prototypes), errors[:-1], final_statistics)

    def _train_high_dimensional(
        self, space: PrimalSpace, weights: Vector, sigmas: Vector, sizes: Labels
    ) -> EarlyEpochsResult:
        """Run the epochs with a large sigma on principal components, and the others on the features."""
        X_evaluation = space.X[select_evaluation_indices(*space.X.shape)]
        is_mostly_zero = (X_evaluation != 0).sum() < SPARSE_MAX_DENSITY * np.prod(X_evaluation.shape)
        sizes, pca_size = (
            (2 * sizes, 8 * PCA_SUBSAMPLE_SIZE) if is_mostly_zero else (sizes, PCA_SUBSAMPLE_SIZE)
        )
        prototypes, history = space.initial_prototypes, list[float]()
        n_pca_epochs = int(np.cumprod(sigmas[:-2] >= PCA_MIN_SIGMA).sum())
        if self.is_euclidean and n_pca_epochs >= 3 and (subspace := self._fit_subspace(space, pca_size)):
            if subspace.explained_variance_ratio >= MIN_EXPLAINED_VARIANCE_RATIO:
                return self._train_in_subspace(
                    space, weights, sigmas, PCA_EPOCH_SIZE_FACTOR * sizes, subspace
                )
            pca_epoch_sizes = PCA_EPOCH_SIZE_FACTOR * sizes[:n_pca_epochs]
            row_indices = sample_row_indices(len(weights), pca_epoch_sizes.max(), self.rng)
            pca_space = space.to_centred_space(row_indices, subspace.mean, subspace.components)
            prototypes, errors, _ = self._run_epochs(
                pca_space,
                weights[row_indices],
                pca_space.initial_prototypes,
                sigmas[:n_pca_epochs],
                pca_epoch_sizes,
            )
            prototypes = pca_space.to_features(prototypes)
            history = np.hypot(errors, subspace.mean_residual).tolist()
        remaining_epochs = slice(len(history), len(sizes))
        prototypes, errors, statistics = self._run_epochs(
            space, weights, prototypes, sigmas[remaining_epochs], sizes[remaining_epochs]
        )
        if _has_separated_clusters(statistics, len(weights)):
            return EarlyEpochsResult(space.initial_prototypes, [])
        return EarlyEpochsResult(prototypes, history + errors)

    def _train_in_subspace(
        self, space: PrimalSpace, weights: Vector, sigmas: Vector, sizes: Labels, subspace: PrincipalSubspace
    ) -> EarlyEpochsResult:
        """Find all BMUs in `subspace`. `space.X` is read twice: to project it, and for the last epoch's sums."""
        pca_space = space.to_centred_space(np.arange(len(weights)), subspace.mean, subspace.components)
        # An extra epoch at the final sigma compensates for the discarded components.
        sizes = np.append(sizes, sizes[-1])
        prototypes, errors, statistics = self._run_epochs(
            pca_space, weights, pca_space.initial_prototypes, sigmas, sizes
        )
        if _has_separated_clusters(statistics, len(weights)):
            return EarlyEpochsResult(space.initial_prototypes, [])
        bmus, prototypes = pca_space.find_bmus(prototypes), pca_space.to_features(prototypes)
        final_statistics = space.compute_statistics(prototypes, weights, known_bmus=bmus)
        history = np.hypot(errors[:-1], subspace.mean_residual).tolist()
        return EarlyEpochsResult(prototypes, history, final_statistics)

    def _run_epochs(
        self,
        space: PrimalSpace | CentredSpace,
        weights: Vector,
        prototypes: Matrix,
        sigmas: Vector,
        sizes: Labels,
    ) -> tuple[Matrix, list[float], SufficientStatistics]:
        """Run each epoch on a new subsample. Return the prototypes, each epoch's error and the last statistics."""
        history = []
        importances = _compute_importances(space.X) if isinstance(space, CentredSpace) else None
        cumulative_importances = None if importances is None else np.cumsum(importances)
        for sigma, sample_count in zip(sigmas, sizes, strict=True):
            if sample_count >= len(weights):
                statistics = space.compute_statistics(prototypes, weights)
            else:
                row_indices = self._draw_stratified_sample(len(weights), sample_count, cumulative_importances)
                corrected_weights = weights[row_indices] / (
                    1 if importances is None else importances[row_indices]
                )
                statistics = space.compute_statistics(prototypes, corrected_weights, row_indices)
            prototypes = self.update_prototypes(prototypes, statistics, sigma)
            history.append(statistics.quantization_error)
        return prototypes, history, statistics

    def _draw_stratified_sample(
        self, n_samples: int, size: int, cumulative_importances: Vector | None = None
    ) -> Labels:
        """Draw one index from each of `size` consecutive strata, which preserves the proportions of sorted data.

        The strata have equal lengths, or equal total importance if `cumulative_importances` is given.
        """
        positions = np.arange(size) + self.rng.random(size)
        if cumulative_importances is not None:
            return cumulative_importances[:-1].searchsorted(positions * (cumulative_importances[-1] / size))
        return np.minimum((positions * (n_samples / size)).astype(np.intp), n_samples - 1)

    def _fit_subspace(self, space: PrimalSpace, subsample_size: int) -> PrincipalSubspace | None:
        """Return the principal subspace of `subsample_size` samples, or None if they have no variance."""
        X = space.X
        evaluation_indices = select_evaluation_indices(*X.shape)
        subsample = take_rows(X, sample_row_indices(X.shape[0], subsample_size, self.rng))
        mean, components, _ = compute_principal_components(subsample, PCA_N_COMPONENTS, 1)
        if not len(components):
            return None
        mean, components = mean.astype(X.dtype), components.astype(X.dtype)
        total_squares = (
            compute_assigned_distances(X[evaluation_indices], mean[None], np.zeros_like(evaluation_indices))
            ** 2
        )
        explained_squares = compute_squared_norms(space.project_samples(evaluation_indices, mean, components))
        residual_squares = np.maximum(total_squares - explained_squares, 0)
        explained_ratio = 1 - residual_squares.sum() / (total_squares.sum() or 1)
        return PrincipalSubspace(mean, components, explained_ratio, np.sqrt(residual_squares).mean())


def _compute_importances(X_augmented: Matrix) -> Vector | None:
    """Return the relative sampling probability of each row of a `CentredSpace`, or None without a heavy tail."""
    norms = compute_fast_squared_norms(X_augmented[:, :-1])
    threshold = TAIL_THRESHOLD * norms.mean()
    return np.maximum(norms / threshold, 1) if norms.max() > 2 * threshold else None


def _has_separated_clusters(statistics: SufficientStatistics, n_samples: int) -> bool:
    """Return whether a few neurons have most of the weight, and `n_samples` is large enough to establish that.

    A compact cluster changes its BMU as a whole, so sampling noise would decide which clusters share neurons.
    """
    cumulative_weights = np.cumsum(np.sort(statistics.weights)[::-1])
    if n_samples < SAMPLES_PER_NEURON * len(cumulative_weights):
        return False
    return bool(np.mean(cumulative_weights < 0.95 * cumulative_weights[-1]) < MIN_ACTIVE_NEURON_FRACTION)


def _compute_centroid_offset(statistics: SufficientStatistics, prototypes: Matrix) -> float:
    """Return the weighted mean distance from each prototype to the centroid of the samples assigned to it."""
    weighted_offsets = statistics.sums - statistics.weights[:, None] * prototypes
    return np.sqrt(compute_squared_norms(weighted_offsets)).sum() / statistics.weights.sum()
