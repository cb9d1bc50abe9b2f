"""Frequency bands for describing spectra, because adjacent bins would list the same peak many times."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from asom_cli.numeric.arrays import Matrix
from asom_cli.preprocessing.dataset import Feature

MAX_BANDS = 40


def is_high_resolution_spectrum(features: list[Feature]) -> bool:
    return len(features) > MAX_BANDS and all(feature.kind == "frequency" for feature in features)


def pool_into_bands(spectra: Matrix, bins: list[Feature]) -> tuple[Matrix, list[Feature]]:
    """Return the means of `spectra` (n_samples, n_bins) over log-spaced bands, and one feature per band."""
    edges = np.unique(np.geomspace(1, len(bins) + 1, MAX_BANDS + 1).round().astype(int)) - 1
    bands = [
        bins[start]
        if stop == start + 1
        else replace(bins[start], name=f"{bins[start].name}–{bins[stop - 1].name}")
        for start, stop in pairwise(edges)
    ]
    return np.add.reduceat(spectra, edges[:-1], axis=1) / np.diff(edges), bands
