"""The stored names of every class, attribute and top-level key of asom's npz files.

Stored names are the file format, and Python names are not:

- To rename a class, change only its import. To rename an attribute, add `stored_key="new_attribute"`.
- To add, remove or change a stored name, raise `FORMAT` (once per release), add a step to `storage.migrations`, and
  run `python -m tests.storage.snapshots`.
"""

from dataclasses import dataclass

from asom_cli.clustering.adensity import AsymmetricDBSCAN
from asom_cli.clustering.ahierarchical import AsymmetricHierarchical
from asom_cli.clustering.akmeans import AsymmetricKMeans
from asom_cli.clustering.amixture import AsymmetricMixture
from asom_cli.clustering.auto.classifier import Classifier
from asom_cli.clustering.auto.estimator import Auto
from asom_cli.clustering.auto.mixture import StudentMixture
from asom_cli.clustering.auto.space import FeatureSpace
from asom_cli.clustering.clique.estimator import CLIQUE
from asom_cli.clustering.dbscan import DBSCAN
from asom_cli.clustering.denclue import DENCLUE
from asom_cli.clustering.divergence_kmeans import DivergenceKMeans
from asom_cli.clustering.gmm import GaussianMixture
from asom_cli.clustering.grid import GridClustering
from asom_cli.clustering.kmeans import KMeans
from asom_cli.clustering.votes.estimator import CoordinateVotes
from asom_cli.diagnostics.assignment import ClusterAssignment
from asom_cli.diagnostics.confidence import ConfidenceModel
from asom_cli.diagnostics.outliers import OutlierThresholds
from asom_cli.methods.auto_clustering import AutoClustering
from asom_cli.methods.map_clustering import MapClustering
from asom_cli.methods.projections.isomap import Isomap
from asom_cli.methods.projections.pca import PrincipalComponents
from asom_cli.methods.refinement import Refinement
from asom_cli.numeric.resampling import Refits
from asom_cli.preprocessing.dataset import Dataset, Feature, Treatment
from asom_cli.preprocessing.directory_preprocessor import DirectoryPreprocessor, SpectrumSettings
from asom_cli.preprocessing.encoders import CategoricalEncoder, NumericEncoder, SphericalEncoder
from asom_cli.preprocessing.imputation import Imputer
from asom_cli.preprocessing.sparse_preprocessor import SparsePreprocessor
from asom_cli.preprocessing.table_preprocessor import TablePreprocessor
from asom_cli.preprocessing.words import Vocabulary
from asom_cli.readers.options import FileLayout
from asom_cli.readers.schema.column import Column
from asom_cli.readers.schema.schema import ColumnSchema, Schema
from asom_cli.som.estimator import SOM

FORMAT = 3


@dataclass(frozen=True)
class Declaration:
    stored_name: str
    attributes: dict[str, str]
    """Stored key -> Python attribute."""


def declare_keys(stored_name: str, /, *key_lists: str, **renamed_attributes: str) -> Declaration:
    """Declare the space-separated keys of `key_lists`, whose attributes have the same names, and renamed ones."""
    return Declaration(stored_name, {key: key for key in " ".join(key_lists).split()} | renamed_attributes)


MODEL_FILE = declare_keys(
    "model.npz",
    "estimator preprocessor refinements neuron_labels",
    confidence="confidence_model",
    fences="outlier_thresholds",
    usual_distance="max_bmu_distance",
)
"""The fields of `SegmentationModel`. `asom_cli.save` stores a bare estimator under `estimator` alone."""
ROWS_FILE = declare_keys(
    "rows.npz", "coefficients", data="dataset", rows="training_indices", alternatives="alternative_labels"
)
"""The fields of `Segmentation` that no refinement changes."""
STATE_FILE = declare_keys(
    "state.npz",
    name="source_name",
    placement="assignment",
    trust="diagnostics_summary",
    evidence="resampling_cache",
    model="model_fingerprint",
    stored_rows="rows_fingerprint",
)
"""The other fields of `Segmentation`, and the fingerprints of the two files that belong to it."""

RECORDS: dict[type, Declaration] = {
    Dataset: declare_keys(
        "Dataset",
        "title X features ids classes class_names notes complete synthetic choices treatments label",
        "columns described cells skipped_indices order",
        imputed="imputed_count",
        empty="is_empty",
        wild="has_outlier_value",
        overshoot="clipping_distance",
    ),
    TablePreprocessor: declare_keys(
        "TablePreprocessor",
        "schema encoders imputer id_name text_names vocabulary row_scaling row_scaled_names",
    ),
    SparsePreprocessor: declare_keys(
        "SparsePreprocessor", "column_indices scale idf column_count column_names row_scaling"
    ),
    DirectoryPreprocessor: declare_keys("DirectoryPreprocessor", "file_kind vocabulary spectrum"),
    SpectrumSettings: declare_keys("SpectrumSettings", "interval_length sample_rate max_frequency"),
    Vocabulary: declare_keys("Vocabulary", "words idf version"),
    Imputer: declare_keys("Imputer", "centroids sizes within_std low high"),
    Schema: declare_keys("Schema", "columns layout missing_markers header_row unnamed_column_count"),
    ColumnSchema: declare_keys(
        "ColumnSchema",
        "name kind locale unit max_magnitude scale_labels ignores_annotations first_year tokens item_separator",
        "vector_length",
    ),
    FileLayout: declare_keys(
        "FileLayout",
        "column_names encoding separator is_compensated numeric_column_names header_checksums is_transformed",
    ),
    NumericEncoder: declare_keys(
        "NumericEncoder",
        "name kind unit means scale offsets transform cofactor clipping_bounds outlier_bounds",
    ),
    CategoricalEncoder: declare_keys("CategoricalEncoder", "name categories folds_case means scale"),
    SphericalEncoder: declare_keys("SphericalEncoder", "name longitude_name means scale offsets"),
    Feature: declare_keys("Feature", "name kind unit level scale offset transform cofactor"),
    Column: declare_keys(
        "Column", "name kind values levels", percent="is_percent", rows="row_numbers", prose="is_free_text"
    ),
    Treatment: declare_keys("Treatment", "name treatment reason"),
    OutlierThresholds: declare_keys("Fences", "radii", centres="centers", stretch="feature_scales"),
    ClusterAssignment: declare_keys(
        "Placement",
        neuron="bmus",
        cluster="labels",
        confidence="confidences",
        distance="bmu_distances",
        far="is_outlier",
    ),
    Refinement: declare_keys(
        "Refinement", "options partition n_clusters splits names", numbers="label_mapping"
    ),
    FeatureSpace: declare_keys("FeatureSpace", "origin", axes="projection", by_direction="normalizes_rows"),
    Classifier: declare_keys("Classifier", "clusters mixture", anchors="prototypes"),
    StudentMixture: declare_keys(
        "StudentMixture", "means whiteners", offsets="log_coefficients", freedom="degrees_of_freedom"
    ),
    Refits: declare_keys("Refits", "n_clusters row_indices labels subsample_size"),
    ConfidenceModel: declare_keys(
        "ConfidenceModel",
        "origin unit_length clusters sizes variance",
        axes="components",
        centres="centroids",
        kept="retention",
        reach="max_squared_distance",
    ),
}
"""Dataclasses. All their fields are stored, and reading calls their constructors."""

_ESTIMATOR = "random_state n_features_in_ feature_names_in_ _sklearn_output_config"
_CLUSTERER = f"{_ESTIMATOR} n_clusters n_clusters_ labels_ cluster_centers_ components_ alternatives_ notes_"
_ASYMMETRIC_CLUSTERER = f"{_CLUSTERER} tau coefficients_ max_density_"
_AUTO = f"{_CLUSTERER} n_jobs cosine_ space_ refits_"
_AUTO_RENAMED = {"rule_": "classifier_", "alternative_rules_": "alternative_classifiers_"}

ESTIMATORS: dict[type, Declaration] = {
    MapClustering: declare_keys(
        "MapClustering",
        _ESTIMATOR,
        "n_clusters method som clusterer_params projection_params tau coefficient_exponent space hit_weights n_jobs",
        "tau_ coefficients_ labels_ clusterer_ projector_ som_ neurons_ neuron_labels_ n_clusters_ notes_",
    ),
    AutoClustering: declare_keys("AutoClustering", _AUTO, "som som_ neurons_", **_AUTO_RENAMED),
    SOM: declare_keys(
        "SOM",
        _ESTIMATOR,
        "shape lattice toroidal training epochs sigma learning_rate tol init neighbourhood metric sampling n_jobs",
        "shape_ prototypes_ positions_ mass_ history_",
    ),
    PrincipalComponents: declare_keys("PrincipalComponents", _ESTIMATOR, "n_components mean_ components_"),
    Isomap: declare_keys("Isomap", _ESTIMATOR, "n_components n_neighbors rows_ coordinates_ notes_"),
    Auto: declare_keys("auto", _AUTO, **_AUTO_RENAMED),
    KMeans: declare_keys("kmeans", _CLUSTERER, "restarts"),
    GaussianMixture: declare_keys(
        "gmm",
        _CLUSTERER,
        "restarts resolution",
        "origin_ covariance_type_ weights_ means_ precisions_cholesky_",
    ),
    DBSCAN: declare_keys("dbscan", _CLUSTERER, "radius_ min_weight_ cores_ core_labels_"),
    AsymmetricKMeans: declare_keys(
        "akmeans",
        _ASYMMETRIC_CLUSTERER,
        "similarity cluster_coefficients init restarts keep eta_update variance_factor max_cycles",
        "scale_ eta_ energy_",
    ),
    GridClustering: declare_keys(
        "grid",
        _CLUSTERER,
        "width threshold min_share adjacency reach axes resolution",
        "origin_ width_ threshold_ cells_ cell_labels_",
    ),
    CLIQUE: declare_keys(
        "clique",
        _CLUSTERER,
        "intervals threshold max_dims reach",
        "bounds_ intervals_ threshold_ subspaces_ units_",
        most_intervals_="max_intervals_",
    ),
    DENCLUE: declare_keys(
        "denclue",
        _CLUSTERER,
        "bandwidth threshold min_share axes resolution",
        "bandwidth_ threshold_ points_ attractors_ point_labels_",
    ),
    CoordinateVotes: declare_keys(
        "votes",
        _CLUSTERER,
        "width votes min_share form intervals",
        "form_ votes_ width_ bounds_ points_ point_labels_",
    ),
    DivergenceKMeans: declare_keys(
        "divergence-kmeans", _CLUSTERER, "alpha beta direction floor restarts", "unit_ floor_"
    ),
    AsymmetricHierarchical: declare_keys(
        "ahierarchical", _ASYMMETRIC_CLUSTERER, "points_ linkage_ point_labels_"
    ),
    AsymmetricDBSCAN: declare_keys(
        "adensity",
        _ASYMMETRIC_CLUSTERER,
        "radius min_weight cluster_coefficients",
        "radius_ min_weight_ cores_ core_labels_ eta_",
    ),
    AsymmetricMixture: declare_keys(
        "amixture",
        _ASYMMETRIC_CLUSTERER,
        "covariance restarts tol resolution",
        "origin_ covariance_ eta_ means_ covariances_",
    ),
}
"""Estimators. Only the attributes that are set are stored, and a parameter absent from a file keeps its default."""
