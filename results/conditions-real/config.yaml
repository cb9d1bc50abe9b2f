version: 2
name: conditions-real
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
  path: ../../build/asymmetry/cells-allaml.parquet
  coefficients: null
  group: null
  order_by: null
seed: 0
folds: 10
repeats: 2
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
- som+kmeans
- asom+kmeans
- asom+akmeans
- name: asom+kmeans with exponent -0.5
  coefficient_exponent: -0.5
  method: asom+kmeans
- name: som+kmeans on prototypes
  space: prototypes
  method: som+kmeans
- name: asom+kmeans on prototypes
  space: prototypes
  method: asom+kmeans
- name: asom+akmeans on prototypes
  space: prototypes
  method: asom+akmeans
- name: asom+akmeans on prototypes without η
  akmeans:
    cluster_coefficients: false
  space: prototypes
  method: asom+akmeans
- kmeans
- akmeans
- name: akmeans without η
  akmeans:
    cluster_coefficients: false
  method: akmeans
proposed: null
conditions:
  samples: 400
  levels:
  - name: Unperturbed
    size_ratio: 1.0
    std_ratio: 1.0
    degrees_of_freedom: null
    extra_features: 0
    zipf_exponent: null
    noise: 0.0
    noise_width: 2.0
    outliers: 0.0
  - name: 50% noise
    size_ratio: 1.0
    std_ratio: 1.0
    degrees_of_freedom: null
    extra_features: 0
    zipf_exponent: null
    noise: 0.5
    noise_width: 2.0
    outliers: 0.0
  - name: 5% outliers
    size_ratio: 1.0
    std_ratio: 1.0
    degrees_of_freedom: null
    extra_features: 0
    zipf_exponent: null
    noise: 0.0
    noise_width: 2.0
    outliers: 0.05
  - name: Classes subsampled 5:1
    size_ratio: 5.0
    std_ratio: 1.0
    degrees_of_freedom: null
    extra_features: 0
    zipf_exponent: null
    noise: 0.0
    noise_width: 2.0
    outliers: 0.0
  contrasts:
  - factor: Paper's method
    level: lattice
    method: asom+akmeans
    baseline: som+kmeans
  - factor: Sample weights a
    level: lattice
    method: asom+kmeans
    baseline: som+kmeans
  - factor: Sample weights a
    level: prototypes
    method: asom+kmeans on prototypes
    baseline: som+kmeans on prototypes
  - factor: Cluster weights η
    level: prototypes
    method: asom+akmeans on prototypes
    baseline: asom+akmeans on prototypes without η
  - factor: Cluster weights η
    level: no map
    method: akmeans
    baseline: akmeans without η
  - factor: Exponent -0.5
    level: lattice
    method: asom+kmeans with exponent -0.5
    baseline: som+kmeans
  - factor: Map against k-means
    level: lattice
    method: som+kmeans
    baseline: kmeans
  predictions:
  - statement: Under noise, the paper's method beats its symmetric counterpart
    condition: 50% noise
    contrast: 'Paper''s method: lattice'
    metric: ari
    effect: positive
  - statement: Under noise, a helps on the lattice
    condition: 50% noise
    contrast: 'Sample weights a: lattice'
    metric: ari
    effect: positive
  - statement: Under noise, a negative exponent hurts
    condition: 50% noise
    contrast: 'Exponent -0.5: lattice'
    metric: ari
    effect: negative
  - statement: Under noise, η hurts without a map
    condition: 50% noise
    contrast: 'Cluster weights η: no map'
    metric: ari
    effect: negative
  - statement: With outliers, a helps on the prototypes
    condition: 5% outliers
    contrast: 'Sample weights a: prototypes'
    metric: ari
    effect: positive
  - statement: With outliers, η hurts without a map
    condition: 5% outliers
    contrast: 'Cluster weights η: no map'
    metric: ari
    effect: negative
  - statement: With outliers, the symmetric lattice beats k-means
    condition: 5% outliers
    contrast: 'Map against k-means: lattice'
    metric: ari
    effect: positive
  - statement: With unequal sizes, the paper's method loses to its symmetric counterpart
    condition: Classes subsampled 5:1
    contrast: 'Paper''s method: lattice'
    metric: ari
    effect: negative
  - statement: With unequal sizes, a on the lattice hurts the smallest class
    condition: Classes subsampled 5:1
    contrast: 'Sample weights a: lattice'
    metric: f1_smallest
    effect: negative
  - statement: With unequal sizes, η helps on the prototypes
    condition: Classes subsampled 5:1
    contrast: 'Cluster weights η: prototypes'
    metric: ari
    effect: positive
  - statement: With unequal sizes, a negative exponent helps
    condition: Classes subsampled 5:1
    contrast: 'Exponent -0.5: lattice'
    metric: ari
    effect: positive
  - statement: With unequal sizes, a negative exponent helps the smallest class
    condition: Classes subsampled 5:1
    contrast: 'Exponent -0.5: lattice'
    metric: f1_smallest
    effect: positive
  - statement: With unequal sizes, the symmetric lattice loses to k-means
    condition: Classes subsampled 5:1
    contrast: 'Map against k-means: lattice'
    metric: ari
    effect: negative
sweep:
- dataset.path:
  - ../../build/asymmetry/cells-allaml.parquet
  - ../../build/asymmetry/cells-flow.csv
  - ../../build/asymmetry/cells-lymphoma.parquet
  - ../../build/asymmetry/cells-pollen.parquet
  - ../../build/asymmetry/cells-stem-cells.parquet
  - ../../build/asymmetry/signals-coffee.parquet
  - ../../build/asymmetry/signals-coil20.parquet
  - ../../build/asymmetry/signals-isolet.parquet
  - ../../build/asymmetry/signals-mnist.parquet
  - ../../build/asymmetry/signals-pendigits.csv
  - ../../build/asymmetry/signals-plane.parquet
  - ../../build/asymmetry/signals-yale.parquet
  - ../../build/asymmetry/tables-breast.csv
  - ../../build/asymmetry/tables-credit.csv
  - ../../build/asymmetry/tables-dermatology.csv
  - ../../build/asymmetry/tables-heart-cleveland.csv
  - ../../build/asymmetry/tables-page-blocks.csv
  - ../../build/asymmetry/tables-penguins.csv
  - ../../build/asymmetry/tables-segment.csv
  - ../../build/asymmetry/tables-soybean.csv
  - ../../build/asymmetry/tables-spambase.csv
  - ../../build/asymmetry/tables-splice.csv
  - ../../build/asymmetry/tables-vehicle.csv
  - ../../build/asymmetry/tables-zoo.csv
  - ../../build/asymmetry/uci-ecoli.csv
  - ../../build/asymmetry/uci-glass.csv
  - ../../build/asymmetry/uci-ionosphere.csv
  - ../../build/asymmetry/uci-wdbc.csv
  - ../../build/asymmetry/uci-wine.csv
  - ../../build/asymmetry/uci-yeast.csv
