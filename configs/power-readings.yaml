# Does the verdict on the power study depend on our interpretations of the paper?
version: 2
extends: power
repeats: 1 # fewer than the study has, to save time
methods: [kmeans, gmm, dbscan, som+kmeans, asom+kmeans, asom+gmm, asom+dbscan, asom+akmeans]

# The union of the grids; each grid is the Cartesian product of its values.
sweep:
  - akmeans.similarity: [gaussian, linear]
    akmeans.cluster_coefficients: [true, false]
    space: [lattice, prototypes]
    hit_weights: [true, false]
  - akmeans.init: [kmeans, random]
    akmeans.eta_update: [cycle, assignment]
  - akmeans.keep: [start]
  - akmeans.variance_factor: [0.5, 2, 4]
  - akmeans.variance_factor: [2] # the frozen reading, with the baselines in the same space
    space: [prototypes]
  - tau: [0.2, 0.45, 0.9, 1.8, auto]
  - tune: [{tau: [0.2, 0.45, 0.9, 1.8, auto]}] # section 7.2; it reuses the fits of the line above
    tune_by: [silhouette, accuracy]
  - dataset.date: [false]
  - dataset.scaling: [range, none]
  - dataset.scaling: [none]
    dataset.time_unit: [minutes]
