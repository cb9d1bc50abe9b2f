"""A directory of text, sound or WFDB files: each file is a sample, and its subdirectory is its class."""

from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np

from asom_cli.numeric.arrays import Data, Matrix
from asom_cli.preprocessing.categories import create_category_column, encode_classes
from asom_cli.preprocessing.dataset import Dataset, Feature, create_features
from asom_cli.preprocessing.preprocessor import Preprocessor
from asom_cli.preprocessing.spectrum import compute_averaged_spectrum, create_spectrum_features
from asom_cli.preprocessing.words import Vocabulary, fit_vocabulary
from asom_cli.readers.audio import read_audio
from asom_cli.readers.corruption import CorruptFileError
from asom_cli.readers.directory import find_sample_files
from asom_cli.readers.options import COLUMN_OPTIONS, FileOptions
from asom_cli.readers.table.delimited import read_utf8
from asom_cli.readers.wfdb_records import read_header, read_record
lazy from asom_cli.readers.mail import read_mail

RECORD_SECONDS = 1200


@dataclass(frozen=True)
class SpectrumSettings:
    interval_length: int
    sample_rate: int
    max_frequency: float | None = None


_SPECTRUM_SETTINGS = {"audio": SpectrumSettings(2048, 22_050), "wfdb": SpectrumSettings(1000, 250, 40)}


@dataclass
class DirectoryPreprocessor(Preprocessor[Path]):
    file_kind: str = ""
    """One of "text", "audio" and "wfdb"."""
    vocabulary: Vocabulary | None = None
    spectrum: SpectrumSettings | None = None

    @property
    def input_description(self) -> str:
        return f"a directory of {self.file_kind} files"

    @property
    def features(self) -> list[Feature]:
        if self.spectrum:
            return create_spectrum_features(*astuple(self.spectrum))
        return create_features(self.vocabulary.words if self.vocabulary else [], "word")

    def fit_transform(self, content: Path, options: FileOptions) -> Dataset:
        self.file_kind, files, skipped_count = find_sample_files(content)
        self.reject_options(options, (*COLUMN_OPTIONS, "scaling", "row_scaling"))
        if self.file_kind == "text":
            X, self.vocabulary = fit_vocabulary(_read_texts(files, options, parses_mail=True), str(content))
            data = self._build_dataset(content, files, skipped_count, X)
            data.choices["Features"] = f"tf-idf of {len(data.features):,} words, without English stop words"
        else:
            self.spectrum = _SPECTRUM_SETTINGS[self.file_kind]
            data = self._build_dataset(content, files, skipped_count, self._compute_spectra(files))
            data.choices["Features"] = (
                f"averaged spectrum, {data.features[0].label} to {data.features[-1].label}"
            )
        subdirectories = ["".join(file.relative_to(content).parts[:-1][:1]) for file in files]
        if 1 < len(set(subdirectories) - {""}) < len(files):
            data.classes, data.class_names = encode_classes(
                create_category_column("subdirectory", subdirectories)
            )
        return data

    def transform(self, content: Path, options: FileOptions) -> Dataset:
        self.reject_options(options, COLUMN_OPTIONS)
        _, files, skipped_count = find_sample_files(content, self.file_kind)
        if self.vocabulary:
            X = self.vocabulary.encode(_read_texts(files, options, parses_mail=self.vocabulary.version > 1))
        else:
            X = self._compute_spectra(files)
        return self._build_dataset(content, files, skipped_count, X)

    def _build_dataset(self, path: Path, files: list[Path], skipped_count: int, X: Data) -> Dataset:
        names = [file.name if file == path else file.relative_to(path).as_posix() for file in files]
        # A file name need not be valid Unicode, but labels.csv must be.
        ids = np.array([name.encode(errors="replace").decode() for name in names])
        data = Dataset(path.name, X, self.features, ids)
        if self.vocabulary:
            data.is_empty = np.diff(X.indptr) == 0
        if skipped_count:
            data.notes.append(
                f"Read the {self.file_kind} files, and skipped {skipped_count:,} of other kinds."
            )
        if len(empty_ids := data.ids[data.is_empty]):
            data.notes.append(
                f"Files with none of the model's words: {len(empty_ids):,}, such as {empty_ids[0]}."
            )
        return data

    def _compute_spectra(self, files: list[Path]) -> Matrix:
        assert self.spectrum is not None
        spectra, length, rate = [], self.spectrum.interval_length, self.spectrum.sample_rate
        for file in files:
            if self.file_kind == "audio":
                signal = read_audio(file, rate)
            else:
                header = read_header(file)
                is_long = (header.n_frames or 0) > RECORD_SECONDS * header.fs
                signal = read_record(file, rate, 0, RECORD_SECONDS if is_long else None)
            if len(signal) < length:
                raise CorruptFileError(file, f"is shorter than {length / rate:.2g} s")
            spectra.append(compute_averaged_spectrum(signal, length, rate, self.spectrum.max_frequency))
        return np.array(spectra)


def _read_texts(files: list[Path], options: FileOptions, parses_mail: bool) -> list[str]:
    return [
        read_mail(file)
        if parses_mail and file.suffix.lower() == ".eml"
        else read_utf8(file, options.encoding)[0].decode()
        for file in files
    ]
