"""The default clusterer as a public estimator, with a display map."""

from typing import Self

from asom_cli.clustering.auto.estimator import Auto
from asom_cli.clustering.shared.base import WeightedSamples
from asom_cli.methods.display import fit_display_map
from asom_cli.methods.pipeline import Resources
from asom_cli.numeric.arrays import Data, Labels, Seed, Vector
from asom_cli.numeric.validation import validate_prediction_data
from asom_cli.som.estimator import SOM


class AutoClustering(Auto):
    """Clustering with automatic selection of the algorithm and, optionally, the number of clusters.

    Background noise is removed, and a robust mixture or a cut of the neighbour graph is fitted. See docs/auto.md.
    A self-organizing map is then fitted to display the clusters; it does not affect them.

    Parameters
    ----------
    n_clusters : int, default=None
        The number of clusters. None selects it from the data.
    som : SOM, default=None
        An unfitted SOM that supplies the parameters of the display map, except `random_state` and `n_jobs`,
        which come from this estimator. None uses the defaults of `SOM`.
    random_state : int, RandomState instance or None, default=None
        Seeds the clustering and the display map.
    n_jobs : int or None, default=-1
        The number of threads: -1 uses all CPUs, and None uses one. The result does not depend on it.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The cluster of each training sample. Clusters are numbered from 0 by decreasing total weight.
    n_clusters_ : int
        The number of clusters found.
    cluster_centers_ : ndarray of shape (n_clusters_, n_features) or (n_clusters_, n_components)
        The weighted mean of each cluster, in the space of `components_` unless that is None.
    components_ : ndarray of shape (n_components, n_features) or None
        The truncated-SVD components onto which input with more than 50 features is projected; otherwise None.
    som_ : SOM
        The fitted display map, in the space of `components_` unless that is None. Use `locate` for raw samples.
    neurons_ : ndarray of shape (n_samples,)
        The best-matching unit of each training sample on `som_`.
    alternatives_ : list of dict
        The candidate partitions by increasing number of clusters, with the keys "clusters", "stability" and
        "method". Empty if there was only one candidate, as when `n_clusters` is given.
    notes_ : list of str
        Messages on the selected algorithm, subsampling and dimensionality reduction.
    n_features_in_ : int
        The number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The feature names seen during `fit`. Defined only if `X` has column names that are all strings.
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        som: SOM | None = None,
        random_state: Seed = None,
        n_jobs: int | None = -1,
    ) -> None:
        super().__init__(n_clusters, random_state=random_state, n_jobs=n_jobs)
        self.som = som

    def _fit_validated(self, points: WeightedSamples) -> Self:
        super()._fit_validated(points)
        resources = Resources.from_random_state(self.random_state, self.n_jobs)
        self.som_, self.neurons_ = fit_display_map(
            self.som, self.transform_for_display(points.X), points.weights, resources
        )
        return self

    def locate(self, X: Data) -> tuple[Labels, Vector]:
        """Find the best-matching unit (BMU) of each sample on `som_`, and the distance to it.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The samples, with the features seen during `fit`.

        Returns
        -------
        bmus : ndarray of shape (n_samples,)
            The index of the nearest of `som_.prototypes_`.
        distances : ndarray of shape (n_samples,)
            The Euclidean distance to that prototype, in the space of `som_`.
        """
        X = validate_prediction_data(self, X)
        return self.som_.locate(self.transform_for_display(X))
