# The predictions that follow from `conditions`, to be tested on real data. They were committed before their first test.
# `make tables` replaces digits with 30 real sets. For your own: --set "dataset={kind: file, path: FILE, label: COLUMN}"
version: 2
dataset:
  kind: digits

seed: 0
repeats: 2 # seeds; with several data sets, the intervals are over the data sets

methods:
  - som+kmeans
  - asom+kmeans
  - asom+akmeans
  - {name: asom+kmeans with exponent -0.5, method: asom+kmeans, coefficient_exponent: -0.5}
  - {name: som+kmeans on prototypes, method: som+kmeans, space: prototypes}
  - {name: asom+kmeans on prototypes, method: asom+kmeans, space: prototypes}
  - {name: asom+akmeans on prototypes, method: asom+akmeans, space: prototypes}
  - name: asom+akmeans on prototypes without η
    method: asom+akmeans
    space: prototypes
    akmeans: {cluster_coefficients: false}
  - kmeans
  - akmeans
  - {name: akmeans without η, method: akmeans, akmeans: {cluster_coefficients: false}}

conditions:
  samples: 400
  levels:
    - {name: Unperturbed}
    - {name: 50% noise, noise: 0.5}
    - {name: 5% outliers, outliers: 0.05}
    - {name: "Classes subsampled 5:1", size_ratio: 5}

  contrasts:
    - {factor: Paper's method, level: lattice, method: asom+akmeans, baseline: som+kmeans}
    - {factor: Sample weights a, level: lattice, method: asom+kmeans, baseline: som+kmeans}
    - {factor: Sample weights a, level: prototypes, method: asom+kmeans on prototypes, baseline: som+kmeans on prototypes}
    - factor: Cluster weights η
      level: prototypes
      method: asom+akmeans on prototypes
      baseline: asom+akmeans on prototypes without η
    - {factor: Cluster weights η, level: no map, method: akmeans, baseline: akmeans without η}
    - {factor: Exponent -0.5, level: lattice, method: asom+kmeans with exponent -0.5, baseline: som+kmeans}
    - {factor: Map against k-means, level: lattice, method: som+kmeans, baseline: kmeans}

  predictions:
    - statement: Under noise, the paper's method beats its symmetric counterpart
      condition: 50% noise
      contrast: "Paper's method: lattice"
      effect: positive
    - statement: Under noise, a helps on the lattice
      condition: 50% noise
      contrast: "Sample weights a: lattice"
      effect: positive
    - statement: Under noise, a negative exponent hurts
      condition: 50% noise
      contrast: "Exponent -0.5: lattice"
      effect: negative
    - statement: Under noise, η hurts without a map
      condition: 50% noise
      contrast: "Cluster weights η: no map"
      effect: negative
    - statement: With outliers, a helps on the prototypes
      condition: 5% outliers
      contrast: "Sample weights a: prototypes"
      effect: positive
    - statement: With outliers, η hurts without a map
      condition: 5% outliers
      contrast: "Cluster weights η: no map"
      effect: negative
    - statement: With outliers, the symmetric lattice beats k-means
      condition: 5% outliers
      contrast: "Map against k-means: lattice"
      effect: positive
    - statement: With unequal sizes, the paper's method loses to its symmetric counterpart
      condition: "Classes subsampled 5:1"
      contrast: "Paper's method: lattice"
      effect: negative
    - statement: With unequal sizes, a on the lattice hurts the smallest class
      condition: "Classes subsampled 5:1"
      contrast: "Sample weights a: lattice"
      metric: f1_smallest
      effect: negative
    - statement: With unequal sizes, η helps on the prototypes
      condition: "Classes subsampled 5:1"
      contrast: "Cluster weights η: prototypes"
      effect: positive
    - statement: With unequal sizes, a negative exponent helps
      condition: "Classes subsampled 5:1"
      contrast: "Exponent -0.5: lattice"
      effect: positive
    - statement: With unequal sizes, a negative exponent helps the smallest class
      condition: "Classes subsampled 5:1"
      contrast: "Exponent -0.5: lattice"
      metric: f1_smallest
      effect: positive
    - statement: With unequal sizes, the symmetric lattice loses to k-means
      condition: "Classes subsampled 5:1"
      contrast: "Map against k-means: lattice"
      effect: negative
