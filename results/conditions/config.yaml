version: 2
name: conditions
dataset:
  kind: gaussians
  deduplicate: false
  classes: 4
  features: 5
  separation: 6.0
seed: 0
folds: 10
repeats: 20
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
- name: asom+akmeans without η
  akmeans:
    cluster_coefficients: false
  method: asom+akmeans
- name: asom+kmeans with exponent -0.5
  coefficient_exponent: -0.5
  method: asom+kmeans
- name: asom+kmeans with exponent 0.5
  coefficient_exponent: 0.5
  method: asom+kmeans
- name: asom+kmeans with exponent 2
  coefficient_exponent: 2.0
  method: asom+kmeans
- name: asom+kmeans with τ 1
  tau: 1.0
  method: asom+kmeans
- name: asom+kmeans with τ 5
  tau: 5.0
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
- name: akmeans without η and a
  akmeans:
    cluster_coefficients: false
  coefficient_exponent: 0.0
  method: akmeans
proposed: null
conditions:
  samples: 400
  levels:
  - name: Balanced
    size_ratio: 1.0
    std_ratio: 1.0
    degrees_of_freedom: null
    extra_features: 0
    zipf_exponent: null
    noise: 0.0
    noise_width: 2.0
    outliers: 0.0
  - name: 30% noise
    size_ratio: 1.0
    std_ratio: 1.0
    degrees_of_freedom: null
    extra_features: 0
    zipf_exponent: null
    noise: 0.3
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
  - name: 50% noise within the data's range
    size_ratio: 1.0
    std_ratio: 1.0
    degrees_of_freedom: null
    extra_features: 0
    zipf_exponent: null
    noise: 0.5
    noise_width: 1.0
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
  - name: Heavy tails
    size_ratio: 1.0
    std_ratio: 1.0
    degrees_of_freedom: 2.0
    extra_features: 0
    zipf_exponent: null
    noise: 0.0
    noise_width: 2.0
    outliers: 0.0
  - name: Sizes 5:1
    size_ratio: 5.0
    std_ratio: 1.0
    degrees_of_freedom: null
    extra_features: 0
    zipf_exponent: null
    noise: 0.0
    noise_width: 2.0
    outliers: 0.0
  - name: Sizes 30:1
    size_ratio: 30.0
    std_ratio: 1.0
    degrees_of_freedom: null
    extra_features: 0
    zipf_exponent: null
    noise: 0.0
    noise_width: 2.0
    outliers: 0.0
  - name: Standard deviations 3:1
    size_ratio: 1.0
    std_ratio: 3.0
    degrees_of_freedom: null
    extra_features: 0
    zipf_exponent: null
    noise: 0.0
    noise_width: 2.0
    outliers: 0.0
  - name: Zipf repeats
    size_ratio: 1.0
    std_ratio: 1.0
    degrees_of_freedom: null
    extra_features: 0
    zipf_exponent: 1.0
    noise: 0.0
    noise_width: 2.0
    outliers: 0.0
  - name: 50 dimensions
    size_ratio: 1.0
    std_ratio: 1.0
    degrees_of_freedom: null
    extra_features: 45
    zipf_exponent: null
    noise: 0.0
    noise_width: 2.0
    outliers: 0.0
  - name: 30% noise and sizes 5:1
    size_ratio: 5.0
    std_ratio: 1.0
    degrees_of_freedom: null
    extra_features: 0
    zipf_exponent: null
    noise: 0.3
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
  - factor: Sample weights a
    level: no map
    method: akmeans without η
    baseline: akmeans without η and a
  - factor: Cluster weights η
    level: lattice
    method: asom+akmeans
    baseline: asom+akmeans without η
  - factor: Cluster weights η
    level: prototypes
    method: asom+akmeans on prototypes
    baseline: asom+akmeans on prototypes without η
  - factor: Cluster weights η
    level: no map
    method: akmeans
    baseline: akmeans without η
  - factor: a on the lattice with exponent
    level: '-0.5'
    method: asom+kmeans with exponent -0.5
    baseline: som+kmeans
  - factor: a on the lattice with exponent
    level: '0.5'
    method: asom+kmeans with exponent 0.5
    baseline: som+kmeans
  - factor: a on the lattice with exponent
    level: '2'
    method: asom+kmeans with exponent 2
    baseline: som+kmeans
  - factor: a on the lattice with τ
    level: '1'
    method: asom+kmeans with τ 1
    baseline: som+kmeans
  - factor: a on the lattice with τ
    level: '5'
    method: asom+kmeans with τ 5
    baseline: som+kmeans
  - factor: Symmetric map against k-means
    level: lattice
    method: som+kmeans
    baseline: kmeans
  - factor: Symmetric map against k-means
    level: prototypes
    method: som+kmeans on prototypes
    baseline: kmeans
  predictions: []
sweep: []
