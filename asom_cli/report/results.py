"""Read a study's result files into the DataFrames from which the tables and figures are built."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from asom_cli.errors import InputError
from asom_cli.report.fold_scores import FoldScores
from asom_cli.report.map_view import read_json
from asom_cli.safe_text import write_csv
from asom_cli.storage.migrations.results import migrate_fold_table, migrate_study_manifest

MAJORITY = "majority"
MAX_LISTED_CLASSES = 12
METHOD_DESCRIPTIONS = {
    "asom+akmeans": "the paper's method: asymmetric k-means on the asymmetric self-organizing map",
    "asom+kmeans": "standard k-means on the same asymmetric map as the paper's method",
    "frozen-reading": "the paper's method with the settings that scored best on other data sets",
    "supervised": "logistic regression on the same features and the training labels; a reference, not a baseline",
    MAJORITY: "the majority-class classifier, which always predicts the largest training class",
}


@dataclass
class Study:
    """One output directory of `asom run`."""

    directory: Path

    @cached_property
    def manifest(self) -> dict[str, Any]:
        return migrate_study_manifest(read_json(self.directory / "manifest.json"))

    @cached_property
    def scores(self) -> FoldScores:
        confusion = self.read_table("confusion") if self.class_names else None
        return FoldScores(
            self.read_fold_table("folds"),
            confusion,
            self.manifest["references"],
            self.manifest["forward_chaining"],
        )

    @property
    def folds(self) -> pd.DataFrame:
        return self.scores.folds

    def read_table(self, stem: str) -> pd.DataFrame:
        """Read `stem`.csv, with method names and swept settings as strings."""
        return read_csv(
            self.directory / f"{stem}.csv", dict.fromkeys(["method", *self.manifest["swept"]], str)
        )

    def read_fold_table(self, stem: str) -> pd.DataFrame:
        """Read a table of per-fold scores: `stem` is "folds" or "sweep"."""
        return migrate_fold_table(self.read_table(stem), self.manifest)

    @property
    def data(self) -> dict[str, Any]:
        """The manifest's description of the data set."""
        return self.manifest["data"]

    @property
    def class_names(self) -> list[str]:
        return [class_record["name"] for class_record in self.data["classes"]]

    @property
    def proposed(self) -> str | None:
        """The name of the proposed method, if the config has one."""
        return self.manifest["proposed"]

    @property
    def baselines(self) -> list[str]:
        """The names of the methods against which the proposed method is tested."""
        return self.manifest["rivals"]

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(self.folds["method"]))

    def format_method_label(self, method: str) -> str:
        return format_method_label(method, self.manifest)

    def format_title(self, title: str) -> str:
        """Return `title`, with a suffix if the data set is synthetic."""
        return f"{title} (SYNTHETIC data)" if self.data["synthetic"] else title

    @property
    def statement(self) -> str:
        """The data set's title, size and completeness."""
        return format_data_statement(self.data)

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys([*self.data["notes"], *self.manifest["notes"]]))

    @property
    def footnotes(self) -> list[str]:
        """The lines below every stored table."""
        return [self.statement, *self.notes]

    def write_csv(self, path: Path, frame: pd.DataFrame) -> None:
        """Write `frame` with the footnotes in trailing `data` and `notes` columns, unless it has those columns."""
        notes = [" ".join(self.notes) if row_index == 0 else "" for row_index in range(len(frame))]
        footnote_columns = {"data": self.statement, "notes": notes}
        write_csv(
            path,
            frame.assign(**{name: value for name, value in footnote_columns.items() if name not in frame}),
        )


def format_method_label(method: str, manifest: dict[str, Any]) -> str:
    """Return `method` with its role and its use of labels. `manifest` may also be the JSON summary."""
    tune_by = manifest["tuned"].get(method)
    qualifiers = {
        "proposed": method == manifest["proposed"],
        "ours": method in manifest["ours"],
        "reference": method in manifest["references"] and method != MAJORITY,
        f"tuned {describe_label_use(tune_by)}": tune_by,
    }
    suffix = ", ".join(text for text, is_applicable in qualifiers.items() if is_applicable)
    return f"{method} ({suffix})" if suffix else method


def describe_label_use(tune_by: str) -> str:
    return "without labels" if tune_by == "silhouette" else "on training labels"


def format_data_statement(data: dict[str, Any]) -> str:
    """Describe a manifest's `data` entry. `--check` compares this text, so rewording it requires a migration."""
    classes = data["classes"]
    class_sizes = [
        f"{class_record['name']}: {class_record['objects']:,}"
        for class_record in classes[:MAX_LISTED_CLASSES]
    ]
    if len(classes) > len(class_sizes):
        class_sizes.append(f"{len(classes) - len(class_sizes):,} more")
    text = f"{data['title']}: {data['objects']:,} samples, {data['features']:,} features, "
    text += f"{len(classes):,} classes ({'; '.join(class_sizes)})." if classes else "no labels."
    if data["synthetic"]:
        return f"SYNTHETIC data, generated for a smoke test. {text}"
    return text if data["complete"] else f"{text} Not the publisher's full data."


def read_csv(path: Path, dtype: Any) -> pd.DataFrame:
    """Read a result table. Only an empty cell is a missing value, because a method may be named `null`."""
    try:
        return pd.read_csv(path, dtype=dtype, keep_default_na=False, na_values=[""])
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the table {path}: {error}. Write it again with `asom run`.") from error
