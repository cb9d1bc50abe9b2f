"""Rendering of the Jinja templates."""

import re
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from asom_cli.report.tables.markup import BestValue, write_text
from asom_cli.safe_text import replace_control_characters


def render_report(output_directory: Path, template: str, **context: Any) -> None:
    """Render `template` with `context` to `report.html` in `output_directory`."""
    environment = Environment(
        loader=PackageLoader("asom_cli.report.page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.filters |= {"format_options": _format_options, "read_script": _read_script}
    environment.tests["best_value"] = lambda cell: isinstance(cell, BestValue)
    document = environment.get_template(template).render(context)
    write_text(output_directory / "report.html", replace_control_characters(document))


def _format_options(text: str) -> Markup:
    """Escape `text` and wrap each option in `<code>`, so that browsers do not break the line after its dashes."""
    return Markup(re.sub(r"--[a-z][a-z-]*", r'<code class="option">\g<0></code>', escape(text)))


def _read_script(name: str) -> Markup:
    """Return the script `name` verbatim. With `{% include %}`, Jinja would interpret its braces."""
    return Markup(files("asom_cli.report.page").joinpath("scripts", f"{name}.js").read_text("utf-8"))
