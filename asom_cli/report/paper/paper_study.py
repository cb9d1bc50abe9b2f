"""One of the paper's four studies: its main run, and the sweep over interpretations of the method."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from asom_cli.errors import InputError
from asom_cli.report.results import Study
from asom_cli.report.tables.claims import ClaimResult, evaluate_claims
from asom_cli.report.tables.sweep import Variant, read_variants


@dataclass
class PaperStudy:
    key: str
    """The name of the config and of the output directory."""
    name: str
    main_run: Study

    @cached_property
    def claim_results(self) -> list[ClaimResult]:
        return evaluate_claims(self.main_run)

    @property
    def is_synthetic(self) -> bool:
        return self.main_run.data["synthetic"]


@dataclass
class SweptStudy(PaperStudy):
    sweep_run: Study
    variants: list[Variant]

    @property
    def is_synthetic(self) -> bool:
        return super().is_synthetic or self.sweep_run.data["synthetic"]

    @property
    def sweep_note(self) -> str:
        """The footnote of the sweep's tables: its cross-validation design and base settings."""
        base_variant = self.variants[0]
        settings = ", ".join(f"{key}={value}" for key, value in base_variant.settings.items())
        return f"Each interpretation has {base_variant.scores.design}. As configured: {settings}."


def read_paper_study(results_directory: Path, key: str, name: str) -> PaperStudy:
    """Read the subdirectory `key` of `results_directory`. Return a `SweptStudy` if `key`-readings has a run too."""
    main_run, sweep_directory = _read_run(results_directory / key), results_directory / f"{key}-readings"
    if not (sweep_directory / "manifest.json").exists():
        return PaperStudy(key, name, main_run)
    sweep_run = _read_run(sweep_directory)
    if not (variants := read_variants(sweep_run)):
        raise InputError(
            f"{sweep_directory} contains no sweep. Write it again with `asom run {key}-readings`."
        )
    return SweptStudy(key, name, main_run, sweep_run, variants)


def _read_run(directory: Path) -> Study:
    if not (directory / "manifest.json").exists():
        raise InputError(
            f"{directory} has no manifest.json. Write the raw results with `asom run {directory.name}`, "
            "or those of all studies with `make tables DATA=DIR`."
        )
    run = Study(directory)
    if not (run.class_names and run.proposed and run.baselines):
        raise InputError(
            f"{directory} has no verdict: the run must have labels, a proposed method and at least one "
            "baseline (`rivals`)."
        )
    return run
