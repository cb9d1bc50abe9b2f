"""A self-organizing map and a clusterer as one scikit-learn estimator."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.utils import Tags

from asom_cli.clustering.shared.base import WeightedSamples
from asom_cli.errors import InputError
from asom_cli.methods.display import compute_majority_labels, fit_display_map, get_som_params
from asom_cli.methods.pipeline import FittedMethod, MethodSettings, Resources, attach_density, run_method
from asom_cli.methods.registry import parse_method
from asom_cli.numeric.arrays import Data, Labels, Matrix, Seed, Vector
from asom_cli.numeric.validation import validate_prediction_data, validate_training_data
from asom_cli.som.coefficients import Density, measure_density
from asom_cli.som.estimator import SOM


class MapClustering(ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin, BaseEstimator):
    """Clustering by any registered method, together with a self-organizing map (SOM) of the samples.

    The methods "som+..." and "asom+..." cluster the neurons of the map, and each sample takes the cluster of its
    best-matching unit (BMU). All other methods cluster the samples, and the map only displays the clusters.
    The input is not scaled, and must be finite.

    Parameters
    ----------
    n_clusters : int, default=None
        The number of clusters. None lets the clusterer select it from the data.
    method : str, default="auto"
        The name of a clusterer, such as "kmeans", optionally after a projection: "som+", "asom+", "pca+" or
        "isomap+". "asom+akmeans" is the method of Olszewski (2016).
    som : SOM, default=None
        An unfitted SOM that supplies the parameters of the map, except `random_state` and `n_jobs`, which come
        from this estimator. None uses the defaults of `SOM`.
    clusterer_params : dict, default=None
        Parameters of the clusterer, such as `{"similarity": "linear"}` for "akmeans".
    projection_params : dict, default=None
        Parameters of the "pca" or "isomap" projection, such as `{"n_components": 5}`.
    tau : float or "auto", default="auto"
        The radius τ of the asymmetric coefficients; see `asymmetric_coefficients`. Only asymmetric methods use
        it. Above 50,000 samples, the coefficients are estimated from a subsample of 5,000.
    coefficient_exponent : float, default=1.0
        Asymmetric methods weight each sample by a ** coefficient_exponent, with an exponent in [-4, 4]. 1 is the
        paper's method, 0 gives the symmetric map, and a negative exponent emphasizes low-density regions.
    space : {"lattice", "prototypes"}, default="lattice"
        Whether neurons are clustered by their lattice positions or by their prototypes.
    hit_weights : bool, default=True
        When neurons are clustered, whether each is weighted by its hits, the total weight of the samples whose
        BMU it is. If False, every neuron has weight 1.
    random_state : int, RandomState instance or None, default=None
        Seeds the coefficients, the projection, the clusterer and the map.
    n_jobs : int or None, default=-1
        The number of threads: -1 uses all CPUs, and None uses one. The result does not depend on it.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The cluster of each training sample; -1 is noise.
    n_clusters_ : int
        The number of clusters found, excluding noise.
    neurons_ : ndarray of shape (n_samples,)
        The BMU of each training sample.
    neuron_labels_ : ndarray of shape (n_neurons,)
        The cluster of each neuron. If the samples were clustered, it is the weighted majority of the neuron's
        samples, or for a neuron without samples the cluster of the nearest prototype that has some.
    som_ : SOM
        The fitted map. With `method="auto"` and more than 50 features, it is in the space of
        `clusterer_.components_`. Use `locate` for raw samples.
    clusterer_ : estimator
        The fitted clusterer.
    projector_ : estimator or None
        The fitted "pca" or "isomap" projection, or None without a projection. Not defined if neurons are clustered.
    tau_ : float or None
        The radius τ that was used, or None if the method is symmetric or `fit` received `coefficients`.
    coefficients_ : ndarray of shape (n_samples,) or None
        The asymmetric coefficients of the training samples to the power `coefficient_exponent`, with maximum 1.
        None if the method is symmetric.
    alternatives_ : list of dict
        The candidate partitions by increasing number of clusters, with the keys "clusters", "stability" and
        "method". Empty unless the clusterer is "auto" and `n_clusters` is None.
    notes_ : list of str
        Messages on automatically selected parameters, subsampling and dimensionality reduction.
    n_features_in_ : int
        The number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The feature names seen during `fit`. Defined only if `X` has column names that are all strings.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from asom_cli import MapClustering
    >>> MapClustering(3, method="asom+akmeans", random_state=0).fit(load_iris().data).n_clusters_
    3
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        method: str = "auto",
        som: SOM | None = None,
        clusterer_params: dict[str, Any] | None = None,
        projection_params: dict[str, Any] | None = None,
        tau: float | str = "auto",
        coefficient_exponent: float = 1.0,
        space: str = "lattice",
        hit_weights: bool = True,
        random_state: Seed = None,
        n_jobs: int | None = -1,
    ) -> None:
        self.n_clusters = n_clusters
        self.method = method
        self.som = som
        self.clusterer_params = clusterer_params
        self.projection_params = projection_params
        self.tau = tau
        self.coefficient_exponent = coefficient_exponent
        self.space = space
        self.hit_weights = hit_weights
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(
        self,
        X: Data,
        y: object = None,
        sample_weight: ArrayLike | None = None,
        *,
        coefficients: ArrayLike | None = None,
        feature_names: Sequence[str] | None = None,
    ) -> Self:
        """Cluster the samples, and fit the map.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The training samples.
        y : Ignored
            Present for compatibility with scikit-learn.
        sample_weight : array-like of shape (n_samples,), default=None
            Non-negative weights. None gives every sample weight 1.
        coefficients : array-like of shape (n_samples,), default=None
            Positive values that replace the neighbour counts from which an asymmetric method computes a. Only
            their ratios matter, and `tau` is then ignored. A symmetric method rejects them.
        feature_names : sequence of str, default=None
            The feature names to use in `notes_`. None uses the column names of `X`, if it has any.

        Returns
        -------
        self : MapClustering
            The fitted estimator.
        """
        X, weights = validate_training_data(self, X, sample_weight)
        method = parse_method(self.method)
        resources = Resources.from_random_state(self.random_state, self.n_jobs)
        density = None
        if method.is_asymmetric:
            density = (
                measure_density(X, self.tau, resources.create_rng("tau"), weights=weights, n_jobs=self.n_jobs)
                if coefficients is None
                else Density.from_coefficients(coefficients, X.shape[0])
            ).with_exponent(self.coefficient_exponent)
        elif coefficients is not None:
            raise InputError(
                f"coefficients require an asymmetric method, such as 'asom+akmeans'; got method={self.method!r}."
            )
        self.tau_: float | None = density.tau if density else None
        self.coefficients_: Vector | None = density.coefficients if density else None
        feature_names = feature_names or list(getattr(self, "feature_names_in_", [])) or None
        samples = attach_density(WeightedSamples(X, weights, feature_names=feature_names), density)

        projection_params = get_som_params(self.som) if method.is_map_based else self.projection_params or {}
        settings = MethodSettings(
            self.n_clusters, self.clusterer_params or {}, projection_params, self.space, self.hit_weights
        )
        fitted_method, embedding, self.labels_ = run_method(method, settings, samples, resources)
        self.clusterer_: Any = fitted_method.clusterer
        if fitted_method.neuron_labels is None:
            self.projector_ = fitted_method.projector
            self.som_, self.neurons_ = fit_display_map(
                self.som, self._transform_to_map_space(X), weights, resources
            )
            self.neuron_labels_ = compute_majority_labels(self.som_, self.neurons_, self.labels_, weights)
        else:
            self.som_, self.neurons_, self.neuron_labels_ = (
                fitted_method.projector,
                embedding,
                fitted_method.neuron_labels,
            )
        self.n_clusters_ = self.clusterer_.n_clusters_
        self.notes_ = (
            (density.notes if density else [])
            + getattr(fitted_method.projector, "notes_", [])
            + self.clusterer_.notes_
        )
        return self

    def recover_supplied_coefficients(self, row_indices: Labels | slice = slice(None)) -> Vector | None:
        """Recover the `coefficients` that `fit` received, up to a factor, in order to refit a clone.

        Parameters
        ----------
        row_indices : ndarray or slice, default=all samples
            The training samples of the refit.

        Returns
        -------
        coefficients : ndarray or None
            None if `fit` received none. Ones if `coefficient_exponent` is 0, where they have no effect.
        """
        if self.tau_ is not None or not parse_method(self.method).is_asymmetric:
            return None
        assert self.coefficients_ is not None
        return self.coefficients_[row_indices] ** (1 / (self.coefficient_exponent or 1))

    def predict(self, X: Data) -> Labels:
        """Predict the cluster of each sample.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The samples.

        Returns
        -------
        labels : ndarray of shape (n_samples,)
            The cluster indices; -1 is noise.
        """
        X, fitted_method = validate_prediction_data(self, X), self._build_fitted_method()
        return fitted_method.predict(fitted_method.transform(X))

    @property
    def alternatives_(self) -> list[dict[str, Any]]:
        """The candidate partitions of the clusterer."""
        return self.clusterer_.alternatives_

    def predict_alternatives(self, X: Data) -> Labels:
        """Predict the cluster of each sample in each partition of `alternatives_`.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The samples.

        Returns
        -------
        labels : ndarray of shape (len(alternatives_), n_samples)
            One row of cluster indices per partition.
        """
        X, fitted_method = validate_prediction_data(self, X), self._build_fitted_method()
        if not self.alternatives_:
            return np.empty((0, X.shape[0]), np.intp)
        return self.clusterer_.predict_alternatives(fitted_method.transform(X))

    def locate(self, X: Data) -> tuple[Labels, Vector]:
        """Find the best-matching unit (BMU) of each sample on `som_`, and the distance to it.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The samples.

        Returns
        -------
        bmus : ndarray of shape (n_samples,)
            The index of the nearest of `som_.prototypes_`.
        distances : ndarray of shape (n_samples,)
            The Euclidean distance to that prototype, in the space of `som_`. A large one indicates an outlier.
        """
        X = validate_prediction_data(self, X)
        return self.som_.locate(self._transform_to_map_space(X))

    def compute_neuron_distances(self, X: Data, neurons: Labels) -> Vector:
        """Compute the distances of `locate` for samples whose neurons are known.

        Parameters
        ----------
        X : {ndarray, CSR matrix} of shape (n_samples, n_features)
            The samples, as a finite float matrix.
        neurons : ndarray of shape (n_samples,)
            One neuron index per sample.

        Returns
        -------
        distances : ndarray of shape (n_samples,)
            The Euclidean distance from sample i to `som_.prototypes_[neurons[i]]`, in the space of `som_`.
        """
        return self.som_.compute_neuron_distances(self._transform_to_map_space(X), neurons)

    def transform(self, X: Data) -> Matrix:
        """Compute the distance from each sample to every cluster centroid.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The samples.

        Returns
        -------
        distances : ndarray of shape (n_samples, n_centroids)
            The Euclidean distances to `clusterer_.cluster_centers_`, in the space that was clustered. If neurons
            were clustered, they are the distances from the sample's BMU.
        """
        X, fitted_method = validate_prediction_data(self, X), self._build_fitted_method()
        return fitted_method.compute_centroid_distances(fitted_method.transform(X))

    def _build_fitted_method(self) -> FittedMethod:
        method = parse_method(self.method)
        if method.is_map_based:
            return FittedMethod(method, self.som_, self.clusterer_, self.space, self.neuron_labels_)
        return FittedMethod(
            method, self.projector_ if method.projection else None, self.clusterer_, self.space
        )

    def _transform_to_map_space(self, X: Data) -> Data:
        return X if parse_method(self.method).projection else self.clusterer_.transform_for_display(X)

    @property
    def _n_features_out(self) -> int:
        return len(self.clusterer_.cluster_centers_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
