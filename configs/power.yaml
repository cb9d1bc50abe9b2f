# The household power study (section 7.6): one row per reading, classed by its twelve-month period.
version: 2
dataset:
  kind: power
  date: true # as in the paper, though the date determines the class; see power-no-date
  scaling: standard # z-scores; or range (0 to 1), or none. The paper names no scaling

seed: 0
folds: 10
repeats: 3
clusters: 4 # the years
tau: 0.45 # the paper's

som:
  shape: [20, 20] # ours: the paper gives no size
  lattice: hex
  epochs: 20

# Our interpretation of the paper's section 6; docs/method.md gives the reasons.
space: lattice
hit_weights: true
akmeans:
  similarity: gaussian
  cluster_coefficients: true

# The paper's eight, then its method with the settings that scored best on other data, our own, and a
# classifier for reference. The last three are not baselines in the verdict.
methods: [kmeans, gmm, dbscan, som+kmeans, asom+kmeans, asom+gmm, asom+dbscan, asom+akmeans, frozen-reading, auto,
  supervised]
