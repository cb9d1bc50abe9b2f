import re

import pandas as pd
import pytest

from asom_cli.errors import InputError
from asom_cli.report.paper.outputs import write_paper_outputs
from tests.report.examples import ACCURACY, PROPOSED, add_repeats, write_study


def make_variant(accuracy, hit_weights="true", space="lattice", date="true"):
    return {"hit_weights": hit_weights, "space": space, "dataset.date": date}, ACCURACY | {PROPOSED: accuracy}


@pytest.fixture(scope="module")
def paper_output(tmp_path_factory):
    """The proposed method is best in the piano study, and in the ECG study under one interpretation."""
    results_directory, output_directory = tmp_path_factory.mktemp("input"), tmp_path_factory.mktemp("output")
    for name, base_accuracy, prototype_accuracy in [
        ("bow", 0.6, 0.7),
        ("power", 0.6, 0.7),
        ("piano", 0.88, 0.7),
        ("ecg", 0.6, 0.86),
    ]:
        sweep = [
            make_variant(base_accuracy),
            make_variant(0.4, hit_weights="false"),
            make_variant(prototype_accuracy, space="prototypes"),
            make_variant(prototype_accuracy - 0.4, hit_weights="false", space="prototypes"),
            make_variant(0.3, date="false"),
        ]
        write_study(results_directory / name, accuracy=sweep[0][1], complete=name == "ecg")
        write_study(results_directory / f"{name}-readings", accuracy=sweep[0][1], sweep=sweep)
        table = pd.read_csv(path := results_directory / f"{name}-readings" / "sweep.csv")
        table.loc[table["variant"] == 4, "clusters"] = 2
        table.to_csv(path, index=False)
    write_study(results_directory / "digits")
    write_paper_outputs(results_directory, output_directory)
    return output_directory


def test_tables_are_numbered_as_in_paper(paper_output):
    for number in range(1, 9):
        assert f"Table {number}." in (paper_output / "paper" / f"table-{number}.md").read_text()
    piano = pd.read_csv(paper_output / "paper" / "table-5.csv", index_col="method")
    assert piano["mean"][PROPOSED] == 0.88
    assert piano["difference"].dropna().to_dict() == {"kmeans": 0.08, "som+kmeans": 0.38, "asom+kmeans": 0.33}
    assert pd.read_csv(paper_output / "paper" / "table-6.csv", index_col="method")["mean"][PROPOSED] == 0.1


def test_readme_findings_are_computed_from_scores(paper_output):
    text = (paper_output / "README.md").read_text()
    assert "Of these 12, our runs find **6 supported, 3 not supported and 3 contradicted**" in text
    assert "Not on the publisher's full data: Text, Power and Piano." in text
    assert (
        "accuracy:** Supported under some interpretations of Piano (1 of 5) and ECG (1 of 5). Contradicted"
        in text
    )
    assert (
        "**Weighting neurons by their hit counts** increases accuracy in Text, Power, Piano and ECG." in text
    )
    assert (
        "not the prototypes** increases accuracy in Piano; decreases accuracy in Text, Power and ECG." in text
    )
    assert "The proposed method left clusters empty in 4 of these runs, 4 of them with date=false." in text
    assert "SYNTHETIC" in text.split("\n\n")[1]
    assert re.search(r"\| Digits.* \| auto 0.900 \| kmeans 0.800 \| \+0.100", text)


def test_best_interpretation_is_marked_as_post_hoc(paper_output):
    assert (
        "| space=prototypes (best, selected post hoc) | 0.860 |"
        in (paper_output / "paper/readings-ecg.md").read_text()
    )


def test_ablation_table_has_single_and_main_effects(paper_output):
    table = pd.read_csv(paper_output / "paper" / "ingredients-bow.csv", index_col="change")
    hit_effect, date_effect = (
        table.loc["hit_weights: false"],
        table.loc["dataset.date: false"],
    )
    assert hit_effect[["difference", "overall", "pairs"]].tolist() == [-0.2, -0.3, 2]
    assert date_effect["difference"] == -0.3 and pd.isna(date_effect["p"])


def test_readme_links_to_paper_files_resolve(paper_output):
    links = re.findall(r"\]\((paper/[^)]+)\)", (paper_output / "README.md").read_text())
    assert {"paper/figure-1.png", "paper/figure-2.png", "paper/readings.png"} <= set(links)
    assert [link for link in links if not (paper_output / link).exists()] == []


def test_readme_reports_frozen_interpretation_overlap_and_reduced_repeats(tmp_path, monkeypatch):
    monkeypatch.setattr("asom_cli.report.paper.outputs.save_figure", lambda *_, **__: None)
    for name in ("bow", "power", "piano", "ecg"):
        accuracy = ACCURACY | {"frozen-reading": 0.95 if name == "ecg" else 0.8}
        add_repeats(write_study(tmp_path / name, accuracy=accuracy), 3, "frozen-reading")
        sweep = write_study(
            tmp_path / f"{name}-readings", sweep=[make_variant(0.6), make_variant(0.4, space="prototypes")]
        )
        add_repeats(sweep, 2 if name == "bow" else 3)
    (tmp_path / "power-readings/manifest.json").unlink()
    write_paper_outputs(tmp_path, tmp_path)
    text = (tmp_path / "README.md").read_text()
    assert "**Text** (3 repeats of 5 folds): kmeans is more accurate than asom+akmeans." in text
    assert "| Piano | 0.600 | 0.800 | **not supported**" in text
    assert "| ECG | 0.600 | 0.950 | **supported**<br>+0.150" in text
    assert "**Power is missing from this section" in text and "6 runs in all" in text
    assert "fewer repeats than the studies (Text has 2 of 3)" in text
    assert "| [Text](bow/overlap.md) | 0.400 | 0.429 | 0 of 15 | none |" in text


def test_write_paper_names_missing_study(tmp_path):
    with pytest.raises(InputError, match="`asom run bow`"):
        write_paper_outputs(tmp_path, tmp_path / "output")
