# The text study (section 7.5): documents of five UCI Bag of Words collections, as tf-idf vectors.
version: 2
dataset:
  kind: bow
  objects: documents # or words, the other interpretation of the paper
  words: 6906 # the vocabulary size, by total count
  deduplicate: false

seed: 0
folds: 10
repeats: 3
clusters: 5 # the collections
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
