"""Compensation: removal of the fluorescence that each dye spills into the channels of the other dyes."""

from dataclasses import dataclass

import numpy as np
lazy import flowio

from asom_cli.numeric.arrays import Matrix

_MIN_TEST_EVENTS = 50


@dataclass(frozen=True)
class Spillover:
    channel_indices: list[int]
    matrix: Matrix
    """Element (i, j) is the fraction of dye i that is measured in channel j."""

    def compensate(self, measured: Matrix) -> Matrix:
        """Return the dye intensities for `measured`, of shape (n_events, len(channel_indices))."""
        return measured @ np.linalg.inv(self.matrix)


def parse_spillover(metadata: flowio.FlowData) -> Spillover | None:
    """Return the file's spillover matrix, or None if it is absent or refers to channels missing from the file."""
    keyword = metadata.text.get("spillover") or metadata.text.get("spill") or "0"
    channel_count, *tokens = [token.strip() for token in keyword.split(",")]
    names, coefficients = tokens[: int(channel_count)], tokens[int(channel_count) :]
    # Some instruments refer to channels by number, and some list the channels without coefficients.
    index_by_name = {str(index + 1): index for index in range(metadata.channel_count)}
    index_by_name |= {name: index for index, name in enumerate(metadata.pnn_labels)}
    if not coefficients or not index_by_name.keys() >= set(names):
        return None
    matrix = np.array(coefficients, float).reshape(len(names), len(names))
    return Spillover([index_by_name[name] for name in names], matrix)


def is_already_compensated(measured: Matrix, compensated: Matrix) -> bool:
    """Return whether `measured` is missing the spillover that was subtracted from it to give `compensated`.

    Each channel is tested on the 1% of events with the largest subtracted amount. The ratio of the measured value
    to that amount is about 1 in raw data and about 0 in compensated data; the channel's own dye raises it in both.
    A channel votes only if both quartiles of the ratio round to 0 or both to 1, so noise abstains, and one
    inaccurate coefficient is outvoted.
    """
    test_count = max(_MIN_TEST_EVENTS, len(measured) // 100)
    vote_balance = 0
    for measured_values, compensated_values in zip(measured.T, compensated.T, strict=True):
        subtracted_values = measured_values - compensated_values
        candidates = np.flatnonzero(subtracted_values > 0)
        if len(candidates) < test_count or np.ptp(measured_values) == 0:
            continue
        test_indices = candidates[np.argpartition(subtracted_values[candidates], -test_count)[-test_count:]]
        quartiles = np.quantile(measured_values[test_indices] / subtracted_values[test_indices], [0.25, 0.75])
        vote_balance += int(all(abs(quartiles) < 0.5)) - int(all(abs(quartiles - 1) < 0.5))
    return vote_balance > 0
