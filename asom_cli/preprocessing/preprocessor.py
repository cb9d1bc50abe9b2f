"""The interface of the preprocessors, which turn a reader's output into a `Dataset`."""

from abc import ABC, abstractmethod
from typing import Self

from asom_cli.errors import InapplicableOptionError
from asom_cli.preprocessing.dataset import Dataset, Feature
from asom_cli.readers.options import FileOptions


class Preprocessor[Content](ABC):
    """`fit` infers every decision from the training rows; `transform` only applies them, to any batch of rows."""

    @property
    @abstractmethod
    def input_description(self) -> str:
        """The kind of input that it accepts, for messages."""

    @property
    @abstractmethod
    def features(self) -> list[Feature]:
        """The columns of the feature matrix, after fitting."""

    def fit(self, content: Content, options: FileOptions) -> Self:
        self.fit_transform(content, options)
        return self

    @abstractmethod
    def fit_transform(self, content: Content, options: FileOptions) -> Dataset:
        """Fit on `content`, and return its samples with their classes and the decisions that were made."""

    @abstractmethod
    def transform(self, content: Content, options: FileOptions) -> Dataset:
        """Return one sample per row of `content`. A row's features do not depend on the other rows."""

    def get_reading_options(self, options: FileOptions) -> FileOptions:
        """Return the options with which to read new rows."""
        return options

    def reject_options(self, options: FileOptions, names: tuple[str, ...]) -> None:
        if unsupported_options := [
            name for name in options.model_dump(exclude_defaults=True) if name in names
        ]:
            option = unsupported_options[0].replace("_", "-")
            raise InapplicableOptionError(
                f"--{option} does not apply to {self.input_description}. Remove the option."
            )
