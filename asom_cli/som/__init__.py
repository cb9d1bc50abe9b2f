"""The self-organizing map (SOM): lattice, initialization, training, asymmetric coefficients and quality measures."""
