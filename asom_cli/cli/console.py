"""Terminal output: results on standard output, progress on standard error and only on a terminal."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from asom_cli.safe_text import REPLACEMENT_CHARACTER, replace_control_characters


def escape_text(text: object, style: str = "") -> Text:
    """Return `text` as literal text, in which rich markup and terminal escape sequences have no effect."""
    return Text(replace_control_characters(str(text)).replace("\r", REPLACEMENT_CHARACTER), style=style)


def print_stdout(text: object, style: str = "") -> None:
    Console().print(escape_text(text, style), soft_wrap=True)


def print_stderr(text: object, style: str = "") -> None:
    Console(stderr=True).print(escape_text(text, style), soft_wrap=True)


def show_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for name in header:
        table.add_column(escape_text(name), overflow="fold")
    for row in rows:
        table.add_row(*map(escape_text, row))
    print_stdout(title, "bold")
    console = Console()
    # A file or a pipe has no terminal width.
    (console if console.is_terminal else Console(width=200)).print(table)


@contextmanager
def show_spinner(text: str) -> Iterator[None]:
    """Show a spinner with `text` while the block runs."""
    with Console(stderr=True).status(escape_text(text)):
        yield
