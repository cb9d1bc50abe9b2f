"""Reports of very long, very wide and degenerate tables, and of many clusters. All data is synthetic."""

import json
import re

import numpy as np
import pytest
from scipy import sparse, stats

from asom_cli import SOM
from asom_cli.preprocessing.dataset import Dataset, create_features
from asom_cli.profiles.profiles import describe_map
from asom_cli.readers.schema.column import Column
from asom_cli.report.map_view import MapView
from asom_cli.report.page.fit import write_fit_report


def write_report(output_directory, data, shape, neuron_clusters, *, lattice="hex", **options):
    """Write a report whose rows are assigned to the neurons round-robin, which avoids training."""
    som = SOM(shape, lattice=lattice, epochs=1, random_state=0).fit(np.eye(3))
    bmus = np.arange(len(data.ids)) % len(neuron_clusters)
    maps = {"symmetric": (som, bmus)}
    profile = describe_map(data, maps, neuron_clusters[bmus], neuron_clusters, method="m", **options)
    manifest = {"format": 2, "name": "n", "objects": len(bmus), "features": 1, "clusters": 1, "notes": []}
    (output_directory / "manifest.json").write_text(
        json.dumps(manifest | {"scores": {}, "choices": {}, "columns": []})
    )
    (output_directory / "map.json").write_text(json.dumps(profile))
    write_fit_report(output_directory)
    return output_directory


@pytest.fixture(scope="module")
def million_row_report(tmp_path_factory):
    rng = np.random.default_rng(0)
    X, outlier_mask = rng.random((1_000_000, 6)), np.arange(1_000_000) == 987_653
    data = Dataset("", X, create_features("abcdef"), rng.integers(10**17, 10**18, len(X)))
    options = {"confidence": rng.random(len(X)), "outlier_mask": outlier_mask}
    return write_report(
        tmp_path_factory.mktemp("long"), data, (30, 30), np.arange(900) // 100, **options
    ), data


def test_million_row_report_is_small_and_states_its_subsampling(tab, million_row_report):
    output_directory, data = million_row_report
    assert (output_directory / "report.html").stat().st_size < 10_000_000
    tab.open_report(output_directory)
    assert "all 1,000,000 rows" in tab.get_text("#sampled") and "labels.csv" in tab.get_text("#sampled")
    assert tab.get_table(".heat-map tbody")[0][1:3] == ["1,000,000", "111,200"]
    tab.click(".cluster footer .link")
    assert "of these 111,200. labels.csv has every row." in tab.get_text("#panel")
    assert len(tab.get_texts("*")) < 10_000
    tab.fill_input("#row-search", str(data.ids[987_653]))
    tab.press_key("Enter")
    assert "far from every cluster" in tab.get_text("#panel")
    tab.fill_input("#row-search", "x")
    assert tab.get_text("#panel h3") == "0 rows found" and "labels.csv" in tab.get_text("#panel")
    for cluster in (0, 1):
        tab.click(".cluster .merge-checkbox", cluster)
    tab.click("#merge")
    assert [row[2] == "–" for row in tab.get_table("#distributions tbody")[:2]] == [True, False]
    assert "Missing medians" in tab.get_text("#distribution-limits")


def test_search_finds_any_of_thousands_of_words(tab, tmp_path):
    X = sparse.random_array((240, 5000), density=0.05, format="csr", rng=0)
    data = Dataset(
        "", X, create_features([f"word{number}" for number in range(5000)], "word"), np.arange(240)
    )
    tab.open_report(write_report(tmp_path, data, (4, 6), np.arange(24) // 12))
    tab.fill_input("#layer-search", "word4999")
    assert tab.map_elements("#layer", "element.selectedOptions[0].text") == ["word4999"]
    tab.fill_input("#compare .feature-search", "word77,word4998")
    overall_by_name = {name: overall for name, overall, *_ in tab.get_table(".heat-map tbody")}
    assert overall_by_name["word4998"] == f"{X[:, [4998]].nnz / 240:.1%}" and "word77" in overall_by_name
    tab.click("#planes .pagination button")
    assert len(tab.get_texts(".plane")) == 24


def test_series_has_curve_per_cluster_and_for_selected_row(tab, tmp_path):
    rng = np.random.default_rng(0)
    X = np.sin(np.arange(30) / 5 + np.arange(40)[:, None] % 4 // 2 * 2) + rng.normal(0, 0.1, (40, 30))
    data = Dataset("", X, create_features([f"t{step}" for step in range(30)]), np.arange(40))
    tab.open_report(write_report(tmp_path, data, (2, 2), np.arange(4) // 2))
    tab.fill_input("#row-search", "39")
    tab.press_key("Enter")
    y_coordinates = tab.map_elements(
        "#all-curves polyline", "element.getAttribute('points').split(' ').map((xy) => -xy.split(',')[1])"
    )
    in_first = np.arange(40) % 4 < 2
    expected = np.ravel([X[in_first].mean(axis=0), X[~in_first].mean(axis=0), X[39]])
    assert np.corrcoef(np.ravel(y_coordinates), expected)[0, 1] > 0.9999
    assert len(tab.get_texts("#cluster-curves polygon")) == 2


def test_adjacent_clusters_differ_in_colour_before_and_after_merge(tab, tmp_path):
    clusters, merged = np.arange(36), [0, 7, 10, 20, 22]
    data = Dataset("", np.random.default_rng(0).random((72, 2)), create_features("ab"), np.arange(72))
    tab.open_report(write_report(tmp_path, data, (6, 6), clusters, lattice="rect"))
    lattice = MapView.from_directory(tmp_path).lattice

    def assert_adjacent_colours_match_only_within_cluster():
        fills = np.array(tab.query_shapes_at(lattice.positions, ".map .cells path"))
        assert np.array_equal(np.equal(*fills[lattice.edges].T), np.equal(*clusters[lattice.edges].T))

    assert_adjacent_colours_match_only_within_cluster()
    for cluster in merged:
        tab.click(".cluster .merge-checkbox", cluster)
    tab.click("#merge")
    clusters[merged] = 0
    assert_adjacent_colours_match_only_within_cluster()


def make_degenerate_dataset():
    rng = np.random.default_rng(0)
    columns = [
        Column("huge", "number", rng.normal(size=12) * 1e99),
        Column("tiny", "number", rng.normal(size=12) * 1e-30),
        Column("constant", "number", np.full(12, 0.1)),
        Column("one cell", "number", np.r_[5, np.full(11, np.nan)]),
        Column("no cell", "date", np.full(12, np.nan)),
        Column("seen", "date", 19_000 + rng.random(12)),
        Column("start", "time", 24 * rng.random(12)),
        Column("flag", "number", np.arange(12.0) % 2),
        Column("zlib", "text", np.arange(12) % 3, ["", "__proto__", "constructor"]),
    ]
    return Dataset("", np.zeros((12, 1)), create_features("a"), np.arange(12), columns=columns)


@pytest.mark.parametrize(
    ("shape", "clusters"), [((1, 1), [0]), ((2, 2), [-1] * 4), ((1, 14), [0, -1, 1, 3, *[1] * 9, 4])]
)
def test_degenerate_columns_and_clusterings_render_no_nan_or_undefined(tab, tmp_path, shape, clusters):
    tab.open_report(write_report(tmp_path, make_degenerate_dataset(), shape, np.array(clusters)))
    for query in ("", "cell,constant", "huge,tiny,flag,zlib"):
        tab.fill_input("#distributions .feature-search", query)
        assert not re.search("NaN|undefined|Infinity|null", tab.map_elements("main", "element.innerHTML")[0])
    tab.click(".cluster .members .link")
    for layer in tab.get_texts("#layer option"):
        tab.select_option("#layer", layer)
        assert not re.search(
            "NaN|undefined|Infinity|null", tab.map_elements("#explorer", "element.innerHTML")[0]
        )


def test_time_of_day_statistics_are_circular_before_and_after_merge(tab, tmp_path):
    hours = np.repeat([-0.5, 0.25, 2], 4) + np.tile([22.5, 0.5, 8, 16], 3)
    columns = [Column("start", "time", hours % 24)]
    data = Dataset(
        "", np.zeros((12, 2)), create_features(["start", "start"], "time"), np.arange(12), columns=columns
    )
    tab.open_report(write_report(tmp_path, data, (2, 2), np.arange(4)))
    assert tab.get_table(".heat-map tbody")[1][2:] == ["23:05", "01:05", "08:35", "16:35"]
    assert [row[2] for row in tab.get_table("#distributions tbody")] == ["22:45", "00:45", "08:15", "16:15"]
    assert tab.get_texts(".cluster .markers .link") == ["start"] * 4
    assert tab.get_texts("#planes .colour-bar span") == ["00:00", "00:00"]
    for cluster in (0, 1):
        tab.click(".cluster .merge-checkbox", cluster)
    tab.click("#merge")
    merged_hours = hours[np.arange(12) % 4 < 2]
    assert tab.get_table(".heat-map tbody")[1][2] == f"00:{60 * stats.circmean(merged_hours, high=24):02.0f}"
    assert tab.get_table("#distributions tbody")[0][2:] == [
        "00:15",
        f"{stats.circstd(merged_hours, high=24):.2f} h",
    ]
    tab.click_at(*tab.get_screen_position(MapView.from_directory(tmp_path).lattice.positions[2]))
    assert tab.get_table("#panel .markers tbody")[0][:2] == ["start", "08:35"]
