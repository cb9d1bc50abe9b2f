"""The options that `run`, its stages and `compare` share."""

from pathlib import Path
from typing import Annotated

from typer import Option

CACHE_DIR = Path(".asom-cache")
TOLERANCE = 0.02

Overrides = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Override a setting; repeatable.")
]
Plugins = Annotated[
    list[Path] | None,
    Option("--plugin", metavar="FILE.py", help="Run this file, and add its clusterers; repeatable."),
]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run the folds on this Dask cluster.")]
CacheDir = Annotated[Path, Option(envvar="ASOM_CACHE_DIR", help="Directory for cached stage results.")]
CHECK_HELP = "Exit 1 if the scores differ from the tables in DIR."
TOLERANCE_HELP = "Maximum absolute difference of a score under --check."
Force = Annotated[bool, Option("--force", help="Recompute cached results.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Print errors only.")]
