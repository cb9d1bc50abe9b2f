"""Statistics per cluster and per neuron, in the units of the input columns."""
