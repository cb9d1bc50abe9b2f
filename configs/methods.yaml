# Every method on scikit-learn's 1,797 handwritten digits: real data that needs no download.
# docs/methods.md defines the methods, and docs/config.md lists every key.
version: 2
dataset:
  kind: digits

seed: 0
folds: 10
clusters: auto # one per class

som:
  shape: [14, 14]
  epochs: 20

# The digits' border pixels are nearly always blank, so every set of them is a dense subspace.
clique:
  max_dims: 2

methods:
  # The paper's eight.
  - kmeans
  - gmm
  - dbscan
  - som+kmeans
  - asom+kmeans
  - asom+gmm
  - asom+dbscan
  - asom+akmeans

  # From its sources.
  - akmeans
  - grid
  - clique
  - denclue
  - votes
  - divergence-kmeans # Kullback-Leibler
  - {name: hellinger-kmeans, method: divergence-kmeans, divergence-kmeans: {alpha: 0.5, beta: 0.5}}
  - {name: online-asom+akmeans, method: asom+akmeans, som: {training: online, epochs: 10}}
  - asom+grid
  - asom+denclue
  - {name: asom+votes, method: asom+votes, space: prototypes} # on the lattice, all neighbours are equally near

  # Ours.
  - ahierarchical
  - adensity
  - amixture
  - asom+ahierarchical
  - asom+adensity
  - asom+amixture
  - auto
