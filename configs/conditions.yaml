# When does asymmetry help? Each method under each condition, on SYNTHETIC data that needs no download.
# docs/method.md explains the design.
version: 2
dataset:
  kind: gaussians
  classes: 4
  features: 5
  separation: 6 # standard deviations

seed: 0
repeats: 20 # seeds; each draws new samples, which all methods share
clusters: auto # one per class
tau: auto # the 5% quantile of the distances: about 2.2 in the balanced condition

methods:
  # On the lattice, as in the paper
  - som+kmeans
  - asom+kmeans
  - asom+akmeans
  - {name: asom+akmeans without η, method: asom+akmeans, akmeans: {cluster_coefficients: false}}
  - {name: asom+kmeans with exponent -0.5, method: asom+kmeans, coefficient_exponent: -0.5}
  - {name: asom+kmeans with exponent 0.5, method: asom+kmeans, coefficient_exponent: 0.5}
  - {name: asom+kmeans with exponent 2, method: asom+kmeans, coefficient_exponent: 2}
  - {name: asom+kmeans with τ 1, method: asom+kmeans, tau: 1}
  - {name: asom+kmeans with τ 5, method: asom+kmeans, tau: 5}
  # On the prototypes
  - {name: som+kmeans on prototypes, method: som+kmeans, space: prototypes}
  - {name: asom+kmeans on prototypes, method: asom+kmeans, space: prototypes}
  - {name: asom+akmeans on prototypes, method: asom+akmeans, space: prototypes}
  - name: asom+akmeans on prototypes without η
    method: asom+akmeans
    space: prototypes
    akmeans: {cluster_coefficients: false}
  # Controls without a map
  - kmeans
  - akmeans
  - {name: akmeans without η, method: akmeans, akmeans: {cluster_coefficients: false}}
  - {name: akmeans without η and a, method: akmeans, akmeans: {cluster_coefficients: false}, coefficient_exponent: 0}

conditions:
  samples: 400 # labelled; noise and outliers are added, trained on, and not scored
  levels:
    - {name: Balanced}
    - {name: 30% noise, noise: 0.3} # uniform, in twice the bounding box of the data
    - {name: 50% noise, noise: 0.5}
    - {name: 50% noise within the data's range, noise: 0.5, noise_width: 1}
    - {name: 5% outliers, outliers: 0.05}
    - {name: Heavy tails, degrees_of_freedom: 2}
    - {name: "Sizes 5:1", size_ratio: 5}
    - {name: "Sizes 30:1", size_ratio: 30}
    - {name: "Standard deviations 3:1", std_ratio: 3} # a density ratio of 3 ** 5
    - {name: Zipf repeats, zipf_exponent: 1}
    - {name: 50 dimensions, extra_features: 45}
    - {name: "30% noise and sizes 5:1", noise: 0.3, size_ratio: 5}

  contrasts:
    - {factor: Paper's method, level: lattice, method: asom+akmeans, baseline: som+kmeans}
    - {factor: Sample weights a, level: lattice, method: asom+kmeans, baseline: som+kmeans}
    - {factor: Sample weights a, level: prototypes, method: asom+kmeans on prototypes, baseline: som+kmeans on prototypes}
    - {factor: Sample weights a, level: no map, method: akmeans without η, baseline: akmeans without η and a}
    - {factor: Cluster weights η, level: lattice, method: asom+akmeans, baseline: asom+akmeans without η}
    - factor: Cluster weights η
      level: prototypes
      method: asom+akmeans on prototypes
      baseline: asom+akmeans on prototypes without η
    - {factor: Cluster weights η, level: no map, method: akmeans, baseline: akmeans without η}
    - {factor: a on the lattice with exponent, level: "-0.5", method: asom+kmeans with exponent -0.5, baseline: som+kmeans}
    - {factor: a on the lattice with exponent, level: "0.5", method: asom+kmeans with exponent 0.5, baseline: som+kmeans}
    - {factor: a on the lattice with exponent, level: "2", method: asom+kmeans with exponent 2, baseline: som+kmeans}
    - {factor: a on the lattice with τ, level: "1", method: asom+kmeans with τ 1, baseline: som+kmeans}
    - {factor: a on the lattice with τ, level: "5", method: asom+kmeans with τ 5, baseline: som+kmeans}
    - {factor: Symmetric map against k-means, level: lattice, method: som+kmeans, baseline: kmeans}
    - {factor: Symmetric map against k-means, level: prototypes, method: som+kmeans on prototypes, baseline: kmeans}
