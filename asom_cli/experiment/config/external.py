"""The methods of a config that use third-party estimators."""

from collections.abc import Sequence
from typing import Any

from asom_cli.experiment.config.schema import Config, NamedMethod
from asom_cli.methods.external.classes import EstimatorRole, Plugin, resolve_class, supports_role
from asom_cli.methods.registry import CLUSTERERS, PROJECTIONS


def resolve_external_settings(
    entry: NamedMethod, plugins: Sequence[Plugin]
) -> dict[EstimatorRole, dict[str, Any]]:
    """Return the keyword arguments of the `ExternalClusterer` and `ExternalTransformer` that `entry` needs."""
    method, estimators = entry.parsed, dict[EstimatorRole, tuple[str, dict[str, Any]]]()
    if method.clusterer_name not in CLUSTERERS:
        estimators["clusterer"] = method.clusterer_name, entry.params
    if method.projection_name and method.projection_name not in PROJECTIONS:
        estimators["transformer"] = method.projection_name, entry.projection_params
    return {
        role: {"reference": resolve_class(name, role, params, plugins), "params": params}
        for role, (name, params) in estimators.items()
    }


def list_plugin_methods(config: Config, plugins: Sequence[Plugin]) -> list[dict[str, str]]:
    """Return an entry of `methods` for each clusterer in `plugins` that `config` does not use."""
    used_names = {method_entry.parsed.clusterer_name for method_entry in config.methods}
    return [
        {"name": name, "estimator": f"{plugin.name}.{name}"}
        for plugin in plugins
        for name, estimator_class in plugin.load_classes().items()
        if supports_role(estimator_class, "clusterer")
        and used_names.isdisjoint([name, f"{plugin.name}.{name}"])
    ]
