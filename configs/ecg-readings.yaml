# Does the verdict on the ecg study survive the choices that we made for the paper?
version: 1
extends: ecg
methods: [kmeans, gmm, dbscan, som+kmeans, asom+kmeans, asom+gmm, asom+dbscan, asom+akmeans]

# Every combination within a grid; the grids one after another.
sweep:
  - akmeans.similarity: [gaussian, linear]
    akmeans.cluster_coefficients: [true, false]
    space: [lattice, prototypes]
    hit_weights: [true, false]
  - tau: [0.01, 0.02, 0.05, 0.45, auto]
  - dataset.window: [episodes]
