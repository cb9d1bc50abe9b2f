"""FlowSOM at its defaults: a 10x10 map and ten epochs, then consensus clustering of the neurons."""

from flowsom.models import FlowSOMEstimator


def run_flowsom(X, n_clusters):
    # The estimator alone: the class `FlowSOM` adds statistics and a tree, and fails with pandas 3.
    return FlowSOMEstimator(n_clusters=n_clusters, seed=0).fit_predict(X)
