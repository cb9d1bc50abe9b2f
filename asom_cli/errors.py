"""User-facing exceptions, and helpers that format their messages."""

from collections.abc import Iterable
from difflib import get_close_matches

MAX_LISTED_CHOICES = 30


class InputError(ValueError):
    """An invalid call, config or input. The message names the cause and the remedy; commands exit with status 2."""


class InapplicableOptionError(InputError):
    """An option that does not apply to the type of the input."""


class SetupError(InputError):
    """The cache or the Dask cluster is unusable, independently of the data."""


def format_name_list(names: Iterable[str], max_count: int = 6) -> str:
    """Join the first `max_count` of `names` and count the rest: `a, b, c and 4 more`."""
    names = list(names)
    return ", ".join(names[:max_count]) + (
        f" and {len(names) - max_count:,} more" if len(names) > max_count else ""
    )


def format_suggestion(name: str, valid_names: Iterable[str]) -> str:
    """Return a sentence that suggests the closest match to `name` in `valid_names`, or else lists them."""
    if not (names := list(valid_names)):
        return "There are none to choose from."
    by_lower_case = {valid_name.lower(): valid_name for valid_name in names}
    if matches := get_close_matches(name.lower(), by_lower_case, n=1):
        return f"Did you mean '{by_lower_case[matches[0]]}'?"
    ending = ", ..." if len(names) > MAX_LISTED_CHOICES else "."
    return f"Choose from: {', '.join(names[:MAX_LISTED_CHOICES])}{ending}"
