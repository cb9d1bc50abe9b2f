"""Self-organizing maps and their clustering, as scikit-learn estimators."""

# Lazy, so that `asom --help` does not import scikit-learn.
lazy from asom_cli.clustering.adensity import AsymmetricDBSCAN as AsymmetricDBSCAN
lazy from asom_cli.clustering.ahierarchical import AsymmetricHierarchical as AsymmetricHierarchical
lazy from asom_cli.clustering.akmeans import AsymmetricKMeans as AsymmetricKMeans
lazy from asom_cli.clustering.amixture import AsymmetricMixture as AsymmetricMixture
lazy from asom_cli.clustering.clique.estimator import CLIQUE as CLIQUE
lazy from asom_cli.clustering.denclue import DENCLUE as DENCLUE
lazy from asom_cli.clustering.divergence_kmeans import DivergenceKMeans as DivergenceKMeans
lazy from asom_cli.clustering.grid import GridClustering as GridClustering
lazy from asom_cli.clustering.votes.estimator import CoordinateVotes as CoordinateVotes
lazy from asom_cli.errors import InputError as InputError
lazy from asom_cli.methods.auto_clustering import AutoClustering as AutoClustering
lazy from asom_cli.methods.map_clustering import MapClustering as MapClustering
lazy from asom_cli.report.figures.plots import plot_classes as plot_classes
lazy from asom_cli.report.figures.plots import plot_clusters as plot_clusters
lazy from asom_cli.report.figures.plots import plot_component as plot_component
lazy from asom_cli.report.figures.plots import plot_hits as plot_hits
lazy from asom_cli.report.figures.plots import plot_umatrix as plot_umatrix
lazy from asom_cli.segmentation.loaded import load as load
lazy from asom_cli.segmentation.loaded import save as save
lazy from asom_cli.segmentation.pipeline import fit as fit
lazy from asom_cli.segmentation.result import Result as Result
lazy from asom_cli.som.coefficients import asymmetric_coefficients as asymmetric_coefficients
lazy from asom_cli.som.estimator import SOM as SOM
