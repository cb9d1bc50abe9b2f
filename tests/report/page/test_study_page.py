"""A study's report in real browsers."""

from collections import Counter

import numpy as np
import pandas as pd

from asom_cli.profiles.array_encoding import decode_array
from asom_cli.report.map_view import MapView
from tests.report.examples import PROPOSED, SPECIAL_CHARACTER_NAMES


def test_verdict_comes_first_and_markup_is_escaped(tab, report_directory):
    tab.open_report(report_directory, width=360, height=740)
    outcomes = pd.read_csv(report_directory / "verdict.csv")["verdict"]
    assert tab.get_texts(".outcome") == outcomes.tolist()
    assert (
        tab.get_bounding_box("#verdict")["bottom"] < tab.get_bounding_box("#intervals table")["bottom"] < 740
    )
    intervals = pd.read_csv(report_directory / "intervals.csv")
    axis = tab.get_bounding_box(".plot div")
    bars = tab.map_elements(".interval", "element.getBoundingClientRect().toJSON()")
    bounds = (np.array([[bar["left"], bar["right"]] for bar in bars]) - axis["left"]) / axis["width"]
    np.testing.assert_allclose(bounds, intervals[["low", "high"]], atol=0.01)
    assert tab.get_texts("#intervals strong") == [f"{intervals['mean'].max():.3f}"]
    assert tab.get_texts("#intervals .highlighted th") == [f"{PROPOSED} (proposed)"]
    assert tab.get_texts("#glossary dt") == intervals["method"].tolist()
    linked_files = set(tab.map_elements(".files a", "element.getAttribute('href')"))
    exports = [*report_directory.glob("*.tex"), *report_directory.glob("figures/*.pdf")]
    assert {path.relative_to(report_directory).as_posix() for path in exports} <= linked_files
    assert all((report_directory / name).is_file() for name in linked_files)
    assert set(SPECIAL_CHARACTER_NAMES) <= set(tab.get_texts("#scores th")) & set(
        tab.get_texts(".heat-map .link")
    )
    assert tab.map_elements("img", "element.naturalWidth > 0") == [True] * 9
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360
    assert tab.get_texts("#cards input, #command") == []


def test_selected_neuron_highlights_its_samples_on_other_map(tab, report_directory):
    view = MapView.from_directory(report_directory)
    positions, neurons = view.lattice.positions, decode_array(view["rows"]["neurons"])
    tab.open_report(report_directory)
    for map_index, other_index in [(0, 1), (1, 0)]:
        neuron = max(
            range(len(positions)),
            key=lambda neuron: len(set(neurons[other_index][neurons[map_index] == neuron])),
        )
        bmu_counts = Counter(neurons[other_index][neurons[map_index] == neuron].tolist())
        tab.click_at(*tab.get_screen_position(positions[neuron], map_index))
        selector = f"#maps figure:nth-child({other_index + 1})"
        dimmed_fills = tab.query_shapes_at(positions, f"{selector} .dimmed")
        assert {index for index, fill in enumerate(dimmed_fills) if not fill} == set(bmu_counts)
        assert len(bmu_counts) > 1
        assert tab.get_texts(f"{selector} .badges text") == [str(count) for count in bmu_counts.values()]

    tab.fill_input("#row-search", " 41")
    tab.press_key("Enter")
    for map_index in (0, 1):
        cursor_fills = tab.query_shapes_at(positions, f"#maps figure:nth-child({map_index + 1}) .cursor")
        assert np.flatnonzero(cursor_fills).tolist() == [neurons[map_index][41]]


def test_every_layer_recolours_both_maps(tab, report_directory):
    tab.open_report(report_directory)
    layers, colourings = tab.get_texts("#layer option"), set()
    for layer in layers:
        tab.select_option("#layer", layer)
        colourings |= set(tab.map_elements(".map .cells", "element.innerHTML"))
    assert len(colourings) == 2 * len(layers) == 2 * (4 + 2 * len(SPECIAL_CHARACTER_NAMES))
    assert not any(word in "".join(colourings) for word in ("NaN", "undefined"))


def test_confusion_menu_shows_counts_of_each_method(tab, report_directory):
    confusion = pd.read_csv(report_directory / "confusion.csv")
    tab.open_report(report_directory)
    labels = tab.get_texts("#confusion-method option")
    for label, (method, rows) in zip(labels, confusion.groupby("method", sort=False), strict=True):
        tab.select_option("#confusion-method", label)
        expected = rows.pivot_table("count", "class", "predicted", "sum", fill_value=0)[[0, 1, 2, -1]]
        header, *table = tab.get_table("#confusion figure:not([hidden])")
        assert header[1:] == [*SPECIAL_CHARACTER_NAMES, "none"]
        assert [list(map(int, row[1:])) for row in table] == expected.values.tolist()
        assert f" {method} predicts" in tab.get_text("#confusion figure:not([hidden]) figcaption")


def test_class_layer_labels_neurons_with_their_majority_class(tab, report_directory):
    view = MapView.from_directory(report_directory)
    tab.open_report(report_directory)
    tab.select_option(
        "#layer", next(text for text in tab.get_texts("#layer option") if "Most frequent" in text)
    )
    for number, map_summary in enumerate(view["maps"], 1):
        badges = tab.map_elements(
            f"#maps figure:nth-child({number}) .badges > g",
            "[element.textContent, element.transform.baseVal[0].matrix.e, element.transform.baseVal[0].matrix.f]",
        )
        assert len(badges) == len(SPECIAL_CHARACTER_NAMES)
        for text, *position in badges:
            neuron = np.linalg.norm(view.lattice.positions - position, axis=1).argmin()
            class_index = map_summary["classes"][neuron][0][0]
            assert text[:8] == SPECIAL_CHARACTER_NAMES[class_index][:8]


def test_fragment_and_reload_restore_scroll_position(tab, report_directory):
    tab.open_report(report_directory, width=360).navigate("about:blank")
    tab.open_url(f"{(report_directory / 'report.html').as_uri()}#figures")
    top = tab.get_bounding_box("#figures")["top"]
    assert tab.get_bounding_box("nav")["bottom"] <= top <= 100
    tab.evaluate(
        "new Promise((resolve) => (addEventListener('scrollend', () => resolve()), scrollBy(0, 700)))"
    )
    # Firefox can report the reload as complete while the old document is still shown.
    tab.evaluate("document.querySelector('.ready').classList.remove('ready')")
    tab.reload()
    tab.wait_for_element("#figures")
    assert abs(tab.get_bounding_box("#figures")["top"] - (top - 700)) <= 2


def test_panel_does_not_cover_tapped_neuron_on_phone(tab, report_directory):
    view = MapView.from_directory(report_directory)
    neuron = np.flatnonzero(view["maps"][0]["hits"])[-1]
    tab.open_report(report_directory, width=360, height=640)
    x, y = tab.get_screen_position(view.lattice.positions[neuron])
    tab.evaluate(f"scrollBy(0, {y - 560})")
    tab.click_at(x, 560)
    assert tab.get_text("#panel h3") == f"Neuron {neuron}"
    cursor, panel = tab.get_bounding_box(".cursor"), tab.get_bounding_box("#panel")
    assert tab.get_bounding_box("nav")["bottom"] < cursor["top"] and cursor["bottom"] < panel["top"] < 540
