"""The tutorial is run as written, and every output and number that it quotes is compared with the actual one."""

import re
import shlex
from pathlib import Path

import pandas as pd

TEXT = (Path(__file__).parents[1] / "docs/tutorial.md").read_text(encoding="utf-8")


def assert_quoted_from(quote, output):
    """Assert that the lines of `quote` occur in `output` in order. Whitespace may differ, and `...` is a wildcard."""
    lines = (" ".join(line.split()) for line in output.splitlines())
    for line in quote.splitlines():
        pattern = ".*".join(
            re.escape(text_fragment.strip()) for text_fragment in " ".join(line.split()).split("...")
        )
        assert any(re.fullmatch(pattern, actual) for actual in lines), f"{line}\nis not in\n{output}"


def assert_table_quoted_from(path):
    header, _, *rows = re.search(r"(?m)^\| cluster .*\n(?:\|.*\n)+", TEXT)[0].splitlines()
    actual = pd.read_csv(path)
    assert len(rows) == len(actual)
    for row, (_, values) in zip(rows, actual.iterrows(), strict=True):
        for column, cell in zip(header.replace("|", " ").split(), row.replace("|", " ").split(), strict=True):
            value = values[column]
            assert cell == (value if isinstance(value, str) else f"{value:.{len(cell.partition('.')[2])}f}")


def test_tutorial_commands_produce_the_quoted_output(asom):
    commands, output = [], ""
    for language, block in re.findall(r"```(python|sh|text)\n(.*?)```", TEXT, re.DOTALL):
        if language == "python":
            exec(block, {})
        elif language == "text":
            assert_quoted_from(block, output)
        else:
            for line in block.splitlines():
                _, *arguments = shlex.split(line)
                result = asom(*arguments)
                assert result.exit_code == 0, result.stderr
                commands.append(arguments[0])
                output = result.stdout
    assert set(commands) == {"fit", "refine", "predict", "init", "run"}
    assert_table_quoted_from("clusters/clusters.csv")
    table = pd.read_csv("clusters/table.csv")
    assert f"{len(table)} wines by {table.columns.get_loc('cultivar') - 1} laboratory" in TEXT
    medians = table.groupby("name")[["alcohol", "proline", "color_intensity"]].median()
    assert [medians["alcohol"].idxmin(), *medians[["proline", "color_intensity"]].idxmax()] == [
        "Light",
        "Rich",
        "Dark",
    ]
