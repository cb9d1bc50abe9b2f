"""The self-organizing map as a scikit-learn estimator."""

from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.preprocessing import normalize
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from asom_cli.errors import InputError
from asom_cli.numeric.arrays import Data, Labels, Matrix, Seed, Vector
from asom_cli.numeric.nearest_centroids import (
    compute_assigned_distances,
    compute_squared_distances,
    find_nearest_centroids,
)
from asom_cli.numeric.threads import limit_blas_threads
from asom_cli.numeric.validation import (
    check_choice,
    check_count,
    create_rng,
    validate_prediction_data,
    validate_training_data,
    validate_weights,
)
from asom_cli.som import quality
from asom_cli.som.batch import BatchTrainer
from asom_cli.som.initialization import initialize_prototypes
from asom_cli.som.lattice import Lattice, choose_default_shape
from asom_cli.som.neighbourhood import NEIGHBOURHOODS
from asom_cli.som.online import MAX_LEARNING_RATE, OnlineTrainer

MAX_PROTOTYPE_ELEMENTS = 200_000_000
MAX_EPOCHS = 100_000


@dataclass(eq=False, repr=False)
class SOM(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Self-organizing map (SOM, Kohonen map) for dense or sparse data.

    Each neuron of a 2-D lattice has a prototype (codebook vector). The best-matching unit (BMU) of a sample is
    the neuron with the nearest prototype. Fitting with `sample_weight=asymmetric_coefficients(X)` gives the
    asymmetric SOM of Olszewski (2016). The input is not scaled, and must be finite.

    Parameters
    ----------
    shape : tuple of (int, int), default=None
        The lattice size (rows, cols): at most 1,000 per side and 100,000 neurons. None selects a square with an
        even side and about 5√n_samples neurons, at most 30×30.
    lattice : {"hex", "rect"}, default="hex"
        A hexagonal or a rectangular lattice.
    toroidal : bool, default=False
        Whether opposite edges of the lattice are joined. A hexagonal torus requires an even number of rows.
    training : {"batch", "online"}, default="batch"
        "batch" updates the prototypes once per epoch, and "online" after each sample.
    epochs : int, default=20
        The number of epochs, at most 100,000.
    sigma : tuple of (float, float), default=None
        The initial and the final radius σ of the neighbourhood kernel, in lattice units, each in [1e-6, 1e6].
        It changes geometrically. None decays from half the longer side of the lattice (at least 1) to 1.
    learning_rate : tuple of (float, float), default=(0.5, 0.01)
        The initial and the final learning rate α of online training, each in (0, 0.99]. It changes geometrically.
    tol : float, default=0.0
        Online training stops after an epoch in which no prototype moves by more than `tol` times the
        quantization error. 0 disables early stopping. Batch training always runs all epochs.
    init : {"pca", "sample", "range"} or array-like of shape (n_neurons, n_features), default="pca"
        The initial prototypes: a grid on the first two principal components, random samples, uniform random
        values within each feature's range, or the given array.
    neighbourhood : {"gaussian", "step"}, default="gaussian"
        The kernel of the lattice distance d: exp(−d² / 2σ²), or 1 for d <= σ and 0 beyond.
    metric : {"euclidean", "cosine"}, default="euclidean"
        With "cosine", all methods scale the samples and the prototypes to unit norm, and report Euclidean
        distances between the unit vectors.
    sampling : bool, default=True
        Whether epochs before the last may use a random subsample. The last epoch uses all samples.
    random_state : int, RandomState instance or None, default=None
        Seeds the initialization, the subsamples and the sample order of online training.
    n_jobs : int or None, default=-1
        The number of threads: -1 uses all CPUs, and None uses one. The result does not depend on it.

    Attributes
    ----------
    prototypes_ : ndarray of shape (n_neurons, n_features)
        The prototypes. The neuron in lattice row r and column c has index `r * cols + c`.
    positions_ : ndarray of shape (n_neurons, 2)
        The (x, y) lattice position of each neuron. Adjacent neurons are at distance 1.
    shape_ : tuple of (int, int)
        The lattice size (rows, cols).
    lattice_ : Lattice
        The lattice geometry.
    history_ : ndarray of shape (n_epochs_run,)
        An estimate of the unweighted quantization error at the start of each epoch.
    mass_ : ndarray of shape (n_neurons,) or None
        The kernel-weighted sum of sample weights of each neuron, to which `partial_fit` adds. None after
        online training.
    n_features_in_ : int
        The number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The feature names seen during `fit`. Defined only if `X` has column names that are all strings.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from asom_cli import SOM
    >>> SOM((4, 5), random_state=0).fit(load_iris().data).prototypes_.shape
    (20, 4)
    """

    shape: tuple[int, int] | None = None
    _: KW_ONLY
    lattice: str = "hex"
    toroidal: bool = False
    training: str = "batch"
    epochs: int = 20
    sigma: tuple[float, float] | None = None
    learning_rate: tuple[float, float] = (0.5, 0.01)
    tol: float = 0.0
    init: str | ArrayLike = "pca"
    neighbourhood: str = "gaussian"
    metric: str = "euclidean"
    sampling: bool = True
    random_state: Seed = None
    n_jobs: int | None = -1

    def fit(self, X: Data, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Initialize and train the prototypes.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The training samples.
        y : Ignored
            Present for compatibility with scikit-learn.
        sample_weight : array-like of shape (n_samples,), default=None
            Non-negative weights; None weights all samples equally. In online training, a sample's learning
            rate is multiplied by its weight divided by the maximum weight.

        Returns
        -------
        self : SOM
            The fitted estimator.
        """
        X, weights = validate_training_data(self, X, sample_weight)
        self.check_settings(*X.shape)
        X, lattice, rng = self._normalize_for_metric(X), self.lattice_, create_rng(self.random_state)
        with limit_blas_threads():
            prototypes = self._normalize_for_metric(initialize_prototypes(X, lattice, self.init, rng))
            self.mass_: Vector | None = None
            if self.training == "online":
                trainer = self._build_online_trainer(self._resolve_sigma_range(), self.learning_rate)
                epoch_sizes = trainer.compute_epoch_sizes(X.shape[0], self.epochs, self.sampling)
                prototypes, history = trainer.train_prototypes(
                    X, weights, prototypes, epoch_sizes, self.tol, rng
                )
            else:
                prototypes, self.mass_, history = self._build_batch_trainer().train_prototypes(
                    X, weights, prototypes, self._compute_sigma_schedule(), rng if self.sampling else None
                )
        self.prototypes_ = prototypes.astype(X.dtype, copy=False)
        self.positions_ = lattice.positions
        self.history_ = np.array(history)
        return self

    def partial_fit(self, X: Data, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Update the prototypes with one batch of samples.

        On an unfitted estimator this calls `fit`, so the first batch should be representative. Each later call
        runs one epoch at the final `sigma`. Batch training adds the batch to `mass_` without discounting
        earlier batches. Online training takes one step per sample at the final `learning_rate`.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The batch.
        y : Ignored
            Present for compatibility with scikit-learn.
        sample_weight : array-like of shape (n_samples,), default=None
            Non-negative weights, as in `fit`.

        Returns
        -------
        self : SOM
            The updated estimator.
        """
        if not hasattr(self, "prototypes_"):
            return self.fit(X, sample_weight=sample_weight)
        X = self._validate_samples(X)
        weights = validate_weights("sample_weight", sample_weight, X.shape[0])
        with limit_blas_threads():
            final_sigma, final_rate = self._compute_sigma_schedule()[-1], self.learning_rate[1]
            if self.training == "online":
                trainer = self._build_online_trainer((final_sigma, final_sigma), (final_rate, final_rate))
                prototypes, (error,) = trainer.train_prototypes(
                    X, weights, self.prototypes_, [X.shape[0]], 0.0, create_rng(self.random_state)
                )
            else:
                prototypes, self.mass_, (error,) = self._build_batch_trainer().train_prototypes(
                    X, weights, self.prototypes_, np.array([final_sigma]), None, self.mass_
                )
        self.prototypes_ = prototypes.astype(self.prototypes_.dtype, copy=False)
        self.history_ = np.append(self.history_, error)
        return self

    def predict(self, X: Data) -> Labels:
        """Find the best-matching unit (BMU) of each sample.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The samples.

        Returns
        -------
        bmus : ndarray of shape (n_samples,)
            The index of the nearest of `prototypes_`.
        """
        return find_nearest_centroids(self._validate_samples(X), self.prototypes_, self.n_jobs)

    def locate(self, X: Data) -> tuple[Labels, Vector]:
        """Find the best-matching unit (BMU) of each sample, and the distance to it.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The samples.

        Returns
        -------
        bmus : ndarray of shape (n_samples,)
            The index of the nearest of `prototypes_`.
        distances : ndarray of shape (n_samples,)
            The Euclidean distance to that prototype.
        """
        X = self._validate_samples(X)
        bmus = find_nearest_centroids(X, self.prototypes_, self.n_jobs)
        return bmus, compute_assigned_distances(X, self.prototypes_, bmus, self.n_jobs)

    def compute_neuron_distances(self, X: Data, neurons: Labels) -> Vector:
        """Compute the distance from each sample to the prototype of a given neuron.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The samples.
        neurons : ndarray of shape (n_samples,)
            One neuron index per sample.

        Returns
        -------
        distances : ndarray of shape (n_samples,)
            The Euclidean distance from `X[i]` to `prototypes_[neurons[i]]`.
        """
        return compute_assigned_distances(self._validate_samples(X), self.prototypes_, neurons, self.n_jobs)

    def transform(self, X: Data) -> Matrix:
        """Compute the distance from each sample to every prototype.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The samples.

        Returns
        -------
        distances : ndarray of shape (n_samples, n_neurons)
            The Euclidean distances.
        """
        X = self._validate_samples(X)
        return np.sqrt(compute_squared_distances(X, self.prototypes_)).astype(X.dtype, copy=False)

    def quantization_error(self, X: Data) -> float:
        """Compute the mean distance from a sample to the prototype of its best-matching unit.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The samples.

        Returns
        -------
        error : float
            The mean Euclidean distance. Lower is better.
        """
        return float(self.locate(X)[1].mean())

    def topographic_error(self, X: Data) -> float:
        """Compute the fraction of samples whose two nearest prototypes are not adjacent on the lattice.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The samples.

        Returns
        -------
        error : float
            A fraction in [0, 1]. Lower is better.
        """
        return quality.compute_topographic_error(
            self._validate_samples(X), self.prototypes_, self.lattice_, self.n_jobs
        )

    def score(self, X: Data, y: object = None) -> float:
        """Compute the negative quantization error, for model selection.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The samples.
        y : Ignored
            Present for compatibility with scikit-learn.

        Returns
        -------
        score : float
            `-quantization_error(X)`. Higher is better.
        """
        return -self.quantization_error(X)

    def umatrix(self) -> Matrix:
        """Compute the U-matrix (unified distance matrix).

        Returns
        -------
        umatrix : ndarray of shape (rows, cols)
            The mean Euclidean distance from each neuron's prototype to the prototypes of its adjacent neurons.
        """
        check_is_fitted(self)
        return quality.compute_umatrix(self.prototypes_, self.lattice_).reshape(self.shape_)

    @property
    def lattice_(self) -> Lattice:
        """The geometry of the fitted lattice."""
        rows, cols = self.shape_
        return Lattice(rows, cols, self.lattice, self.toroidal)

    @property
    def _n_features_out(self) -> int:
        return len(self.prototypes_)

    def check_settings(self, n_samples: int, n_features: int) -> None:
        """Validate every parameter but `init` for an input of the given size, and set `shape_`.

        Parameters
        ----------
        n_samples : int
            The number of samples, which determines the default `shape`.
        n_features : int
            The number of features.

        Raises
        ------
        InputError
            If a parameter is invalid, or the prototypes would exceed 200,000,000 elements.
        """
        check_count("epochs", self.epochs)
        check_choice("neighbourhood", self.neighbourhood, NEIGHBOURHOODS)
        check_choice("training", self.training, ("batch", "online"))
        check_choice("metric", self.metric, ("euclidean", "cosine"))
        if self.epochs > MAX_EPOCHS:
            raise InputError(f"epochs must be at most {MAX_EPOCHS:,}; got {self.epochs:,}.")
        if self.sigma is not None and (
            np.shape(self.sigma) != (2,) or not all(1e-6 <= sigma <= 1e6 for sigma in self.sigma)
        ):
            raise InputError(
                f"sigma must be a pair (initial, final) of numbers between 1e-6 and 1e6; got {self.sigma!r}."
            )
        if np.shape(self.learning_rate) != (2,) or not all(
            0 < rate <= MAX_LEARNING_RATE for rate in self.learning_rate
        ):
            raise InputError(
                f"learning_rate must be a pair (initial, final) of numbers above 0 and at most {MAX_LEARNING_RATE}; "
                f"got {self.learning_rate!r}."
            )
        if not isinstance(self.tol, Real | float) or not self.tol >= 0:
            raise InputError(f"tol must be a number of at least 0; got {self.tol!r}.")
        if self.shape is not None and np.shape(self.shape) != (2,):
            raise InputError(f"shape must be a pair (rows, cols); got {self.shape!r}.")
        self.shape_ = choose_default_shape(n_samples) if self.shape is None else tuple(self.shape)
        if self.lattice_.size * n_features > MAX_PROTOTYPE_ELEMENTS:
            raise InputError(
                f"A map of {self.lattice_.size:,} neurons and {n_features:,} features exceeds the limit of "
                f"{MAX_PROTOTYPE_ELEMENTS:,} prototype elements. Reduce shape or the number of features."
            )

    def _resolve_sigma_range(self) -> tuple[float, float]:
        return (max(max(self.shape_) / 2, 1.0), 1.0) if self.sigma is None else self.sigma

    def _compute_sigma_schedule(self) -> Vector:
        initial_sigma, final_sigma = self._resolve_sigma_range()
        # Generate in reverse, so that epochs=1 uses the final sigma.
        return np.geomspace(final_sigma, initial_sigma, self.epochs)[::-1]

    def _build_batch_trainer(self) -> BatchTrainer:
        return BatchTrainer(self.lattice_, self.neighbourhood, self.metric == "cosine", self.n_jobs)

    def _build_online_trainer(
        self, sigma_range: tuple[float, float], learning_rate_range: tuple[float, float]
    ) -> OnlineTrainer:
        is_cosine = self.metric == "cosine"
        return OnlineTrainer(self.lattice_, self.neighbourhood, is_cosine, sigma_range, learning_rate_range)

    def _normalize_for_metric(self, X: Data) -> Data:
        """Scale rows to unit norm if metric="cosine": the nearest unit vector has the highest cosine similarity."""
        return normalize(X) if self.metric == "cosine" else X

    def _validate_samples(self, X: Data) -> Data:
        return self._normalize_for_metric(validate_prediction_data(self, X))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
