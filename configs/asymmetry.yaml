# Does asymmetry help at all? For `asom compare FILE... --config asymmetry`, which replaces digits with each file.
version: 2
dataset:
  kind: digits

folds: 5
methods:
  - kmeans
  - gmm
  - dbscan
  - som+kmeans
  - asom+kmeans
  - asom+gmm
  - asom+dbscan
  - asom+akmeans
  - frozen-reading
  # The frozen reading clusters prototypes. These are the same with only the map asymmetric, and with no asymmetry.
  - {name: asom+kmeans on prototypes, method: asom+kmeans, space: prototypes}
  - {name: som+kmeans on prototypes, method: som+kmeans, space: prototypes}
