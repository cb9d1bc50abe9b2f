"""The registries of clusterers and projections, and method names: a clusterer (`gmm`) or a pair (`som+gmm`)."""

import re
from dataclasses import dataclass

from sklearn.utils import get_tags

from asom_cli.clustering.adensity import AsymmetricDBSCAN
from asom_cli.clustering.ahierarchical import AsymmetricHierarchical
from asom_cli.clustering.akmeans import AsymmetricKMeans
from asom_cli.clustering.amixture import AsymmetricMixture
from asom_cli.clustering.auto.estimator import Auto
from asom_cli.clustering.clique.estimator import CLIQUE
from asom_cli.clustering.dbscan import DBSCAN
from asom_cli.clustering.denclue import DENCLUE
from asom_cli.clustering.divergence_kmeans import DivergenceKMeans
from asom_cli.clustering.gmm import GaussianMixture
from asom_cli.clustering.grid import GridClustering
from asom_cli.clustering.kmeans import KMeans
from asom_cli.clustering.shared.base import Clusterer
from asom_cli.clustering.votes.estimator import CoordinateVotes
from asom_cli.errors import InputError, format_suggestion
from asom_cli.methods.external.estimators import ExternalClusterer, ExternalTransformer
from asom_cli.methods.projections.base import Projection
from asom_cli.methods.projections.isomap import Isomap
from asom_cli.methods.projections.neurons import NeuronProjection
from asom_cli.methods.projections.pca import PrincipalComponents
from asom_cli.som.estimator import SOM

CLUSTERERS: dict[str, type[Clusterer]] = {
    "auto": Auto,
    "kmeans": KMeans,
    "gmm": GaussianMixture,
    "dbscan": DBSCAN,
    "akmeans": AsymmetricKMeans,
    "grid": GridClustering,
    "clique": CLIQUE,
    "denclue": DENCLUE,
    "votes": CoordinateVotes,
    "divergence-kmeans": DivergenceKMeans,
    "ahierarchical": AsymmetricHierarchical,
    "adensity": AsymmetricDBSCAN,
    "amixture": AsymmetricMixture,
}
PROJECTIONS: dict[str, Projection] = {
    "som": NeuronProjection(SOM, "som"),
    "asom": NeuronProjection(SOM, "som", uses_coefficients=True),
    "pca": Projection(PrincipalComponents, "pca"),
    "isomap": Projection(Isomap, "isomap"),
}
SAMPLE_ONLY_CLUSTERERS: tuple[str, ...] = ("auto", "clique", "divergence-kmeans")
"""Clusterers that cannot be applied to the neurons of a map."""
NON_NEGATIVE_CLUSTERERS = tuple(
    name
    for name, clusterer_class in CLUSTERERS.items()
    if get_tags(clusterer_class()).input_tags.positive_only
)
"""Clusterers that require non-negative input, which excludes z-scores and principal components."""
PROJECT_CLUSTERERS = ("auto", "ahierarchical", "adensity", "amixture")
"""Clusterers that originate in this project. Reports mark them, and verdicts exclude them."""


@dataclass(frozen=True)
class Method:
    """A parsed method name. An unregistered name denotes an external class, which only a config can specify."""

    projection_name: str | None
    clusterer_name: str

    @property
    def projection(self) -> Projection | None:
        return get_projection(self.projection_name) if self.projection_name else None

    @property
    def clusterer(self) -> type[Clusterer]:
        return CLUSTERERS.get(self.clusterer_name, ExternalClusterer)

    @property
    def is_map_based(self) -> bool:
        """Whether the method clusters the neurons of a SOM."""
        return bool(self.projection and self.projection.is_map)

    @property
    def is_asymmetric(self) -> bool:
        """Whether the projection or the clusterer uses the asymmetric coefficients a."""
        return self.clusterer.uses_coefficients or bool(self.projection and self.projection.uses_coefficients)

    @property
    def requires_non_negative(self) -> bool:
        """Whether the clusterer requires non-negative features."""
        return self.clusterer_name in NON_NEGATIVE_CLUSTERERS


def get_projection(name: str) -> Projection:
    """Return the registered projection `name`, or a projection that wraps the external class `name`."""
    return PROJECTIONS.get(name) or Projection(ExternalTransformer, name)


def list_method_names() -> list[str]:
    """Return the names of all clusterers, then of all valid pairs of a projection and a clusterer."""
    pair_names = [
        f"{projection}+{clusterer}"
        for projection, projection_spec in PROJECTIONS.items()
        for clusterer in CLUSTERERS
        if clusterer not in (SAMPLE_ONLY_CLUSTERERS if projection_spec.is_map else NON_NEGATIVE_CLUSTERERS)
    ]
    return [*CLUSTERERS, *pair_names]


def parse_method(name: str, allow_class_names: bool = False) -> Method:
    """Parse `name`, of the form "clusterer" or "projection+clusterer". Raise InputError if it is unknown.

    With `allow_class_names`, an unregistered name with a dot or an upper-case letter denotes an external class.
    """
    compact_name = str(name).replace(" ", "")
    projection, separator, clusterer = compact_name.rpartition("+")
    projection = projection.lower() if projection.lower() in PROJECTIONS else projection
    clusterer = clusterer.lower() if clusterer.lower() in CLUSTERERS else clusterer
    is_external_projection = allow_class_names and _is_class_name(projection)
    is_external_clusterer = allow_class_names and _is_class_name(clusterer)
    # Substitute PCA or k-means for an external class, to validate the other half of the name.
    substituted_name = (
        ("pca" if is_external_projection else projection)
        + separator
        + ("kmeans" if is_external_clusterer else clusterer)
    )
    if substituted_name not in list_method_names() and not (
        is_external_projection and clusterer in CLUSTERERS
    ):
        raise InputError(f"Unknown method '{name}'. {format_suggestion(compact_name, list_method_names())}")
    return Method(projection or None, clusterer)


def _is_class_name(name: str) -> bool:
    return bool(re.fullmatch(r"[\w.-]+", name)) and ("." in name or name != name.lower())
