import numpy as np
import pandas as pd
import pytest
import soundfile

from asom_cli.errors import InputError
from asom_cli.preprocessing.inputs import load_dataset
from asom_cli.readers.options import FileOptions
from asom_cli.studies.user_file import UserFile
from tests.preprocessing.tables import fit_preprocessor, transform_rows


def generate_tone(hertz, rate, seconds):
    return np.sin(2 * np.pi * hertz * np.arange(rate * seconds) / rate) / 2


def find_peak_frequencies(data):
    return [float(data.feature_names[index].split()[0]) for index in data.X.argmax(axis=1)]


def test_text_directory_uses_subdirectories_as_classes(tmp_path):
    texts = {
        "a/1.txt": "the cat cat dog",
        "a/2.TXT": "Dog",
        "b/deep/3.md": "café",
        "4.txt": "dog",
        ".git/x": "no",
    }
    for name, text in (texts | {"a/picture.png": "no"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-16" if "3" in name else "utf-8")
    preprocessor, data = fit_preprocessor(tmp_path)
    assert data.ids.tolist() == ["4.txt", "a/1.txt", "a/2.TXT", "b/deep/3.md"]
    assert (data.class_names, data.classes.tolist()) == (["a", "b"], [-1, 0, 0, 1])
    assert data.feature_names == ["cafe", "cat", "dog"]
    first_row_weights = np.array([0, 1 + np.log(5 / 2), 1 + np.log(5 / 4)]) * np.log([1, 3, 2])
    np.testing.assert_allclose(
        data.X.toarray()[1], first_row_weights / np.linalg.norm(first_row_weights), rtol=1e-6
    )
    assert "skipped 1" in data.notes[0]

    single_file_dataset = transform_rows(preprocessor, tmp_path / "a/1.txt")
    np.testing.assert_allclose(single_file_dataset.X.toarray(), data.X.toarray()[[1]], rtol=1e-6)
    study = UserFile(path=tmp_path).load(tmp_path)
    assert study.ids.tolist() == data.ids.tolist() and study.classes.tolist() == [-1, 0, 0, 1]


def test_sounds_of_any_rate_and_length_share_their_features(tmp_path):
    soundfile.write(tmp_path / "high.wav", generate_tone(3000, 48_000, 1), 48_000)
    soundfile.write(tmp_path / "low.flac", generate_tone(440, 8000, 2), 8000)
    preprocessor, data = fit_preprocessor(tmp_path)
    np.testing.assert_allclose(find_peak_frequencies(data), [3000, 440], atol=11)
    assert data.classes is None
    np.testing.assert_array_equal(transform_rows(preprocessor, tmp_path).X, data.X)


def test_wfdb_directory_gives_spectra_and_lists_signal_files(tmp_path):
    for name, hertz, rate in [("01", 2, 128), ("02", 9, 360)]:
        (generate_tone(hertz, rate, 8) * 1000).astype("<i2").tofile(tmp_path / f"{name}.dat")
        (tmp_path / f"{name}.hea").write_text(
            f"{name} 1 {rate} {8 * rate}\n{name}.dat 16 200 16 0 0 0 0 ECG\n"
        )
    data = load_dataset(tmp_path, FileOptions())
    assert (find_peak_frequencies(data), data.notes) == ([2, 9], [])
    assert set(UserFile(path=tmp_path).list_files(tmp_path)) == set(tmp_path.iterdir())


@pytest.mark.parametrize("others", [[], ["README.md"]])
def test_user_file_lists_parquet_parts(tmp_path, others):
    part_paths = [tmp_path / "first.parquet", tmp_path / "second.parquet"]
    for part_path in part_paths:
        pd.DataFrame({"amount": [1.5, 2.5, 4.0]}).to_parquet(part_path)
    for name in others:
        (tmp_path / name).write_text("About these files.")
    assert UserFile(path=tmp_path).list_files(tmp_path) == part_paths
    assert UserFile(path=tmp_path).with_nonnegative_features().scaling == "none"


def test_directory_of_csv_files_is_rejected(tmp_path):
    (tmp_path / "table.csv").write_text("a\n1\n")
    with pytest.raises(InputError, match="name its file"):
        load_dataset(tmp_path, FileOptions())
