"""A digest of the modules that third-party code imports, so that editing one invalidates cached results."""

import ast
import hashlib
import site
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from importlib.machinery import PathFinder, all_suffixes
from importlib.util import find_spec
from pathlib import Path

_VERSIONED_PACKAGES = {"asom_cli", "numpy", "pandas", "scipy", "sklearn", *sys.stdlib_module_names}
"""Packages that need no digest: the standard library, and those whose versions select the cache directory."""
_IMPORT_FUNCTIONS = ("import_module", "__import__")


def list_site_directories() -> list[str]:
    return [*site.getsitepackages(), site.getusersitepackages()]


def find_imported_packages(source: str | bytes) -> set[str]:
    """Return the top-level names of the absolute imports anywhere in `source`, including inside functions."""
    try:
        tree = ast.parse(source)
    except SyntaxError, ValueError:
        return set()
    module_names = []
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=aliases):
                module_names += [alias.name for alias in aliases]
            case ast.ImportFrom(module=str(name), level=0):
                module_names.append(name)
            case ast.Call(
                func=ast.Name(id=function) | ast.Attribute(attr=function),
                args=[ast.Constant(value=str(name)), *_],
            ) if function in _IMPORT_FUNCTIONS:
                module_names.append(name)
    return {package for name in module_names if (package := name.partition(".")[0])}


def compute_dependency_digest(packages: Iterable[str], search_directories: Sequence[Path] = ()) -> str:
    """Return a hash of the top-level `packages` and, transitively, of the packages that local ones import.

    A package is searched on `sys.path` and in `search_directories`. Local files are hashed by content. Files in
    site-packages are hashed by size and modification time, because there can be thousands.
    """
    pending_packages, visited_packages = set(packages), set(_VERSIONED_PACKAGES)
    site_directories, signatures = list_site_directories(), set()
    while pending_packages := pending_packages - visited_packages:
        visited_packages.add(package := pending_packages.pop())
        for path in _iterate_module_files(package, search_directories):
            if any(map(path.is_relative_to, site_directories)):
                status = path.stat()
                signatures.add(f"{path} {status.st_size} {status.st_mtime_ns}")
            else:
                content = path.read_bytes()
                signatures.add(f"{path} {hashlib.sha256(content).hexdigest()}")
                pending_packages |= find_imported_packages(content) if path.suffix == ".py" else set()
    return hashlib.sha256(ascii(sorted(signatures)).encode()).hexdigest()


def _iterate_module_files(package: str, search_directories: Sequence[Path]) -> Iterator[Path]:
    """Yield the source and extension files of every top-level module or package named `package`."""
    specs = [PathFinder.find_spec(package, [str(directory)]) for directory in search_directories]
    with suppress(ValueError):  # An imported module can have no spec.
        specs.append(find_spec(package))
    suffixes = tuple(suffix for suffix in all_suffixes() if suffix != ".pyc")
    for spec in filter(None, specs):
        directories = map(Path, spec.submodule_search_locations or [])
        paths = [path for directory in directories for path in directory.rglob("*")] or [
            Path(spec.origin or "")
        ]
        yield from (path for path in paths if path.name.endswith(suffixes) and path.is_file())
