"""The console script's entry point, and the process-wide settings that only it may apply."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import LazyLoader
from types import ModuleType

lazy from asom_cli.cli.app import main

HOOKED_PACKAGES = ("matplotlib", "scipy", "sklearn", "wfdb")
LAZY_DEPENDENCIES = ("fontTools", "requests", "scipy", "scipy.interpolate", "scipy.ndimage", "scipy.stats")
"""Imports of `HOOKED_PACKAGES` that asom rarely needs. "scipy" covers `from scipy import stats`."""
LAZY_SUBMODULE_PACKAGES = (
    "sklearn.cluster",
    "sklearn.datasets",
    "sklearn.metrics",
    "sklearn.neighbors",
    "sklearn.preprocessing",
)
"""Packages that re-export many submodules, of which asom uses one or two."""
UNUSED_MODULES = ("numpy.f2py", "numpy.testing")
"""scipy reads every attribute of numpy, which imports these modules, and through them pytest if it is installed."""


@dataclass
class _LazyImportSet:
    """The names of the modules that `importer` imports lazily."""

    importer: str

    def __contains__(self, name: str) -> bool:
        # A package's `from . import submodule` may be needed for its side effects.
        if name == self.importer:
            return False
        return name in LAZY_DEPENDENCIES or (
            self.importer in LAZY_SUBMODULE_PACKAGES and name.startswith(f"{self.importer}.")
        )


class _LazyImportLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        # This is equivalent to the `lazy` keyword on those imports (PEP 810).
        vars(module)["__lazy_modules__"] = _LazyImportSet(self.name)
        super().exec_module(module)


class _LazyImportFinder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name.partition(".")[0] not in HOOKED_PACKAGES and name not in UNUSED_MODULES:
            return None
        spec = PathFinder.find_spec(name, path, target)
        if spec and type(spec.loader) is SourceFileLoader:
            spec.loader = (
                LazyLoader(spec.loader)
                if name in UNUSED_MODULES
                else _LazyImportLoader(name, spec.loader.path)
            )
        return spec


def configure_process() -> None:
    """Install the lazy-import hook, limit Accelerate's threads, and tune the garbage collector and the allocator."""
    # threadpoolctl cannot limit Accelerate, the BLAS of macOS. It reads this variable when numpy is imported.
    os.environ.setdefault("VECLIB_MAXIMUM_THREADS", "1")
    sys.meta_path.insert(sys.meta_path.index(PathFinder), _LazyImportFinder())
    # The libraries allocate many long-lived objects. With the default threshold, collections during import
    # and at exit take a fifth of a short command's run time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # glibc raises its mmap threshold to the largest block freed so far (see mallopt(3)). Without this
    # untouched block, every iteration of a numeric loop would map its temporary arrays again.
    bytes(30 << 20)


def run_console_script() -> None:
    configure_process()
    main()
