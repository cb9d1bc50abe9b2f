"""The configs that are distributed with asom. Shell completion imports this module, so it has no heavy import."""

from pathlib import Path

_PACKAGE_DIRECTORY = Path(__file__).parents[2]


def list_packaged_configs() -> dict[str, Path]:
    """Return the paths by config name. They are inside the package in a wheel, and beside it in a checkout."""
    directory = _PACKAGE_DIRECTORY / "configs"
    if not directory.is_dir():
        directory = _PACKAGE_DIRECTORY.parent / "configs"
    return {path.stem: path for path in sorted(directory.glob("*.yaml"), key=lambda path: path.stem)}
