# The piano study (section 7.7): the averaged spectrum of 30 s of each piece, classed by composer.
version: 2
dataset:
  kind: piano
  intervals: 300 # Procedure 1's N

seed: 0
folds: 10
repeats: 10
clusters: 3 # the composers
tau: auto # the paper's 0.45 exceeds every distance here, and would make every a 1

som:
  shape: [11, 9] # the paper's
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
