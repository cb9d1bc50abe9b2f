"""The documentation's examples run, its links and source paths resolve, and its API reference matches the code."""

import ast
import inspect
import re
import tomllib
from operator import attrgetter
from pathlib import Path

import pytest

import asom_cli

ROOT = Path(__file__).parents[1]
PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    ROOT / "data/README.md",
    *sorted(ROOT.glob("docs/*.md")),
    *ROOT.glob("results/README.md"),
]


def read_page(path):
    return (ROOT / path).read_text(encoding="utf-8")


def read_python_blocks(path):
    return re.findall(r"```python\n(.*?)```", read_page(path), re.DOTALL)


def read_documented_signatures():
    """Return the parameter list of each name in docs/api.md; "" for a class that users do not instantiate."""
    code = re.sub(r"\n +", " ", "".join(read_python_blocks("docs/api.md")))
    return dict(re.findall(r"(?m)^([\w.]+)(.*)$", code))


def format_signature(function):
    """Return the parameter list of `function` with its defaults, without `self` and annotations."""
    parameters = inspect.signature(function).parameters.values()
    signature = inspect.Signature(
        [
            parameter.replace(annotation=parameter.empty)
            for parameter in parameters
            if parameter.name != "self"
        ]
    )
    return str(signature).replace("'", '"')


def list_anchors(path):
    """Return the URL fragments that GitHub derives from the headings of the Markdown file `path`."""
    headings = re.findall(r"(?m)^#+ (.*)$", read_page(path))
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_python_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for example in read_python_blocks("docs/python.md"):
        exec(example, {})
    assert {path.name for path in tmp_path.iterdir()} == {"clusters", "umatrix.png", "wine.npz"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_resolve_to_files_and_headings(page):
    broken_links = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)", read_page(page)):
        relative_path, _, anchor = link.partition("#")
        target = page.parent / (relative_path or page.name)
        if not target.exists() or (anchor and anchor not in list_anchors(target)):
            broken_links.append(link)
    assert broken_links == []


def test_api_reference_lists_exactly_the_exported_names():
    statements = ast.parse(read_page("asom_cli/__init__.py")).body
    exported_names = {
        alias.asname for node in statements if isinstance(node, ast.ImportFrom) for alias in node.names
    }
    assert {name.partition(".")[0] for name in read_documented_signatures()} == exported_names


def test_api_reference_shows_actual_parameters_and_defaults():
    documented_signatures = read_documented_signatures()
    assert documented_signatures.pop("Result") == documented_signatures.pop("InputError") == ""
    assert documented_signatures == {
        name: format_signature(attrgetter(name)(asom_cli)) for name in documented_signatures
    }


def test_architecture_lists_packages_in_layer_order():
    layers = tomllib.loads(read_page("pyproject.toml"))["tool"]["importlinter"]["contracts"][0]["layers"]
    expected_packages = [layer for layer in layers if (ROOT / "asom_cli" / layer).is_dir()]
    assert re.findall(r"(?m)^\| `(\w+)/` \|", read_page("docs/architecture.md")) == expected_packages


@pytest.mark.parametrize("page", ["docs/architecture.md", "docs/method.md"])
def test_quoted_module_paths_exist(page):
    module_paths = re.findall(r"`([\w/]+\.py)`", read_page(page))
    assert module_paths
    assert [path for path in module_paths if not (ROOT / "asom_cli" / path).exists()] == []
