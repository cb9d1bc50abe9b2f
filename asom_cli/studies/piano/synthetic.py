"""Synthetic piano pieces: decaying notes, in a different register for each class."""

from pathlib import Path

import numpy as np
lazy import soundfile

from asom_cli.storage.files import replace_atomically
from asom_cli.studies.directory import StudyDirectory

PIECES_PER_COMPOSER = 4
SAMPLE_RATE = 11_025
SAMPLES_PER_NOTE = SAMPLE_RATE // 4


def write_pieces(data_dir: Path, composers: tuple[str, ...], seconds: float) -> None:
    directory = StudyDirectory(data_dir / "piano")
    rng = np.random.default_rng(0)
    time = np.arange(SAMPLES_PER_NOTE) / SAMPLE_RATE
    phases = 2 * np.pi * 110 * 2 ** (np.arange(48)[:, None] / 12) * time
    note_waveforms = 0.3 * np.exp(-8 * time) * (np.sin(phases) + 0.4 * np.sin(2 * phases))
    with directory.lock_for_generation():
        for register, composer in enumerate(composers):
            for piece_number in range(1, PIECES_PER_COMPOSER + 1):
                melody = 8 * register + rng.integers(0, 24, int(seconds * SAMPLE_RATE / SAMPLES_PER_NOTE) + 2)
                with replace_atomically(
                    directory.path / composer / f"synthetic{piece_number}.mp3"
                ) as temporary_path:
                    soundfile.write(temporary_path, note_waveforms[melody].ravel(), SAMPLE_RATE)
