import cmath

import numpy as np
import pytest

from asom_cli.errors import InputError
from asom_cli.numeric.signals import resample_signal
from asom_cli.preprocessing.spectrum import compute_averaged_spectrum, create_spectrum_features


def compute_reference_spectrum(signal, n_intervals, n_bins=None):
    interval_length = len(signal) // n_intervals
    average = []
    for bin_ in range(1, (n_bins or interval_length // 2) + 1):
        total = 0.0
        for interval_index in range(n_intervals):
            terms = [
                signal[interval_index * interval_length + sample_index]
                * cmath.exp(-2j * cmath.pi * bin_ * sample_index / interval_length)
                for sample_index in range(interval_length)
            ]
            total += abs(sum(terms))
        average.append(total / n_intervals)
    return [value / sum(average) for value in average]


@pytest.mark.parametrize(("n_samples", "n_intervals"), [(120, 6), (105, 5), (128, 6), (9, 1)])
def test_equations_15_and_16_agree_with_a_plain_loop(n_samples, n_intervals):
    signal = np.random.default_rng(n_samples).normal(3, 1, n_samples)
    spectrum = compute_averaged_spectrum(signal, n_samples // n_intervals, rate=100)
    np.testing.assert_allclose(spectrum, compute_reference_spectrum(signal, n_intervals))


def test_max_frequency_is_inclusive_and_precedes_normalization():
    signal = np.random.default_rng(0).normal(size=100)
    np.testing.assert_allclose(
        compute_averaged_spectrum(signal, 20, 100, max_frequency=15), compute_reference_spectrum(signal, 5, 3)
    )
    assert [feature.label for feature in create_spectrum_features(20, 100, max_frequency=15)] == [
        "5 Hz",
        "10 Hz",
        "15 Hz",
    ]


def test_spectrum_is_invariant_to_gain_and_offset():
    signal = np.random.default_rng(0).normal(size=1000)
    np.testing.assert_allclose(
        compute_averaged_spectrum(7 * signal + 40, 50, 1), compute_averaged_spectrum(signal, 50, 1)
    )


def test_silence_gives_zeros():
    assert not compute_averaged_spectrum(np.zeros(64), 16, 1).any()


@pytest.mark.parametrize(("length", "max_frequency"), [(0, None), (1, None), (200, None), (10, 0.01)])
def test_spectrum_rejects_settings_without_bins(length, max_frequency):
    with pytest.raises(InputError, match="no spectrum"):
        compute_averaged_spectrum(np.arange(100.0), length, 1, max_frequency)


def test_resampling_keeps_a_tone_and_its_baseline():
    def generate_tone(rate):
        return 50 + np.sin(2 * np.pi * 5 * np.arange(4 * rate) / rate)

    np.testing.assert_allclose(resample_signal(generate_tone(128), 128, 250), generate_tone(250), atol=0.06)
