# The ECG study (section 7.8): the averaged spectrum of 20 minutes of each record, classed by its database.
version: 2
dataset:
  kind: ecg
  atrial: svdb # or afdb; see ecg-afdb
  window: start # or episodes: the 20 minutes with the most annotated arrhythmia
  intervals: 120 # Procedure 1's N
  highest_frequency: 40 # Hz; above it, the sampling rate identifies one database

seed: 0
folds: 10
repeats: 10
clusters: 3 # normal, atrial, ventricular
tau: auto # the paper's 0.45 exceeds every distance here, and would make every a 1

som:
  shape: [21, 7] # the paper's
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
