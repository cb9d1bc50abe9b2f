"""A synthetic household: idle nights, appliances that switch between a few levels, and meter outages."""

import zipfile
from pathlib import Path

import numpy as np

from asom_cli.numeric.arrays import Matrix, Vector
from asom_cli.storage.files import replace_atomically
from asom_cli.studies.directory import StudyDirectory
from asom_cli.studies.power.power_table import ARCHIVE_NAME, HEADER, MEMBER_NAME

FIRST_READING = np.datetime64("2006-12-16T17:24")
MISSING_FRACTION = 0.0125
ROWS_PER_BLOCK = 100_000


def write_household(data_dir: Path, n_rows: int, step_minutes: int) -> None:
    rng = np.random.default_rng(0)
    timestamps = FIRST_READING + np.timedelta64(step_minutes, "m") * np.arange(n_rows)
    readings = _generate_readings(rng, timestamps, step_minutes)
    # A few long outages and some short ones.
    for fraction in (1 / 2, 1 / 4, 1 / 8, *[1 / 80] * 10):
        length = round(fraction * MISSING_FRACTION * n_rows)
        start = int(rng.integers(1, n_rows - length))
        readings[start : start + length] = np.nan
    directory = StudyDirectory(data_dir / "power")
    member = zipfile.ZipInfo(MEMBER_NAME)
    member.compress_type = zipfile.ZIP_DEFLATED
    with (
        directory.lock_for_generation(),
        replace_atomically(directory.path / ARCHIVE_NAME) as temporary_path,
        zipfile.ZipFile(temporary_path, "w") as archive,
        archive.open(member, "w") as file,
    ):
        file.write(f"{HEADER}\r\n".encode())
        for start in range(0, n_rows, ROWS_PER_BLOCK):
            file.write(
                _format_lines(
                    timestamps[start : start + ROWS_PER_BLOCK], readings[start : start + ROWS_PER_BLOCK]
                ).encode()
            )


def _format_lines(times: Vector, readings: Matrix) -> str:
    row_template = ";".join(["{:.3f}"] * readings.shape[1])
    text = "".join(
        f"{time.day}/{time.month}/{time.year};{time.time()};{row_template.format(*row)}\r\n"
        for time, row in zip(times.tolist(), readings.tolist(), strict=True)
    )
    return text.replace(";nan" * 7, ";?" * 6 + ";")


def _generate_readings(rng: np.random.Generator, times: Vector, step_minutes: int) -> Matrix:
    """Return the readings at `times`, of shape (n_rows, 7), in the file's order and units."""
    n_rows = len(times)
    hour = (times - times.astype("datetime64[D]")).astype(int) / 60
    winter = np.cos(2 * np.pi * ((times - times.astype("datetime64[Y]")).astype(int) / 525_960 - 0.03))
    activity = np.interp(
        hour, [0, 2, 6, 7.5, 10, 15, 18, 20.5, 24], [0.4, 0.15, 0.15, 0.8, 0.7, 0.5, 0.8, 1, 0.4]
    )
    activity *= 0.8 + 0.2 * winter

    def hold_values(values: Vector, mean_minutes: float) -> Vector:
        """Repeat each value for a random duration with mean `mean_minutes`."""
        is_change = rng.random(n_rows) < step_minutes / mean_minutes
        return values[np.maximum.accumulate(np.arange(n_rows) * is_change)]

    def draw_on_state(probability: Vector | float, mean_minutes: float) -> Vector:
        return hold_values(rng.random(n_rows) < probability, mean_minutes)

    def draw_levels(levels: list[int]) -> Vector:
        return rng.choice(levels, n_rows)

    fridge = draw_on_state(0.25, 30)
    kitchen = np.where(
        draw_on_state(0.05 * activity, 15),
        draw_levels([36, 37, 37, 38, 38, 39]),
        draw_on_state(0.05 * activity, 15) * draw_levels([1, 1, 2]),
    )
    laundry = np.where(
        draw_on_state(0.07 * activity, 15),
        draw_levels([27, 36, 37, 38, 38, 72]),
        fridge * draw_levels([1, 1, 2]),
    )
    heater = draw_on_state(0.7 * activity, 120) * draw_levels([17, 17, 18, 18, 18, 19])
    standby = hold_values(rng.uniform(0.2, 0.32, n_rows), 40)
    rooms = draw_on_state(np.minimum(1.1 * activity, 1), 60) * hold_values(
        rng.exponential(0.65 + 0.45 * winter, n_rows), 25
    )
    active = standby + rooms + 0.06 * (kitchen + laundry + heater) + rng.normal(0, 0.01, n_rows)
    reactive = (
        draw_on_state(0.65, 25) * hold_values(rng.gamma(2.2, 0.065, n_rows), 8)
        + fridge * 0.09
        + (kitchen > 2) * 0.03
    )
    voltage = (
        243
        + 1.2 * winter
        - 1.3 * active
        - 2 * activity
        + hold_values(rng.normal(0, 2.6, n_rows), 400)
        + rng.normal(0, 0.8, n_rows)
    )
    intensity = np.round(1000 * np.hypot(active, reactive) / voltage / 0.2) * 0.2
    rounded_power = np.round(np.array([active, reactive]) / 0.002) * 0.002
    return np.column_stack([*rounded_power, np.round(voltage, 2), intensity, kitchen, laundry, heater])
