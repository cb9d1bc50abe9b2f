"""The report of `asom fit` in real browsers, compared with pandas on the input file."""

import html
import json
import re

import numpy as np
import pandas as pd
import pytest

from asom_cli.report.map_view import MapView
from asom_cli.report.page.fit import write_fit_report
from tests.report.page.customers import MARKUP, OUTLIER_ROW, fit_customers, read_labelled_customers

N_CLUSTERS = 7


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory):
    output_directory = tmp_path_factory.mktemp("fit") / "clusters"
    fit_customers(output_directory.parent, method="kmeans", clusters=N_CLUSTERS, map="5x5").save(
        output_directory
    )
    return output_directory


@pytest.fixture
def table(output_directory):
    return read_labelled_customers(output_directory)


@pytest.fixture
def positions(output_directory):
    return MapView.from_directory(output_directory).lattice.positions


def assert_formatted_values(texts, values, pattern=r"-?[\d,]+(\.\d+)?"):
    """Assert that each of `texts` matches `pattern` and equals its value rounded to the displayed digits."""
    for text, value in zip(texts, values, strict=True):
        if pd.isna(value):
            assert text == "–"
            continue
        assert re.fullmatch(pattern, text)
        digits = text.replace(",", "").removesuffix("%")
        assert abs(float(digits) - value) <= 0.501 * 10 ** -len(digits.partition(".")[2])


def assert_heat_map(tab, table):
    cells_by_name = {name: cells for name, *cells in tab.get_table(".heat-map tbody")}
    groups = [table, *(rows for _, rows in table.groupby("cluster"))]
    assert cells_by_name["Number of rows"] == [str(len(rows)) for rows in groups]
    assert_formatted_values(
        cells_by_name["spend"], [rows["spend"].mean() for rows in groups], r"\d,\d{3}(\.\d)?"
    )
    assert_formatted_values(cells_by_name[MARKUP], [rows[MARKUP].mean() for rows in groups])
    assert_formatted_values(cells_by_name["born"], [rows["born"].mean() for rows in groups], r"\d{4}(\.\d)?")
    assert_formatted_values(
        cells_by_name["discount"], [rows["discount"].mean() for rows in groups], r"[\d.]+%"
    )
    percentages = [100 * (rows["plan"].dropna() == "<b>max</b>").mean() for rows in groups]
    assert_formatted_values(cells_by_name["plan = <b>max</b>"], percentages, r"[\d.]+%")
    for text, rows in zip(cells_by_name["joined"], groups, strict=True):
        assert abs(pd.to_datetime(text, format="%Y-%m-%d") - rows["joined"].mean()) <= pd.Timedelta(hours=12)


def assert_distribution(tab, table):
    tab.fill_input("#distributions .feature-search", "spend")
    _, _, medians, stds, missing_percentages = zip(*tab.get_table("#distributions tbody"), strict=True)
    spend = table.groupby("cluster")["spend"]
    assert_formatted_values(medians, spend.median())
    assert_formatted_values(stds, spend.std())
    assert_formatted_values(missing_percentages, 100 * (1 - spend.count() / spend.size()), r"[\d.]+%")
    bars = tab.map_elements(
        "#distributions tbody svg:not(.swatch)",
        "[...element.querySelectorAll('title')].map((bar) => parseInt(bar.textContent))",
    )
    assert [sum(counts) for counts in bars] == spend.count().tolist()


def test_header_shows_summary_diagnostics_and_score_descriptions(tab, output_directory, tmp_path):
    manifest = json.loads((output_directory / "manifest.json").read_text())
    manifest |= {
        "structure": "weak",
        "stability": 0.714,
        "trust": ["The groups are <weak>.", "Mind cluster 2."],
    }
    (tmp_path / "manifest.json").write_text(
        json.dumps(manifest | {"cluster_stability": [0.456] * N_CLUSTERS})
    )
    (tmp_path / "map.json").write_bytes((output_directory / "map.json").read_bytes())
    write_fit_report(tmp_path)
    tab.open_report(tmp_path)
    assert tab.get_text(".summary").startswith("7 clusters in 400 rows")
    assert (
        tab.get_texts(".diagnostics p") == manifest["trust"]
        and tab.get_bounding_box(".diagnostics")["bottom"] < 400
    )
    assert tab.get_text(".scores p").startswith("0.71 stability")
    assert (
        len(tab.get_texts(".scores p")) == len(tab.get_texts(".scores .note")) == 1 + len(manifest["scores"])
    )
    assert "stability 0.46" in tab.get_text(".cluster")


def test_statistics_match_pandas_in_input_units(tab, output_directory, table):
    tab.open_report(output_directory)
    assert_heat_map(tab, table)
    assert_distribution(tab, table)
    for cluster in MapView.from_directory(output_directory).summarise_clusters():
        marker_names = tab.get_texts(f".cluster:nth-child({cluster.cluster + 1}) .markers .link")
        assert (
            marker_names == [description[2:].partition(":")[0] for description in cluster.marker_features][:6]
        )


def test_merged_cluster_statistics_match_pandas(tab, output_directory, table):
    tab.open_report(output_directory)
    tab.click(".heat-map input", 1)
    tab.click(".cluster .merge-checkbox", 4)
    tab.click("#merge")
    table["cluster"] = np.array([0, 1, 2, 3, 1, 4, 5])[table["cluster"]]
    assert_heat_map(tab, table)
    assert_distribution(tab, table)
    assert "merged from 1 + 4" in tab.get_texts(".cluster")[1]
    tab.click(".cluster .note .link")
    assert len(tab.get_texts(".cluster")) == N_CLUSTERS and tab.get_bounding_box("#edit-bar")["height"] == 0


def test_row_search_shows_values_and_best_matching_unit(tab, output_directory, table, positions):
    row = table[table["spend"].notna() & table["plan"].isna()].iloc[-1]
    tab.open_report(output_directory)
    tab.fill_input("#row-search", "c001")
    assert tab.get_texts("#panel .members .link") == [f"C001{digit}" for digit in range(10)]
    tab.fill_input("#row-search", row["customer"])
    tab.press_key("Enter")
    assert tab.get_texts("#panel p .link") == [f"Cluster {row['cluster']}", f"Neuron {row['neuron']}"]
    assert np.flatnonzero(tab.query_shapes_at(positions, ".map .cursor")).tolist() == [row["neuron"]]
    assert {name: cell for name, cell, _ in tab.get_table(".row-values tbody")} == {
        "spend": f"{row['spend']:,g}",
        MARKUP: f"{row[MARKUP]:g}",
        "joined": f"{row['joined']:%Y-%m-%d}",
        "born": str(row["born"]),
        "discount": f"{row['discount']:g}%",
        "plan": "missing",
        "segment": row["segment"],
    }
    tab.fill_input("#row-search", "<img")
    tab.click("#panel .members .link")
    assert tab.get_text("#panel h3") == MARKUP and tab.get_texts("img") == []


def show_all_members(tab):
    while tab.get_texts(more_button := "#panel .members + .link:not([hidden])"):
        tab.click(more_button)


def test_panel_groups_members_by_cluster(tab, output_directory, table, positions):
    neuron = table.groupby("neuron")["cluster"].nunique().idxmax()
    expected = table[table["neuron"] == neuron].groupby("cluster")["customer"].agg(set)
    tab.open_report(output_directory)
    tab.click_at(*tab.get_screen_position(positions[neuron]))
    show_all_members(tab)
    groups = tab.map_elements(
        "#panel .group",
        "[...element.querySelectorAll('h4, .members .link')].map((child) => child.textContent)",
    )
    assert len(groups) > 1
    assert {heading: set(ids) for heading, *ids in groups} == {
        f"Cluster {cluster}: {len(ids)} row{'s' if len(ids) > 1 else ''}": ids
        for cluster, ids in expected.items()
    }
    tab.click(".cluster footer .link", 0)
    show_all_members(tab)
    assert sorted(tab.get_texts("#panel .members .link")) == sorted(table.query("cluster == 0")["customer"])


def test_hover_previews_neuron_and_click_selects_it(tab, output_directory, positions):
    tab.open_report(output_directory)
    tab.move_pointer(*tab.get_screen_position(positions[6]))
    assert tab.get_text("#panel h3") == "Neuron 6"
    tab.click_at(*tab.get_screen_position(positions[12]))
    tab.move_pointer(*tab.get_screen_position(positions[18]))
    assert (tab.get_text("#panel h3"), tab.get_text("#readout")[:9]) == ("Neuron 12", "Neuron 18")
    tab.click_at(*tab.get_screen_position(positions[12]))
    tab.move_pointer(*tab.get_screen_position(positions[18]))
    assert tab.get_text("#panel h3") == "Neuron 18"


def test_map_supports_keyboard_navigation(tab, output_directory):
    tab.open_report(output_directory)
    tab.evaluate("document.querySelector('#row-search').focus()")
    tab.press_key("Tab")
    for key, neuron in [("ArrowLeft", 0), ("ArrowLeft", 0), ("ArrowRight", 1), ("ArrowDown", 6)]:
        tab.press_key(key)
        assert tab.get_text("#panel h3") == f"Neuron {neuron}"
    tab.press_key("Escape")
    assert tab.get_texts("#panel h3") == []
    tab.press_key("Tab")
    assert not tab.evaluate("document.activeElement.matches('.map')")


def test_component_plane_shows_neuron_means_despite_outlier(tab, output_directory, table, positions):
    means = table.groupby("neuron")[MARKUP].mean()
    tab.open_report(output_directory)
    tab.click("#planes .unstyled", tab.get_texts("#planes b").index(MARKUP))
    assert tab.map_elements("#layer", "element.selectedOptions[0].text") == [MARKUP]
    fills = tab.query_shapes_at(positions, ".map .cells path")
    # The green channel of viridis increases monotonically.
    inlier_means = means.drop(table["neuron"][OUTLIER_ROW]).sort_values()
    greens = [int(re.findall(r"\d+", fills[neuron])[1]) for neuron in inlier_means.index]
    assert greens == sorted(greens) and greens[-1] - greens[0] > 120
    assert "≥" in tab.get_text("#legend")
    tab.move_pointer(*tab.get_screen_position(positions[inlier_means.index[0]]))
    assert_formatted_values([tab.get_text("#readout").split()[-1]], [inlier_means.iloc[0]])


def test_state_is_restored_after_back_navigation(tab, output_directory, tmp_path):
    (tmp_path / "other.html").write_text("<!doctype html><body class=ready>")
    tab.open_report(output_directory)
    tab.select_option("#layer", "spend")
    tab.fill_input(".name", "Savers")
    cells_html = tab.map_elements(".map .cells", "element.innerHTML")
    tab.open_url((tmp_path / "other.html").as_uri())
    tab.go_back()
    tab.wait_for_element("#cards")
    assert tab.map_elements("#layer", "element.selectedOptions[0].text") == ["spend"]
    assert tab.map_elements(".map .cells", "element.innerHTML") == cells_html
    assert tab.get_text("#command").endswith("--name 0=Savers")


def test_phone_viewport_shows_panel_and_scroll_hint(tab, output_directory, positions):
    tab.open_report(output_directory, 360, 640)
    tab.click_at(*tab.get_screen_position(positions[2]))
    assert 0 < tab.get_bounding_box("#panel h3")["top"] < tab.get_bounding_box("#panel")["bottom"] <= 640
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360
    hint = "getComputedStyle(element, '::before').content"
    assert "Scroll" in tab.map_elements("#compare .table-container", hint)[0]
    assert tab.open_report(output_directory).map_elements("#compare .table-container", hint) == ["none"]


def test_print_view_keeps_legend_and_heat_map_colours(tab, output_directory):
    if not hasattr(tab, "page"):
        pytest.skip("Print media emulation requires Playwright.")
    colours = "getComputedStyle(element).fill"
    screen_colours = tab.open_report(output_directory).map_elements("#legend rect", colours)
    tab.page.emulate_media(media="print")
    try:
        assert (
            tab.map_elements("#legend rect", colours) == screen_colours
            and len(set(screen_colours)) == N_CLUSTERS
        )
        assert (
            tab.get_bounding_box("#legend rect")["width"] > 0 == tab.get_bounding_box("#row-search")["width"]
        )
        assert tab.get_bounding_box(".heat-map")["width"] < 700
        assert set(tab.map_elements(".heat-map td", "getComputedStyle(element).printColorAdjust")) == {
            "exact"
        }
    finally:
        tab.page.emulate_media(media="screen")


def test_report_works_in_sandboxed_iframe(tab, output_directory, tmp_path):
    if not hasattr(tab, "page"):
        pytest.skip("Access to a sandboxed iframe requires Playwright.")
    page = html.escape((output_directory / "report.html").read_text())
    frame = f'<iframe sandbox="allow-scripts" width=1000 height=700 srcdoc="{page}"></iframe>'
    (tmp_path / "report.html").write_text(f"<!doctype html><meta charset=utf-8><body class=ready>{frame}")
    iframe = tab.open_report(tmp_path).page.frame_locator("iframe")
    iframe.locator(".name").first.fill("Savers")
    iframe.locator("nav a").nth(1).click()
    assert re.fullmatch(r"asom refine DIR .*--name 0=Savers", iframe.locator("#command").inner_text())
