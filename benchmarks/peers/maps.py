"""Other libraries' SOMs, each trained from `initial_prototypes` with asom's sigma schedule."""

import fastersom
import minisom
import numpy as np
import python_som
import sparse_som
from scipy import sparse


def train_fastersom(X, side, initial_prototypes, epochs):
    # Its schedule stops one step short of the final sigma.
    final_sigma = side / 2 * (2 / side) ** (epochs / (epochs - 1))
    return np.asarray(
        fastersom.SOM(side, side, epochs, side / 2, final_sigma, init=initial_prototypes, device="cpu")
        .fit(X)
        .weights_
    )


def train_python_som(X, side, initial_prototypes, epochs):
    sigmas = np.geomspace(side / 2, 1, epochs)
    som = python_som.SOM(
        side, side, X.shape[1], neighborhood_radius_decay=lambda _, t, n: sigmas[t], random_seed=0
    )
    som._weights = initial_prototypes.reshape(side, side, -1).astype(np.float64)
    som.train(X, epochs, mode="batch")
    return som.get_weights().reshape(initial_prototypes.shape)


def train_minisom(X, side, initial_prototypes, epochs):
    sigmas = np.geomspace(side / 2, 1, epochs)
    som = minisom.MiniSom(side, side, X.shape[1], decay_function=lambda *_: 1.0, random_seed=0)
    som._weights = initial_prototypes.reshape(side, side, -1).astype(np.float64)
    som._sigma_decay_function = lambda _, t, n: sigmas[t]
    som.train_batch_offline(X, epochs)
    return som.get_weights().reshape(initial_prototypes.shape)


def train_sparse_som(X, side, initial_prototypes, epochs):
    som = sparse_som.BSom(side, side, X.shape[1], sparse_som.topology.RECT)
    som.codebook = initial_prototypes.reshape(side, side, -1).copy()
    # Its sigma is the radius times `std`, and its Gaussian is cut off at the radius.
    som.train(sparse.csr_matrix(X), epochs, side / 2 / 0.3, 1 / 0.3, 0.3, sparse_som.cooling.EXPONENTIAL)
    return np.array(som.codebook).reshape(initial_prototypes.shape)


def train_online_minisom(X, side, initial_prototypes, epochs):
    som = minisom.MiniSom(side, side, X.shape[1], sigma=side / 2, learning_rate=0.5)
    # It has no geometric schedule of its own.
    som._sigma_decay_function = lambda initial, step, steps: initial ** (1 - step / (steps - 1))
    som._learning_rate_decay_function = lambda initial, step, steps: initial * 0.02 ** (step / (steps - 1))
    som.get_weights()[:] = initial_prototypes.reshape(side, side, -1)
    rng, n_rows = np.random.default_rng(0), X.shape[0]
    order = np.concatenate([rng.choice(n_rows, n_rows, replace=False) for _ in range(epochs)])
    som.train((X.toarray() if sparse.issparse(X) else X)[order], len(order))
    return som.get_weights().reshape(initial_prototypes.shape)
