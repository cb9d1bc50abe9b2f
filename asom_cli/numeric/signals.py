"""Resampling of one-dimensional signals."""

from fractions import Fraction

lazy from scipy.signal import resample_poly

from asom_cli.numeric.arrays import Vector


def resample_signal(signal: Vector, source_rate: float, target_rate: float) -> Vector:
    """Resample `signal` from `source_rate` to `target_rate`, in Hz, with an anti-aliasing filter."""
    if source_rate == target_rate:
        return signal

    ratio = Fraction(target_rate / source_rate).limit_denominator(10_000)
    # Zero padding would add a discontinuity at both ends of a signal with a DC offset.
    return resample_poly(signal, ratio.numerator, ratio.denominator, padtype="mean")
