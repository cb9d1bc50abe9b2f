import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from asom_cli import SOM, save


@pytest.fixture
def people(asom):
    rng = np.random.default_rng(0)
    group = np.arange(60) % 2
    frame = pd.DataFrame(
        {
            "code": [f"{number:04d}" for number in range(60)],
            "age": 30 + 30 * group + rng.normal(size=60),
            "pay": 9000 * group + 500 * rng.normal(size=60),
            "town": rng.choice(["Ur", "Uruk", "Kish"], 60),
        }
    )
    frame.loc[5, "pay"] = np.nan
    frame.to_csv("people.csv", index=False)
    assert asom("fit", "people.csv", "--id", "code", "--out", "out", "--clusters", 2).exit_code == 0
    return frame


def parse_csv(text):
    return pd.read_csv(io.StringIO(text), dtype={"id": str})


def test_predict_in_new_process_reproduces_fitted_labels(people):
    people[::-1].iloc[:, ::-1].rename(columns=str.upper).assign(extra=1).to_parquet("new.parquet")
    command = [
        sys.executable,
        "-c",
        "from asom_cli.cli.app import main; main()",
        "predict",
        "out",
        "new.parquet",
    ]
    predictions = parse_csv(subprocess.run(command, capture_output=True, text=True, check=True).stdout)
    expected = pd.read_csv("out/labels.csv", dtype={"id": str})
    assert list(predictions) == ["id", "neuron", "cluster", "distance", "name", "confidence", "far"]
    assert predictions[list(expected)].equals(expected[::-1].reset_index(drop=True))


def test_predict_reports_outlier_distance_and_warnings(asom, people):
    pd.DataFrame({"age": [30, 300], "pay": [0, None], "town": ["Ur", "Eridu"]}).to_csv("new.csv", index=False)
    result = asom("predict", "out/model.npz", "new.csv")
    predictions = parse_csv(result.stdout)
    deviations = (300 - people["age"].max()) / people["age"].std()
    assert predictions["distance"][0] < 2 and deviations < predictions["distance"][1] < deviations + 3
    for warning in ["'Eridu'", "1 missing value", "row numbers", "1 of 2 rows is an outlier"]:
        assert warning in result.stderr


def test_predict_rejects_invalid_model_or_input(asom, people, tmp_path):
    people.drop(columns="pay").to_csv("short.csv", index=False)
    people.assign(age="old").to_csv("words.csv", index=False)
    save(SOM(), "bare.npz")
    for model, file, cause in [
        ("out", "short.csv", "is missing 1 of the model's 3 columns: 'pay'"),
        ("out", "words.csv", "'old' in row 2 is not a number"),
        ("out", tmp_path, "fitted on a table"),
        ("out", "none.csv", "none.csv: No such file"),
        ("people.csv", "out/model.npz", "not an asom model"),
        ("bare.npz", "people.csv", "saved from Python"),
    ]:
        result = asom("predict", model, file)
        assert (result.exit_code, result.stdout) == (2, "")
        assert cause in result.stderr


def test_predict_leaves_text_without_known_words_unassigned(asom, tmp_path):
    texts = {
        f"old/{file_index}.txt": f"{'flour sugar' if file_index % 2 else 'goal keeper'} {'oven ' * file_index}"
        for file_index in range(8)
    }
    for name, text in (texts | {"new/cake.txt": "flour sugar", "new/zoo.txt": "zebra"}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    asom("fit", "old", "--out", "fitted")
    result = asom("predict", "fitted/model.npz", "new")
    known_distance, unknown_distance = parse_csv(result.stdout)["distance"]
    assert parse_csv(result.stdout)["cluster"][1] == -1
    assert known_distance < 2
    assert unknown_distance == float("inf")
    assert "zoo.txt" in result.stderr
