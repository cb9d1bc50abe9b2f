# Does the verdict on the piano study survive the choices that we made for the paper?
version: 2
extends: piano
repeats: 3 # fewer than the study has, to save time
methods: [kmeans, gmm, dbscan, som+kmeans, asom+kmeans, asom+gmm, asom+dbscan, asom+akmeans]

# Every combination within a grid; the grids one after another.
sweep:
  - akmeans.similarity: [gaussian, linear]
    akmeans.cluster_coefficients: [true, false]
    space: [lattice, prototypes]
    hit_weights: [true, false]
  - akmeans.init: [kmeans, random]
    akmeans.eta_update: [cycle, assignment]
  - akmeans.keep: [start]
  - akmeans.variance_factor: [0.5, 2, 4]
  - akmeans.variance_factor: [2] # the frozen reading, with the rivals in the same space
    space: [prototypes]
  - tau: [0.03, 0.06, 0.1, 0.45, auto]
