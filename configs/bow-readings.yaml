# Does the verdict on the bow study survive the choices that we made for the paper?
version: 1
extends: bow
methods: [kmeans, gmm, dbscan, som+kmeans, asom+kmeans, asom+gmm, asom+dbscan, asom+akmeans]

# Every combination within a grid; the grids one after another.
sweep:
  - akmeans.similarity: [gaussian, linear]
    akmeans.cluster_coefficients: [true, false]
    space: [lattice, prototypes]
    hit_weights: [true, false]
  - tau: [0.2, 0.45, 0.8, 1.2, auto]
  - dataset.deduplicate: [true]
  - dataset.objects: [words]
