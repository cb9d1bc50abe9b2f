"""Seeded property tests: `predict` treats each row alone, and a dropped column stays out of the results."""

import base64
import re
import warnings
import zipfile
import zlib

import numpy as np
import pandas as pd
import pytest

from asom_cli import fit
from tests.preprocessing.tables import create_customers

MARKER = "zqmarker"


def create_mixed_table(seed):
    rng, table = np.random.default_rng(seed), create_customers(seed)
    row_count = len(table)
    table = table.assign(
        name=[f"Total Widgets {index}" for index in range(row_count)],
        price=[f"€{value:.1f}K" for value in rng.uniform(1, 900, row_count)],
        rate=[f"{value:.1f}%" for value in rng.uniform(0, 90, row_count)],
        day=pd.to_datetime(rng.integers(15_000, 19_000, row_count), unit="D").strftime("%m/%d/%y"),
        start=[f"{hour}:15" for hour in rng.integers(0, 24, row_count)],
        member=rng.choice(["x", ""], row_count),
        likes=[";".join(rng.choice([*"abcd"], 2, replace=False)) for _ in range(row_count)],
    )
    return table.mask((rng.random(table.shape) < 0.1) & (table.columns != "name"))


@pytest.mark.parametrize("seed", range(2))
def test_predict_on_any_subset_equals_those_rows_of_whole(seed, tmp_path):
    table, path, rng = create_mixed_table(seed), tmp_path / "rows.csv", np.random.default_rng(seed)
    table.to_csv(path, index=False)
    result = fit(path, method="kmeans", clusters=3, jobs=1)
    table.loc[180] = table.loc[0]
    table.loc[180, ["name", "age", "income", "height"]] = [
        "Total",
        *table[["age", "income", "height"]][:180].sum(),
    ]
    warnings.simplefilter("ignore", UserWarning)
    full_predictions = result.predict(table)
    assert (
        full_predictions.cluster[:180].tolist() == result.labels.cluster.tolist()
        and len(full_predictions) == 181
    )
    for batch_size in (1, 1, 1, 2, 2, 7, 60, 181):
        subset = table.sample(batch_size, random_state=rng)
        subset.to_csv(path, index=False)
        pd.testing.assert_frame_equal(
            result.predict(subset), full_predictions.loc[subset.index], check_categorical=False
        )
        pd.testing.assert_frame_equal(
            result.predict(path).set_axis(subset.index),
            full_predictions.loc[subset.index],
            check_categorical=False,
        )


def test_result_keeps_row_index_where_file_has_total(tmp_path):
    table = create_customers().drop(columns="town")
    pd.concat([table[:5], table.sum().to_frame().T, table[5:]]).to_csv(tmp_path / "rows.csv", index=False)
    result = fit(tmp_path / "rows.csv", method="kmeans", clusters=3, jobs=1)
    assert result.labels.index.tolist() == result.table.index.tolist() == [*range(5), *range(6, 181)]


def read_payloads(path):
    """Return a file's bytes, its zip members and its embedded zlib streams, decompressed."""
    payloads = [path.read_bytes()]
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            payloads += [archive.read(name) for name in archive.namelist()]
    return payloads + [
        zlib.decompress(base64.b64decode(text)) for text in re.findall(rb'"zlib": ?"([^"]+)"', payloads[0])
    ]


@pytest.mark.parametrize("options", [{"drop": "secret,passport"}, {"drop": "s*t"}, {"use": "age,income"}])
def test_excluded_column_appears_only_in_table_copy(options, tmp_path):
    table = create_customers()
    table.insert(0, "secret", [f"{MARKER} é{index}" for index in range(180)])
    table.insert(1, "passport", [f"{MARKER}-{index}" for index in range(180)])
    total_row = f"{MARKER} total,,{table.age.sum()},{table.income.sum()},{table.height.sum()},\n"
    (tmp_path / "rows.csv").write_text(f"{MARKER} title\n\n{table.to_csv(index=False)}{total_row}", "cp1252")
    fit(tmp_path / "rows.csv", method="kmeans", clusters=3, jobs=1, **options).refine(name={0: "a"}).save(
        tmp_path / "out"
    )
    encodings = [MARKER.encode(encoding) for encoding in ("utf-8", "utf-32-le")]
    payloads = {path.name: b"".join(read_payloads(path)) for path in (tmp_path / "out").iterdir()}
    assert {name for name in payloads if any(marker in payloads[name] for marker in encodings)} == {
        "table.csv",
        "rows.npz",
    }
    assert len(read_payloads(tmp_path / "out" / "report.html")) > 1
