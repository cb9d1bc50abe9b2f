"""The schema of a config. The sections of projections and clusterers are derived from their signatures."""

from inspect import signature
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, create_model, field_validator, model_validator

from asom_cli.errors import InputError, format_suggestion
from asom_cli.experiment.config.conditions import ConditionsDesign
from asom_cli.methods.registry import CLUSTERERS, PROJECTIONS, Method, parse_method
from asom_cli.som.coefficients import MAX_COEFFICIENT_EXPONENT
from asom_cli.som.estimator import SOM
from asom_cli.studies.bow.source import BagOfWords
from asom_cli.studies.digits import Digits
from asom_cli.studies.ecg.source import Ecg
from asom_cli.studies.gaussians import Gaussians
from asom_cli.studies.piano.source import Piano
from asom_cli.studies.power.source import Power
from asom_cli.studies.user_file import UserFile

CONFIG_VERSION = 2
PROPOSED = "asom+akmeans"
PAPER_METHODS = ("kmeans", "gmm", "dbscan", "som+kmeans", "asom+kmeans", "asom+gmm", "asom+dbscan", PROPOSED)
MAJORITY = "majority"
SUPERVISED = "supervised"
FROZEN_READING_NAME = "frozen-reading"
FROZEN_READING = {
    "name": FROZEN_READING_NAME,
    "method": PROPOSED,
    "space": "prototypes",
    "hit_weights": True,
    "akmeans": {
        "similarity": "gaussian",
        "cluster_coefficients": True,
        "init": "kmeans",
        "keep": "energy",
        "eta_update": "cycle",
        "variance_factor": 2.0,
    },
}
"""The paper's method with its best settings on the battery (results/benchmarks/reading.md); no study was used."""
RUNTIME_PARAMETERS = ("n_clusters", "random_state", "n_jobs", "tau", "resolution")
STRICT_MODEL_CONFIG = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

PositiveFloat = Annotated[float, Field(gt=0)]
PositiveInt = Annotated[int, Field(ge=1)]
Grid = dict[str, Annotated[list[Any], Field(min_length=1)]]
"""The values of each dotted key."""


def _create_settings_model(estimator: type, **field_overrides: Any) -> Any:
    """Return a pydantic model with one field per constructor parameter of `estimator`."""
    parameters = signature(estimator, eval_str=True).parameters.values()
    fields: dict[str, Any] = {
        parameter.name: (parameter.annotation, parameter.default)
        for parameter in parameters
        if parameter.name not in RUNTIME_PARAMETERS
    }
    return create_model(estimator.__name__, __config__=STRICT_MODEL_CONFIG, **fields | field_overrides)


MapSettings: Any = _create_settings_model(
    SOM,
    shape=(tuple[PositiveInt, PositiveInt] | None, None),
    epochs=(PositiveInt, SOM().epochs),
    sigma=(tuple[PositiveFloat, PositiveFloat] | None, None),
    init=(Literal["pca", "sample", "range"], "pca"),
    # An experiment trains on every sample in every epoch.
    sampling=(bool, False),
)
_ESTIMATOR_BY_SECTION = {
    entry.config_section: entry.estimator for entry in PROJECTIONS.values() if not entry.is_map
} | CLUSTERERS
_section_fields: dict[str, Any] = {
    name: (model := _create_settings_model(estimator), model())
    for name, estimator in _ESTIMATOR_BY_SECTION.items()
}
ClustererSections: Any = create_model("ClustererSections", __config__=STRICT_MODEL_CONFIG, **_section_fields)


class Settings(ClustererSections):
    """The settings of a method. The config sets them for all methods; a named method may override them."""

    clusters: PositiveInt | Literal["auto"] = "auto"
    tau: PositiveFloat | Literal["auto"] = "auto"
    coefficient_exponent: Annotated[
        float, Field(ge=-MAX_COEFFICIENT_EXPONENT, le=MAX_COEFFICIENT_EXPONENT)
    ] = 1.0
    som: MapSettings = MapSettings()
    space: Literal["lattice", "prototypes"] = "lattice"
    hit_weights: bool = True


class TunableSettings(Settings):
    """Settings with a grid from which each fold selects. A method's `tune` replaces the config's."""

    tune: Grid = Field(default_factory=dict)
    tune_by: Literal["silhouette", "accuracy", "ari"] = "silhouette"

    @field_validator("tune", mode="before")
    @classmethod
    def _flatten_grid(cls, grid: Any) -> Any:
        """Convert nested sections, which `--set tune.som.epochs=[5, 10]` gives, to dotted keys."""
        if not isinstance(grid, dict):
            return grid
        flat_grid: dict[str, Any] = {}
        for key, values in grid.items():
            if isinstance(values, dict):
                flat_grid |= {
                    f"{key}.{name}": nested_values
                    for name, nested_values in cls._flatten_grid(values).items()
                }
            else:
                flat_grid[key] = values
        return flat_grid


class NamedMethod(TunableSettings):
    name: Annotated[str, Field(min_length=1, max_length=80)]
    method: str | None = None
    """A clusterer, alone or after a projection. `estimator` and `projection` specify the two separately."""
    estimator: str | None = None
    params: dict[str, Any] = Field(default_factory=dict)
    projection: str | None = None
    projection_params: dict[str, Any] = Field(default_factory=dict)

    @field_validator("name")
    @classmethod
    def _reject_formula(cls, name: str) -> str:
        if not name.isprintable() or name.lstrip().startswith(tuple("=+-@")):
            raise InputError(
                f"must be printable and not start with = + - or @, because it is written to CSV files; got {name!r}."
            )
        return name

    @model_validator(mode="after")
    def _validate_components(self) -> Self:
        if (self.method is None) == (self.estimator is None):
            raise InputError("Set either `method`, such as kmeans, or `estimator`, but not both.")
        if self.projection and "+" in (self.method or self.estimator or ""):
            raise InputError(
                f"projection={self.projection!r} conflicts with the projection before the '+'. Set only one."
            )
        method = self.parsed
        if self.params and method.clusterer_name in CLUSTERERS:
            raise InputError(
                f"`params` applies only to an estimator class. Use the section '{method.clusterer_name}'."
            )
        if self.projection_params and method.projection_name in (None, *PROJECTIONS):
            raise InputError(
                "`projection_params` applies only to a transformer class. Use a section, such as 'pca'."
            )
        return self

    @property
    def parsed(self) -> Method:
        method_name = "+".join(filter(None, [self.projection, self.method or self.estimator]))
        return parse_method(method_name, allow_class_names=True)


class Config(TunableSettings):
    version: Literal[2] = 2
    name: Annotated[str, Field(min_length=1, max_length=200)]
    dataset: Annotated[
        BagOfWords | Power | Piano | Ecg | Digits | Gaussians | UserFile, Field(discriminator="kind")
    ]
    seed: Annotated[int, Field(ge=0)] = 0
    folds: Annotated[int, Field(ge=2, le=1000)] = 10
    repeats: Annotated[int, Field(ge=1, le=100)] = 1
    uncertainty_band: tuple[PositiveFloat, PositiveFloat] = (0.86, 1.14)
    methods: list[NamedMethod] = Field(
        default=[NamedMethod(name=name, method=name) for name in PAPER_METHODS], min_length=1, max_length=200
    )
    proposed: str | None = None
    conditions: ConditionsDesign | None = None
    sweep: list[Grid] = Field(default_factory=list)
    supervised: bool = False
    """Whether to score the supervised reference. A config's file sets it by listing `supervised` in `methods`."""

    @field_validator("name")
    @classmethod
    def _reject_path(cls, name: str) -> str:
        if name in (".", "..") or set(name) & set("/\\\0"):
            raise InputError(
                f"cannot be a path, because it is the name of the output directory; got {name!r}."
            )
        return name

    @model_validator(mode="after")
    def _validate_consistency(self) -> Self:
        names = [method_entry.name for method_entry in self.methods]
        if invalid_names := [name for name in names if name in self.references or names.count(name) > 1]:
            raise InputError(
                f"methods: the name '{invalid_names[0]}' is reserved or not unique. Rename the method."
            )
        if self.proposed is not None and self.proposed not in names:
            raise InputError(
                f"proposed: '{self.proposed}' is not in methods. {format_suggestion(self.proposed, names)}"
            )
        if self.uncertainty_band[0] > self.uncertainty_band[1]:
            raise InputError(
                f"uncertainty_band: the lower bound must be first; got {list(self.uncertainty_band)}."
            )
        for method_entry in self.methods:
            SOM(**self.resolve_method_settings(method_entry).som.model_dump()).check_settings(
                n_samples=1, n_features=1
            )
        return self

    def resolve_method_settings(self, entry: NamedMethod) -> Settings:
        shared_settings = self.model_dump(include=set(Settings.model_fields))
        return Settings.model_validate(
            merge_settings(
                shared_settings, entry.model_dump(exclude_unset=True, include=set(Settings.model_fields))
            )
        )

    def get_tuning_criterion(self, entry: NamedMethod) -> str:
        return entry.tune_by if "tune_by" in entry.model_fields_set else self.tune_by

    @property
    def references(self) -> list[str]:
        """The names of the classifiers that are scored beside the methods, outside verdicts and rankings."""
        return [SUPERVISED, MAJORITY] if self.supervised else [MAJORITY]

    @property
    def proposed_method(self) -> str | None:
        """The name of the method whose claims are tested."""
        return self.proposed or next(
            (method_entry.name for method_entry in self.methods if method_entry.name == PROPOSED), None
        )

    def dump_settings(self) -> dict[str, Any]:
        """Return all effective settings as JSON values, which load as an equal config."""
        methods = [method_entry.parsed for method_entry in self.methods]
        used_sections = {method.clusterer_name for method in methods}
        used_sections |= {method.projection.config_section for method in methods if method.projection}
        values = self.model_dump(mode="json", exclude=_ESTIMATOR_BY_SECTION.keys() - used_sections)
        method_entries = [
            method_entry.model_dump(mode="json", exclude_unset=True) for method_entry in self.methods
        ]
        values["methods"] = [
            method_entry["name"]
            if method_entry == dict.fromkeys(("name", "method"), method_entry["name"])
            else {"name": method_entry["name"]} | method_entry
            for method_entry in method_entries
        ]
        if values.pop("supervised"):
            values["methods"].append(SUPERVISED)
        values["dataset"] = {"kind": self.dataset.kind} | values["dataset"]
        leading_keys = (
            "version",
            "name",
            "dataset",
            "seed",
            "folds",
            "repeats",
            "clusters",
            "tau",
            "coefficient_exponent",
            "som",
            "space",
        )
        return {key: values[key] for key in leading_keys} | values


def merge_settings(base: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
    """Return `base` updated with `overrides`, merging nested mappings recursively. An empty `tune` disables tuning."""
    merged_sections = {
        key: merge_settings(base[key], value)
        for key, value in overrides.items()
        if isinstance(value, dict) and isinstance(base.get(key), dict) and (value or key != "tune")
    }
    return base | overrides | merged_sections
