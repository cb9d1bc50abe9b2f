import hashlib
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy.stats import zscore
from sklearn.preprocessing import minmax_scale

from asom_cli.errors import InputError
from asom_cli.studies.power import power_table
from asom_cli.studies.power import source as power
from asom_cli.studies.power.power_table import ARCHIVE_NAME, HEADER, MEMBER_NAME, read_table
from asom_cli.studies.power.source import Power, assign_yearly_periods
from asom_cli.studies.power.synthetic import write_household
from tests.studies.server import ignore_progress

ROWS = [
    "2/1/2007;17:24:00;4.216;0.418;234.840;18.400;0.000;1.000;17.000",
    "2/1/2007;17:25:00;?;?;?;?;?;?;",
    "2/1/2007;17:26:00;1.000;0.100;240.000;4.000;2.000;0.000;0.000",
    "1/2/2008;00:30:00;0.300;0.000;244.000;1.200;38.000;2.000;18.000",
]
TEXT = "\r\n".join([HEADER, *ROWS, ""]).encode()


def load_text(data_dir, text=TEXT, **settings):
    (data_dir / "power").mkdir(exist_ok=True)
    (data_dir / "power" / MEMBER_NAME).write_bytes(text)
    return Power(**settings).load(data_dir)


def build_zip(text, member=MEMBER_NAME):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(member, text)
    return buffer.getvalue()


def test_load_matches_worked_example(tmp_path):
    dataset = load_text(tmp_path)
    expected = [
        [0, 1044, 4.216, 0.418, 234.84, 18.4, 0, 1, 17],
        [0, 1046, 1, 0.1, 240, 4, 2, 0, 0],
        [395, 30, 0.3, 0, 244, 1.2, 38, 2, 18],
    ]
    np.testing.assert_allclose(dataset.X, zscore(expected), atol=1e-4)
    assert str(dataset.ids[-1]) == "2008-02-01T00:30:00"
    assert (dataset.classes.tolist(), dataset.class_names) == ([0, 0, 1], ["2007/08", "2008/09"])
    assert not dataset.complete and "4 rows, 1 min apart" in dataset.notes[0]
    assert dataset.notes[1] == "Rows dropped for a missing reading: 1."
    np.testing.assert_array_equal(load_text(tmp_path, date=False).X, dataset.X[:, 1:])


def test_load_supports_none_and_range_scaling(tmp_path):
    hours, minutes = (load_text(tmp_path, scaling="none", time_unit=unit).X for unit in ("hours", "minutes"))
    np.testing.assert_allclose(hours[2], [395, 0.5, 0.3, 0, 244, 1.2, 38, 2, 18], rtol=1e-6)
    np.testing.assert_allclose(minutes[:, 1], [1044, 1046, 30])
    dataset = load_text(tmp_path, scaling="range")
    np.testing.assert_allclose(dataset.X, minmax_scale(hours), atol=1e-5)
    np.testing.assert_allclose(dataset.get_feature_values(4), hours[:, 4], rtol=1e-6)


def test_load_is_complete_with_uci_row_count_at_one_minute(tmp_path, monkeypatch):
    monkeypatch.setattr(power, "UCI_ROWS", 4)
    assert load_text(tmp_path).complete
    assert not load_text(tmp_path, TEXT.replace(b"17:25", b"18:24").replace(b"17:26", b"19:24")).complete


def test_read_table_matches_pandas_across_blocks(tmp_path):
    write_household(tmp_path, 70_000, step_minutes=7)
    timestamps, readings = read_table(tmp_path / "power" / ARCHIVE_NAME)
    table = pd.read_csv(tmp_path / "power" / ARCHIVE_NAME, sep=";", na_values="?")
    np.testing.assert_array_equal(
        timestamps, pd.to_datetime(table.Date + table.Time, format="%d/%m/%Y%H:%M:%S")
    )
    np.testing.assert_allclose(readings, table.iloc[:, 2:], rtol=1e-6)


def test_assign_yearly_periods_splits_at_anniversary_of_first_reading():
    timestamps = [
        "2006-12-16T17:24",
        "2007-12-16T17:23",
        "2007-12-16T17:24",
        "2008-12-16T17:23",
        "2010-11-26T21:02",
    ]
    classes, names = assign_yearly_periods(np.array(timestamps, "datetime64[s]"))
    assert (classes.tolist(), names) == ([0, 0, 1, 1, 2], ["2006/07", "2007/08", "2009/10"])


@pytest.mark.parametrize(
    "text",
    [
        TEXT.replace(b"\r\n", b"\n"),
        b"\xef\xbb\xbf" + TEXT.lower(),
        TEXT.replace(b"2/1/2007", b"02/01/2007"),
        TEXT.replace(b"\r\n", b"\r\n\r\n"),
        TEXT.rstrip(),
    ],
)
def test_load_accepts_format_variants(tmp_path, text):
    np.testing.assert_array_equal(load_text(tmp_path, text).X, load_text(tmp_path).X)


@pytest.mark.parametrize(
    "text",
    [b"", HEADER.encode(), TEXT[:-20], TEXT.replace(b";", b","), TEXT.replace(b"1/2/2008", b"2/13/2008")],
)
def test_load_names_malformed_file(tmp_path, text):
    with pytest.raises(InputError, match=MEMBER_NAME):
        load_text(tmp_path, text)


def test_read_table_rejects_zip_above_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(power_table, "MAX_MEMBER_BYTES", len(TEXT) - 1)
    (tmp_path / ARCHIVE_NAME).write_bytes(build_zip(TEXT))
    with pytest.raises(InputError, match="limit"):
        read_table(tmp_path / ARCHIVE_NAME)


def test_fetch_verifies_hash_of_zip_member(server, tmp_path):
    source = Power(url=f"{server.url}/p.zip", sha256=hashlib.sha256(TEXT).hexdigest().upper())
    for invalid_content in (build_zip(TEXT + b"\n"), build_zip(TEXT, "other.txt"), b"<html>"):
        server.files["p.zip"] = invalid_content
        with pytest.raises(InputError, match=f"save it as .*{ARCHIVE_NAME}"):
            source.fetch(tmp_path, ignore_progress)
        assert not (tmp_path / "power" / ARCHIVE_NAME).exists()
    server.files["p.zip"] = build_zip(TEXT)
    for _ in range(2):
        source.fetch(tmp_path, ignore_progress)
    assert len(server.requested_names) == 4
    assert source.load(tmp_path).X.shape == (3, 9)


@pytest.mark.parametrize("faults", [[404], [503] * 4])
def test_fetch_uses_fallback_url_only_for_uci(server, tmp_path, monkeypatch, faults):
    monkeypatch.setattr(power, "UCI_URLS", (f"{server.url}/new.zip", f"{server.url}/old.zip"))
    source = Power(url=f"{server.url}/new.zip", sha256=None)
    with pytest.raises(InputError, match=r"new\.zip: .*old\.zip: .*dataset\.url"):
        source.fetch(tmp_path, ignore_progress)
    server.files["old.zip"], server.faults["new.zip"] = build_zip(TEXT), list(faults)
    with pytest.raises(InputError, match="404"):
        Power(url=f"{server.url}/mirror.zip", sha256=None).fetch(tmp_path, ignore_progress)
    source.fetch(tmp_path, ignore_progress)
    assert source.load(tmp_path).X.shape == (3, 9)
