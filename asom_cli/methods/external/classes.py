"""Resolution of class names. A config can load only estimators of installed packages, and classes of plugins."""

import hashlib
import inspect
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import decode_source, find_spec
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, Self

from sklearn.base import BaseEstimator

from asom_cli.errors import InputError, format_suggestion
from asom_cli.methods.external.dependencies import (
    compute_dependency_digest,
    find_imported_packages,
    list_site_directories,
)
from asom_cli.methods.external.isolation import PLUGIN_FILENAME_PREFIX, isolate_external_code

type EstimatorRole = Literal["clusterer", "transformer"]
type ClassReference = dict[str, str]
"""A class's `name`, the digest of its `dependencies` and, for a plugin's class, the plugin's `source`.

It is part of each task's settings. So workers need no copy of the plugin, and any edit changes the cache key.
"""


@dataclass(frozen=True)
class Plugin:
    name: str
    source: str
    dependency_digest: str = field(default="", compare=False)

    @classmethod
    def from_file(cls, path: Path) -> Self:
        content = path.read_bytes()
        with isolate_external_code(str(path)):
            plugin = cls(path.stem, decode_source(content))
        if not plugin.load_classes():
            raise InputError(f"The plugin {path} defines no class with a `fit` or `fit_predict` method.")
        # The plugin has been executed, so `sys.path` has its additions. A method may add these directories later.
        search_directories = [path.resolve().parent, Path.cwd()]
        digest = compute_dependency_digest(find_imported_packages(plugin.source), search_directories)
        return replace(plugin, dependency_digest=digest)

    def load_classes(self) -> dict[str, type]:
        """Return the public, non-abstract estimator classes that the plugin defines, by name."""
        module = _execute_plugin(self)
        return {
            name: value
            for name, value in vars(module).items()
            if isinstance(value, type)
            and value.__module__ == module.__name__
            and not (name.startswith("_") or inspect.isabstract(value))
            and (hasattr(value, "fit") or hasattr(value, "fit_predict"))
        }


def supports_role(estimator_class: type, role: EstimatorRole) -> bool:
    is_transformer = hasattr(estimator_class, "transform") or hasattr(estimator_class, "fit_transform")
    if role == "transformer":
        return is_transformer
    # A class with only `fit` is assumed to set `labels_`.
    return (
        hasattr(estimator_class, "fit_predict") or hasattr(estimator_class, "predict") or not is_transformer
    )


def resolve_class(
    name: str, role: EstimatorRole, params: Mapping[str, Any], plugins: Sequence[Plugin]
) -> ClassReference:
    """Return the reference of the class `name`. Raise InputError unless it supports `role` and accepts `params`."""
    plugin_references = {
        alias: {
            "name": f"{plugin.name}.{class_name}",
            "source": plugin.source,
            "dependencies": plugin.dependency_digest,
        }
        for plugin in plugins
        for class_name in plugin.load_classes()
        for alias in (class_name, f"{plugin.name}.{class_name}")
    }
    package = name.partition(".")[0]
    if name not in plugin_references and not _is_installed(package):
        hint = (
            format_suggestion(name, plugin_references)
            if plugins
            else "For a class in a local file, add --plugin FILE.py."
        )
        raise InputError(
            f"'{name}' is not a class of an installed package, such as sklearn.cluster.Birch. {hint}"
        )
    reference = plugin_references.get(name) or {"name": name}
    estimator_class = load_class(reference)
    if not supports_role(estimator_class, role):
        raise InputError(f"{name} is not a {role}.")
    parameters = inspect.signature(estimator_class).parameters
    accepts_kwargs = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    if not accepts_kwargs and (unknown_keys := [key for key in params if key not in parameters]):
        raise InputError(
            f"{name} has no parameter '{unknown_keys[0]}'. {format_suggestion(unknown_keys[0], parameters)}"
        )
    if "source" in reference:
        return reference
    if params.get("memory") is not None:
        raise InputError(
            f"{name}: the parameter 'memory' would load pickles from a directory. Remove it: asom has a cache."
        )
    imported_packages = find_imported_packages(Path(inspect.getfile(estimator_class)).read_bytes())
    defining_package = estimator_class.__module__.partition(".")[0]
    return reference | {
        "dependencies": compute_dependency_digest({package, defining_package, *imported_packages})
    }


def load_class(reference: ClassReference) -> type:
    name = reference["name"]
    module_name, _, class_name = name.rpartition(".")
    if "source" in reference:
        return Plugin(module_name, reference["source"]).load_classes()[class_name]
    # Importing a `__main__` module would run a program.
    if not module_name or "__" in name or not _is_installed(name.partition(".")[0]):
        raise InputError(f"'{name}' is not a class of an installed package.")
    with isolate_external_code(name):
        module = import_module(module_name)
        estimator_class = getattr(module, class_name, None)
    if estimator_class is None:
        raise InputError(f"{module_name} has no '{class_name}'. {format_suggestion(class_name, dir(module))}")
    if not (isinstance(estimator_class, type) and issubclass(estimator_class, BaseEstimator)):
        raise InputError(
            f"{name} is not an estimator: it must be a subclass of scikit-learn's BaseEstimator."
        )
    return estimator_class


def create_estimator(reference: ClassReference, params: Mapping[str, Any], **optional_params: Any) -> Any:
    """Instantiate the class with `params`, and with those `optional_params` that are in its signature."""
    estimator_class = load_class(reference)
    parameters = inspect.signature(estimator_class).parameters
    accepted_params = {key: value for key, value in optional_params.items() if key in parameters}
    with isolate_external_code(reference["name"]):
        return estimator_class(**accepted_params | {**params})


@cache
def _execute_plugin(plugin: Plugin) -> ModuleType:
    module = ModuleType(f"asom_plugin_{hashlib.sha256(plugin.source.encode()).hexdigest()[:16]}")
    sys.modules[module.__name__] = module
    with isolate_external_code(f"{plugin.name}.py"):
        exec(compile(plugin.source, f"{PLUGIN_FILENAME_PREFIX}{plugin.name}.py", "exec"), vars(module))
    return module


def _is_installed(package: str) -> bool:
    """Return whether `package` would be imported from site-packages, and not from another `sys.path` entry."""
    if package == __name__.partition(".")[0]:
        return True
    if not package.isidentifier():
        return False
    installed_spec = PathFinder.find_spec(package, list_site_directories())
    import_spec = installed_spec and find_spec(package)
    return bool(
        installed_spec and import_spec and import_spec.origin and import_spec.origin == installed_spec.origin
    )
