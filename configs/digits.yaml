# The eight methods on scikit-learn's 1,797 handwritten digits: real data that needs no download.
# docs/config.md lists every key.
version: 2
dataset:
  kind: digits

seed: 0
folds: 10
clusters: auto # one per class
tau: auto # the 5% quantile of the distances, estimated in each fold

som:
  shape: [14, 14]
  epochs: 20

# A method is a clusterer, alone or on the symmetric (som+) or asymmetric (asom+) map.
# `auto` is ours, and takes no part in the verdict on the paper's method.
methods: [kmeans, gmm, dbscan, som+kmeans, asom+kmeans, asom+gmm, asom+dbscan, asom+akmeans, auto]
