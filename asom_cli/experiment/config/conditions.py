"""The `conditions` section of a config: perturbations of the data, and the pairs of methods compared under them."""

from collections.abc import Collection, Sequence
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from asom_cli.errors import InputError, format_suggestion

Name = Annotated[str, Field(min_length=1, max_length=80)]
Ratio = Annotated[float, Field(ge=1, le=1000)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Condition(_Section):
    """A perturbation of labelled samples. The defaults change nothing.

    A ratio is between the first and the last class by descending size, and is interpolated geometrically.
    """

    name: Name
    size_ratio: Ratio = 1
    """The last class is subsampled by this factor, and the first not at all."""
    std_ratio: Ratio = 1
    """The deviations from the class mean are scaled by √std_ratio in the last class, and inversely in the first."""
    degrees_of_freedom: Annotated[float, Field(ge=1)] | None = None
    """Each deviation is scaled by a random factor that turns a Gaussian into this Student's t distribution."""
    extra_features: Annotated[int, Field(ge=0, le=1000)] = 0
    """The number of added Gaussian features, which have the mean within-class variance and are class-independent."""
    zipf_exponent: Annotated[float, Field(gt=0, le=10)] | None = None
    """The samples are redrawn with replacement, with probability proportional to rank ** -zipf_exponent."""
    noise: Annotated[float, Field(ge=0, le=0.9)] = 0
    """The fraction of all samples that are unlabelled and uniformly distributed."""
    noise_width: Annotated[float, Field(gt=0, le=1000)] = 2
    """The side lengths of the noise's box, relative to the bounding box of the labelled samples."""
    outliers: Annotated[float, Field(ge=0, le=0.5)] = 0
    """The fraction of the samples, other than noise, that are unlabelled and drawn from a wide Gaussian."""


class Contrast(_Section):
    """Two methods that differ in one factor. Its effect is the score of `method` minus that of `baseline`."""

    factor: Name
    level: Name
    method: str
    baseline: str

    @property
    def name(self) -> str:
        return f"{self.factor}: {self.level}"


class Prediction(_Section):
    """The expected sign of one effect."""

    statement: Annotated[str, Field(min_length=1, max_length=200)]
    condition: str
    contrast: str
    metric: Literal["ari", "f1", "f1_smallest"] = "ari"
    effect: Literal["positive", "negative"]


class ConditionsDesign(_Section):
    samples: Annotated[int, Field(ge=10, le=100_000)] = 400
    """The maximum number of labelled samples that are drawn for each seed."""
    levels: list[Condition] = Field(min_length=1, max_length=50)
    contrasts: list[Contrast] = Field(min_length=1, max_length=50)
    predictions: list[Prediction] = Field(default_factory=list, max_length=200)

    @model_validator(mode="after")
    def _validate_names(self) -> Self:
        conditions = [condition.name for condition in self.levels]
        contrasts = [contrast.name for contrast in self.contrasts]
        for key, names in (("levels", conditions), ("contrasts", contrasts)):
            if duplicates := [name for name in names if names.count(name) > 1]:
                raise InputError(f"{key}: the name '{duplicates[0]}' is not unique.")
        _check_references([prediction.condition for prediction in self.predictions], "levels", conditions)
        _check_references([prediction.contrast for prediction in self.predictions], "contrasts", contrasts)
        return self

    def check_methods(self, method_names: Collection[str]) -> None:
        """Raise InputError if a contrast refers to a method that is not in `method_names`."""
        references = [name for contrast in self.contrasts for name in (contrast.method, contrast.baseline)]
        _check_references(references, "methods", method_names)


def _check_references(references: Sequence[str], key: str, names: Collection[str]) -> None:
    for reference in references:
        if reference not in names:
            raise InputError(f"'{reference}' is not in {key}. {format_suggestion(reference, names)}")
