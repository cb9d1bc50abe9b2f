import struct

import flowio
import numpy as np
import pytest

from asom_cli.errors import InputError
from asom_cli.preprocessing.inputs import load_dataset
from asom_cli.readers.options import FileLayout, FileOptions
from tests.readers.opening import get_columns, read_content, read_input

RNG = np.random.default_rng(0)
DYES = RNG.choice([0, 20_000], (400, 2), p=[0.7, 0.3]) + RNG.normal(0, 80, (400, 2))
DYES[DYES[:, 0] > 10_000, 1] %= 100
SCATTER = RNG.normal(90_000, 9000, 400)
MEASURED = DYES @ [[1, 0.3], [0.05, 1]]
SPILLOVER = "2,FITC-A,PE-A,1,0.3,0.05,1"
DATA_START = 1000


def write_fcs(path, dyes=MEASURED, channels=("FITC-A", "PE-A"), stains=("CD4", "CD8"), spillover=SPILLOVER):
    events = np.column_stack([np.arange(len(dyes)) ** 1.5, SCATTER[: len(dyes)], dyes])
    with path.open("wb") as file:
        names = ["Time", "FSC-A", *channels]
        flowio.create_fcs(file, events.ravel(), names, ["", "", *stains], {"spillover": spillover})
    return path


def build_fcs(data, bit_counts, version="3.1", header_shift=(0, 0), text_shift=(0, 0), **overrides):
    """Return a file with the channels C1, C2... The shifts falsify the DATA offsets; None removes a keyword."""
    offsets = np.array([DATA_START, DATA_START + len(data) - 1])
    keywords = {"BYTEORD": "1,2,3,4", "DATATYPE": "I", "MODE": "L", "PAR": len(bit_counts)}
    keywords |= dict(zip(["BEGINDATA", "ENDDATA"], offsets + text_shift, strict=True))
    keywords["TOT"] = 8 * len(data) // sum(bit_counts)
    for channel_number, bit_count in enumerate(bit_counts, 1):
        keywords |= {
            f"P{channel_number}N": f"C{channel_number}",
            f"P{channel_number}B": bit_count,
            f"P{channel_number}R": 2**bit_count,
        }
    text = "/" + "".join(
        f"${key}/{value}/" for key, value in (keywords | overrides).items() if value is not None
    )
    header_offsets = [58, 57 + len(text), *(offsets + header_shift), 0, 0]
    header = f"FCS{version}    " + "".join(f"{offset:8}" for offset in header_offsets)
    return (header + text).encode().ljust(DATA_START) + data


def get_markers(table):
    return np.column_stack([table.columns["CD4"], table.columns["CD8"]])


def follows_asinh(dataset, name, values):
    feature = dataset.X[:, dataset.feature_names.index(name)]
    return np.corrcoef(feature, np.arcsinh(values / 150))[0, 1] > 1 - 1e-6


def test_read_fcs_names_and_compensates_markers(tmp_path):
    table = read_input(write_fcs(tmp_path / "a.fcs"))
    assert list(table.columns) == ["Time", "FSC-A", "CD4", "CD8"]
    np.testing.assert_allclose(get_markers(table), DYES, atol=0.01)
    assert (table.is_compensated, table.may_have_totals) == (True, False)
    assert (table.implied_options.describe, table.implied_options.transform) == (
        ["Time"],
        {"CD4": "asinh:150", "CD8": "asinh:150"},
    )


@pytest.mark.parametrize(
    "options", [{"use": "CD8,FSC*"}, {"drop": "CD4"}, {"describe": "CD4"}, {"label": "CD4"}]
)
def test_prepare_applies_implied_options_to_remaining_markers(tmp_path, options):
    dataset = load_dataset(write_fcs(tmp_path / "a.fcs"), FileOptions(**options))
    assert sorted(dataset.feature_names) == ["CD8", "FSC-A"]
    assert follows_asinh(dataset, "CD8", DYES[:, 1])


def test_prepare_prefers_user_options_to_implied_options(tmp_path):
    dataset = load_dataset(
        write_fcs(tmp_path / "a.fcs"), FileOptions(keep=["time"], transform={"cd*": "none"})
    )
    assert "Time" in dataset.feature_names
    assert np.corrcoef(dataset.X[:, dataset.feature_names.index("CD8")], DYES[:, 1])[0, 1] > 1 - 1e-6


def test_prepare_excludes_constant_channel(tmp_path):
    dataset = load_dataset(write_fcs(tmp_path / "a.fcs", DYES * [0, 1], spillover="0"), FileOptions())
    assert sorted(dataset.feature_names) == ["CD8", "FSC-A"]


@pytest.mark.parametrize("spillover", ["2,FITC-A,PE-A", SPILLOVER.replace("PE-A", "APC-A")])
def test_read_fcs_skips_unusable_spillover_matrix(tmp_path, spillover):
    table = read_input(write_fcs(tmp_path / "a.fcs", spillover=spillover))
    np.testing.assert_allclose(get_markers(table), MEASURED, atol=0.01)
    assert table.is_compensated is False and "not applied" in table.notes[0]


def test_read_fcs_keeps_transformed_values(tmp_path):
    table = read_input(write_fcs(tmp_path / "a.fcs", np.arcsinh(DYES / 150)))
    np.testing.assert_allclose(get_markers(table), np.arcsinh(DYES / 150), atol=1e-5)
    assert table.implied_options.transform == {"CD4": "none", "CD8": "none"}


def test_read_fcs_rejects_compensated_events_unless_compensation_is_disabled(tmp_path):
    path = write_fcs(tmp_path / "a.fcs", DYES)
    with pytest.raises(InputError, match=r"compensated already.*--no-compensation"):
        read_input(path)
    table = read_input(path, no_compensation=True)
    np.testing.assert_allclose(get_markers(table), DYES, atol=0.01)
    assert table.is_compensated is False


@pytest.mark.parametrize("seed", range(5))
def test_read_fcs_compensates_unstained_control(tmp_path, seed):
    noise = np.random.default_rng(seed).normal(0, 80, (400, 2))
    assert read_input(write_fcs(tmp_path / "a.fcs", noise)).is_compensated


@pytest.mark.parametrize("is_compensated", [True, False])
@pytest.mark.parametrize(
    "events", [DYES, MEASURED, np.array([[3.0, 7.0]])], ids=["compensated", "raw", "dim"]
)
def test_read_fcs_follows_fitted_compensation_regardless_of_values(tmp_path, events, is_compensated):
    table = read_input(write_fcs(tmp_path / "a.fcs", events), FileLayout(is_compensated=is_compensated))
    spillover = [[1, 0.3], [0.05, 1]] if is_compensated else np.eye(2)
    np.testing.assert_allclose(get_markers(table) @ spillover, events, atol=0.01)


@pytest.mark.parametrize("is_transformed", [True, False])
def test_read_fcs_rejects_other_scale_than_fitted(tmp_path, is_transformed):
    path = write_fcs(tmp_path / "a.fcs", np.arcsinh(MEASURED / 150) if is_transformed else MEASURED)
    assert read_input(path).is_transformed == is_transformed
    with pytest.raises(InputError, match="already transformed"):
        read_input(path, FileLayout(is_compensated=False, is_transformed=not is_transformed))


@pytest.mark.parametrize(
    ("described", "markers"),
    [
        (
            dict.fromkeys(
                ["TIME_LSW", "Time MSW", "FL1-WIDTH", "SSC-W", "Pulse Width", "Sort Classifier", "HDR-T"], ""
            ),
            {"FL1-AREA": "TIM-3", "Timer-A": "", "SORT1-A": ""},
        ),
        (
            dict.fromkeys(
                ["Event_length", "Center", "Residual", "Ir191Di", "Pt195Di", "Ce140Di", "BCKG190Di"], ""
            ),
            {"Nd142Di": "", "In115Di": ""},
        ),
        (
            {
                "Ir191Di": "191Ir_DNA1",
                "Pt195Di": "Live_Dead",
                "Pd102Di": "BC1",
                "Nd143Di": "143Nd",
                "Xe131Di": "",
            },
            {"Pt194Di": "194Pt_CD45", "Nd142Di": "DNAM-1"},
        ),
    ],
    ids=["flow", "mass without targets", "mass with targets"],
)
def test_read_fcs_describes_instrument_channels(tmp_path, described, markers):
    stains = described | markers
    events = np.full((3, len(stains)), 500)
    table = read_input(write_fcs(tmp_path / "a.fcs", events, list(stains), list(stains.values())))
    assert table.implied_options.describe == ["Time", *(stain or name for name, stain in described.items())]


def test_read_fcs_uses_cofactor_5_for_ion_counts_and_disambiguates_stains(tmp_path):
    table = read_input(write_fcs(tmp_path / "a.fcs", DYES, ("Nd142Di", "Nd145Di"), ("CD4", "CD4")))
    assert table.implied_options.transform == {"CD4 (Nd142Di)": "asinh:5", "CD4 (Nd145Di)": "asinh:5"}


@pytest.mark.parametrize(("byte_order", "keyword"), [("little", "1,2,3,4"), ("big", "4,3,2,1")])
def test_read_events_decodes_mixed_integer_widths_and_masks_range(tmp_path, byte_order, keyword):
    rows = [(0xABCDEF, 200, 1024 + 7, 2**32 - 1), (1, 2, 3, 4)]
    data = b"".join(
        value.to_bytes(byte_count, byte_order)
        for row in rows
        for value, byte_count in zip(row, (3, 1, 2, 4), strict=True)
    )
    table = read_content(tmp_path / "a.fcs", build_fcs(data, [24, 8, 16, 32], BYTEORD=keyword, P3R=1000))
    assert get_columns(table) == {"C1": [0xABCDEF, 1], "C2": [200, 2], "C3": [7, 3], "C4": [2**32 - 1, 4]}


def test_read_events_supports_fcs_3_2_channel_types_without_mode(tmp_path):
    keywords = {"DATATYPE": "F", "P2DATATYPE": "I", "P3DATATYPE": "D", "MODE": None, "P2TYPE": "Index"}
    content = build_fcs(struct.pack("<fId", 1.5, 406, 0.1), [32, 32, 64], "3.2", **keywords)
    table = read_content(tmp_path / "a.fcs", content)
    assert (get_columns(table), table.implied_options.describe) == (
        {"C1": [1.5], "C2": [406], "C3": [0.1]},
        ["C2"],
    )


@pytest.mark.parametrize(
    ("header_shift", "text_shift"),
    [((0, 1), (0, 1)), ((0, -1), (0, -1)), ((0, 1), (0, 0)), ((1, 0), (0, 0)), ((0, 0), (-1, 0))],
)
def test_read_events_tolerates_off_by_one_offsets(tmp_path, header_shift, text_shift):
    content = build_fcs(struct.pack("<HIHI", 1, 2, 3, 4), [16, 32], "3.0", header_shift, text_shift)
    assert get_columns(read_content(tmp_path / "a.fcs", content)) == {"C1": [1, 3], "C2": [2, 4]}


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"P1R": 2**33}, "range 8,589,934,592"),
        ({"TOT": 10**8}, "corrupt.*100,000,000 events"),
        ({"TOT": 10**12}, "limits"),
        ({"TOT": 1}, "corrupt"),
        ({"TOT": -2}, "corrupt"),
        ({"TOT": 0}, "no rows"),
        ({"PAR": 10**12}, r"\$PAR"),
        ({"P1B": 10}, r"\$P1B '10'"),
        ({"DATATYPE": "A"}, r"\$DATATYPE 'A'"),
        ({"BYTEORD": "3,4,1,2"}, r"\$BYTEORD"),
        ({"MODE": "U"}, "histograms"),
        ({"version": "4.0"}, "is FCS 4.0"),
        ({"header_shift": (-1, -1)}, "different DATA offsets"),
        ({"SPILLOVER": "2,C1,C2,1,1,1,1"}, "Singular"),
    ],
)
def test_read_fcs_rejects_invalid_keywords_in_one_line(tmp_path, overrides, message):
    with pytest.raises(InputError, match=message) as error:
        read_content(tmp_path / "a.fcs", build_fcs(bytes(16), [32, 32], **overrides))
    assert "\n" not in str(error.value)


@pytest.mark.parametrize("length", [5, 100, -1000, -1])
def test_read_fcs_rejects_truncated_file(tmp_path, length):
    with pytest.raises(InputError, match=r"short\.fcs is corrupt"):
        read_content(tmp_path / "short.fcs", write_fcs(tmp_path / "a.fcs").read_bytes()[:length])


@pytest.mark.parametrize("name", ["a.LMD", "Data.001", "a.dat", "a"])
def test_open_input_detects_fcs_by_signature(tmp_path, name):
    np.testing.assert_allclose(get_markers(read_input(write_fcs(tmp_path / name))), DYES, atol=0.01)


def test_read_fcs_files_concatenates_samples_with_equal_channels(tmp_path):
    for name in ("before.fcs", "after.LMD", "Data.001", "Data.002"):
        write_fcs(tmp_path / name)
    (tmp_path / "notes.txt").write_text("Four samples")
    table = read_input(tmp_path)
    np.testing.assert_allclose(get_markers(table), np.tile(DYES, (4, 1)), atol=0.01)
    assert (
        get_columns(table)["sample"] == np.repeat(["Data.001", "Data.002", "after", "before"], 400).tolist()
    )
    assert (table.implied_options.describe, table.is_compensated) == (["Time", "sample"], True)
    write_fcs(tmp_path / "other.fcs", stains=("CD4", "CD19"))
    with pytest.raises(InputError, match="differ in their channels, such as 'CD19'"):
        read_input(tmp_path)
