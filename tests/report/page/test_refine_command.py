"""The report's `asom refine` command, parsed by a real shell, reproduces the report's preview."""

import json
import shutil
import subprocess

import pytest

from asom_cli.report.page.fit import write_fit_report
from tests.report.page.customers import fit_customers, read_labelled_customers

NAMES = ['it\'s "$HOME" `id` $(touch x); a\\b! *', "-=Sparer=, <b>é</b> #1"]


@pytest.fixture(scope="module")
def fitted_directory(tmp_path_factory):
    output_directory = tmp_path_factory.mktemp("auto") / "clusters"
    fit_customers(output_directory.parent).refine(clusters=4).save(output_directory)
    return output_directory


@pytest.fixture
def output_directory(fitted_directory, tmp_path):
    return shutil.copytree(fitted_directory, tmp_path / "Ann's $results #1 100% é")


def read_displayed_clusters(tab):
    return {
        "titles": tab.get_texts(".cluster h3"),
        "names": tab.map_elements(".name", "element.value"),
        "means": tab.get_table(".heat-map tbody"),
        "medians": tab.get_table("#distributions tbody"),
    }


def parse_command(tab):
    """Return the arguments that a POSIX shell passes to `asom` for the report's command."""
    script = f'asom() {{ printf "%s\\0" "$@"; }}; {tab.get_text("#command")}'
    return (
        subprocess.run(["sh", "-c", script], capture_output=True, check=True).stdout.decode().split("\0")[:-1]
    )


def apply_command(tab, asom, output_directory):
    """Run the report's command, and assert that the rewritten report equals the preview."""
    preview, arguments = read_displayed_clusters(tab), parse_command(tab)
    assert arguments[:2] == ["refine", str(output_directory)]
    assert asom(*arguments, "--jobs", 1).exit_code == 0
    tab.open_url((output_directory / "report.html").as_uri())
    assert read_displayed_clusters(tab) == preview and tab.get_bounding_box("#edit-bar")["height"] == 0
    assert (
        read_labelled_customers(output_directory).groupby("cluster")["name"].first().str.lstrip("'").tolist()
        == preview["names"]
    )
    return preview


def select_finest_partition(tab):
    last_index = len(tab.get_texts("#partitions label")) - 1
    tab.click("#partitions input", last_index)
    assert len(tab.get_texts(".cluster")) == int(tab.get_texts("#partitions b")[last_index].split()[0]) > 4


def merge_clusters(tab, *clusters):
    for cluster in clusters:
        tab.click(".cluster .merge-checkbox", cluster)
    tab.click("#merge")


def test_command_saves_partition_merges_and_names(tab, asom, output_directory):
    tab.open_report(output_directory)
    select_finest_partition(tab)
    merge_clusters(tab, 0, 2)
    merge_clusters(tab, 2, 3)
    tab.fill_input(".name", NAMES[0], 2)
    tab.fill_input(".name", NAMES[1], 1)
    assert "--merge 0,2 --merge 3,4 --name" in tab.get_text("#command")
    assert apply_command(tab, asom, output_directory)["names"][:3] == ["", NAMES[1], NAMES[0]]


def test_command_joins_clears_and_drops_saved_names(tab, asom, output_directory):
    assert asom("refine", output_directory, "--name", "0=A", "--name", "1=B", "--name", "3=D").exit_code == 0
    tab.open_report(output_directory)
    merge_clusters(tab, 1, 3)
    tab.fill_input(".name", "", 0)
    assert apply_command(tab, asom, output_directory)["names"] == ["", "B + D", ""]
    select_finest_partition(tab)
    assert not any(apply_command(tab, asom, output_directory)["names"])


def test_duplicate_name_disables_command_and_reset_discards_edits(tab, output_directory):
    saved_clusters = read_displayed_clusters(tab.open_report(output_directory))
    select_finest_partition(tab)
    tab.fill_input(".name", "Twin", 0)
    tab.click("#copy")
    assert tab.evaluate("getSelection().toString()") == tab.get_text("#command")
    tab.fill_input(".name", "Twin", 1)
    assert (
        tab.get_text("#command").startswith("Cluster names must be unique")
        and tab.map_elements("#copy", "element.disabled")[0]
    )
    tab.click("#reset")
    assert read_displayed_clusters(tab) == saved_clusters
    assert tab.get_texts("#partitions label:has(:checked) b") == ["4 clusters"]


def test_command_from_stale_tab_is_rejected(tab, asom, output_directory):
    tab.open_report(output_directory)
    merge_clusters(tab, 0, 1)
    arguments = parse_command(tab)
    assert asom(*arguments, "--jobs", 1).exit_code == 0
    labels = (output_directory / "labels.csv").read_bytes()
    repeated_call = asom(*arguments, "--jobs", 1)
    assert repeated_call.exit_code == 2 and "revision" in repeated_call.stderr
    assert (output_directory / "labels.csv").read_bytes() == labels


def test_command_refers_to_clusters_by_number_when_names_are_numeric(tab, asom, output_directory):
    assert asom("refine", output_directory, "--name", "0=1", "--name", "1=2", "--name", "2=3").exit_code == 0
    tab.open_report(output_directory)
    merge_clusters(tab, 1, 2)
    tab.fill_input(".name", "Last", 2)
    assert tab.get_text("#command").endswith("--merge '#1,#2' --name '#1=2 + 3' --name '#3=Last'")
    assert apply_command(tab, asom, output_directory)["names"] == ["1", "2 + 3", "Last"]


def test_command_omits_revision_when_manifest_has_none(tab, output_directory):
    manifest = json.loads((output_directory / "manifest.json").read_text())
    del manifest["revision"]
    (output_directory / "manifest.json").write_text(json.dumps(manifest))
    write_fit_report(output_directory)
    merge_clusters(tab.open_report(output_directory), 0, 1)
    assert parse_command(tab) == ["refine", str(output_directory), "--merge", "0,1"]
