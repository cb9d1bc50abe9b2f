version: 2
name: asymmetry
dataset:
  kind: file
  label: class
  id: null
  use: []
  drop: []
  describe: []
  text: []
  keep: []
  category: []
  weight: {}
  transform: {}
  scaling: auto
  row_scaling: none
  coordinates: []
  sheet: null
  header_row: null
  separator: null
  encoding: null
  decimal: null
  dates: null
  first_year: null
  missing: []
  no_compensation: false
  deduplicate: false
  coefficients: null
  group: null
  order_by: null
seed: 0
folds: 5
repeats: 1
clusters: auto
tau: auto
coefficient_exponent: 1.0
som:
  shape: null
  lattice: hex
  toroidal: false
  training: batch
  epochs: 20
  sigma: null
  learning_rate: [0.5, 0.01]
  tol: 0.0
  init: pca
  neighbourhood: gaussian
  metric: euclidean
  sampling: false
space: lattice
kmeans:
  restarts: 10
gmm:
  restarts: 5
dbscan: {}
akmeans:
  similarity: gaussian
  cluster_coefficients: true
  init: kmeans
  restarts: 20
  keep: energy
  eta_update: cycle
  variance_factor: 1.0
  max_cycles: 300
hit_weights: true
tune: {}
tune_by: silhouette
uncertainty_band: [0.86, 1.14]
methods:
- kmeans
- gmm
- dbscan
- som+kmeans
- asom+kmeans
- asom+gmm
- asom+dbscan
- asom+akmeans
- name: frozen-reading
  akmeans:
    similarity: gaussian
    cluster_coefficients: true
    init: kmeans
    keep: energy
    eta_update: cycle
    variance_factor: 2.0
  space: prototypes
  hit_weights: true
  method: asom+akmeans
- name: asom+kmeans on prototypes
  space: prototypes
  method: asom+kmeans
- name: som+kmeans on prototypes
  space: prototypes
  method: som+kmeans
proposed: null
conditions: null
sweep: []
