"""The averaged spectrum of a signal: Procedure 1 of the paper's appendix."""

import numpy as np

from asom_cli.errors import InputError
from asom_cli.numeric.arrays import Vector
from asom_cli.preprocessing.dataset import Feature, create_features


def compute_frequencies(length: int, rate: float, max_frequency: float | None = None) -> Vector:
    """Return the frequency in Hz of bins 1 to ⌊K/2⌋, for intervals of K = `length` samples, up to `max_frequency`."""
    bins = np.arange(1, length // 2 + 1) * rate / length
    return bins if max_frequency is None else bins[bins <= max_frequency]


def create_spectrum_features(length: int, rate: float, max_frequency: float | None = None) -> list[Feature]:
    """Return the features of `compute_averaged_spectrum`."""
    return create_features(
        (f"{hertz:.7g}" for hertz in compute_frequencies(length, rate, max_frequency)), "frequency", "Hz"
    )


def compute_averaged_spectrum(
    signal: Vector, length: int, rate: float, max_frequency: float | None = None
) -> Vector:
    """Return the mean DFT magnitude over intervals of `length` samples (eq. 15), scaled to sum to 1 (eq. 16).

    Samples after the last complete interval are discarded. So are the mean (bin 0) and, before scaling, the bins
    above `max_frequency` Hz. A signal with nothing in the remaining bins gives zeros.
    """
    n_bins = len(compute_frequencies(length, rate, max_frequency))
    if n_bins == 0 or len(signal) < length:
        raise InputError(
            f"{len(signal):,} samples in intervals of {length:,} give no spectrum. "
            "Use a longer signal, another number of intervals, or a higher frequency limit."
        )
    intervals = signal[: len(signal) // length * length].reshape(-1, length)
    average = np.abs(np.fft.rfft(intervals)[:, 1 : n_bins + 1]).mean(axis=0, dtype=np.float64)
    return average / (average.sum() or 1.0)
