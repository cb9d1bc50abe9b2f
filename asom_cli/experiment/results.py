"""The result files of a finished run, which are the only input of the report."""

import json
import platform
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from asom_cli.experiment.cache import compute_code_version, compute_key, get_library_versions
from asom_cli.experiment.config.loading import make_paths_relative
from asom_cli.experiment.config.schema import FROZEN_READING_NAME, MAJORITY
from asom_cli.experiment.config.sweep import get_nested_value, list_swept_keys
from asom_cli.experiment.config.yaml_text import format_yaml
from asom_cli.experiment.entries import (
    ExtractedDataset,
    FoldClustering,
    FoldEvaluation,
    FoldEvaluations,
    FoldProjection,
    NeighbourCounts,
    RepeatEvaluation,
)
from asom_cli.experiment.plan import FullDataFit
from asom_cli.experiment.stages import Run
from asom_cli.experiment.tuning_results import (
    build_tuning_table,
    describe_tuning,
    format_setting,
    list_tuned_methods,
)
from asom_cli.methods.display import compute_majority_labels
from asom_cli.methods.registry import PROJECT_CLUSTERERS
from asom_cli.preprocessing.dataset import Dataset
from asom_cli.profiles.profiles import describe_map
from asom_cli.safe_text import write_csv
from asom_cli.som.coefficients import Density
from asom_cli.storage.migrations.results import LATEST_FORMAT

FOLD_COLUMNS = [
    "method",
    "fold",
    "accuracy",
    "uncertainty",
    "uncertainty_input",
    "ari",
    "nmi",
    "clusters",
    "repeat",
    "pooled_ari",
    "pooled_nmi",
    "pooled_p",
]
INTERNAL_SCORE_COLUMNS = ["silhouette", "davies_bouldin", "noise"]


def compute_results_key(run: Run) -> str:
    """Return a key that is equal for runs with equal result files, apart from timings."""
    evaluation_keys = [list(keys.values()) for keys in run.fold_evaluation_keys]
    return compute_key(compute_code_version(), run.config.dump_settings(), evaluation_keys)


def load_evaluations(run: Run, variant_index: int = 0) -> FoldEvaluations:
    """Return the evaluations of a sweep variant. The majority baseline is omitted if the data has no classes."""
    keys = run.fold_evaluation_keys[variant_index]
    evaluations = {
        method_and_fold: run.cache.load_entry(key, FoldEvaluation) for method_and_fold, key in keys.items()
    }
    return {
        (method, fold): evaluation
        for (method, fold), evaluation in evaluations.items()
        if method != MAJORITY or evaluation.confusion_matrix is not None
    }


def build_score_table(run: Run, evaluations: FoldEvaluations, variant_index: int = 0) -> pd.DataFrame:
    """Return one row per method and fold. The `pooled_` columns have the values of the fold's repeat."""
    pooled_scores = {
        method_and_repeat: asdict(run.cache.load_entry(key, RepeatEvaluation))
        for method_and_repeat, key in run.repeat_evaluation_keys[variant_index].items()
    }
    rows = []
    for (method, fold), evaluation in evaluations.items():
        repeat_index = fold // run.variants[variant_index].folds
        rows.append(
            {
                "method": method,
                "fold": fold,
                "repeat": repeat_index,
                **evaluation.scores,
                **pooled_scores[method, repeat_index],
            }
        )
    return pd.DataFrame(rows, columns=FOLD_COLUMNS + INTERNAL_SCORE_COLUMNS)


def write_results(run: Run, staging_directory: Path, output_directory: Path) -> None:
    """Write all files but the predictions to `staging_directory`, with paths relative to `output_directory`."""
    extracted_dataset = run.load_dataset()
    has_classes = extracted_dataset.dataset.classes is not None
    evaluations = [load_evaluations(run, index) for index in range(len(run.variants))]
    scores = build_score_table(run, evaluations[0])
    tables = {
        "folds": scores[FOLD_COLUMNS],
        "internal": scores.loc[
            ~scores["method"].isin(run.config.references), ["method", "fold", *INTERNAL_SCORE_COLUMNS]
        ],
    }
    if has_classes:
        tables["confusion"] = _build_confusion_table(evaluations[0])
    if run.config.sweep:
        tables["sweep"] = _build_sweep_table(run, evaluations, output_directory)
    if run.config.sweep and has_classes:
        confusion_tables = dict(enumerate(map(_build_confusion_table, evaluations)))
        tables["sweep-confusion"] = pd.concat(confusion_tables, names=["variant"]).reset_index("variant")
    for name, table in tables.items():
        table.to_csv(
            staging_directory / f"{name}.csv", index=False, float_format="%.10g", lineterminator="\n"
        )
    tuning_tables = dict(enumerate(map(build_tuning_table, run.variants, evaluations, strict=True)))
    if len(tuning_tables[0]):
        write_csv(staging_directory / "tuning.csv", tuning_tables[0])
    if run.config.sweep and any(map(len, tuning_tables.values())):
        sweep_tuning = pd.concat(tuning_tables, names=["variant"]).reset_index("variant")
        write_csv(staging_directory / "sweep-tuning.csv", sweep_tuning.reset_index(drop=True))

    header = (
        "# These results are based on synthetic data: rerun them with --smoke.\n" if run.options.smoke else ""
    )
    settings = make_paths_relative(run.config.dump_settings(), output_directory)
    (staging_directory / "config.yaml").write_text(header + format_yaml(settings), encoding="utf-8")
    (fit, clustering), density = run.load_full_data_fit(), None
    if fit.neighbour_counts_key:
        counts = run.cache.load_entry(fit.neighbour_counts_key, NeighbourCounts)
        density = counts.density.with_exponent(fit.candidate.settings.coefficient_exponent)
    (staging_directory / "map.json").write_text(
        json.dumps(_describe_full_data_fit(run, fit, clustering, extracted_dataset.dataset, density))
    )
    manifest = _build_manifest(run, extracted_dataset, density, evaluations[0])
    (staging_directory / "manifest.json").write_text(json.dumps(manifest, indent=1) + "\n")


def _build_confusion_table(evaluations: FoldEvaluations) -> pd.DataFrame:
    rows = []
    for (method, fold), evaluation in evaluations.items():
        counts, overlap_counts = evaluation.confusion_matrix, evaluation.overlap_confusion_matrix
        assert counts is not None and overlap_counts is not None
        for true_class, column in np.argwhere(counts):
            predicted_class = column if column < len(counts) else -1
            rows.append(
                (
                    method,
                    fold,
                    true_class,
                    predicted_class,
                    counts[true_class, column],
                    overlap_counts[true_class, column],
                )
            )
    return pd.DataFrame(rows, columns=["method", "fold", "class", "predicted", "count", "overlapping"])


def _build_sweep_table(run: Run, evaluations: list[FoldEvaluations], output_directory: Path) -> pd.DataFrame:
    keys, tables = list_swept_keys(run.config), []
    for index, variant in enumerate(run.variants):
        settings = make_paths_relative(variant.model_dump(mode="json"), output_directory)
        values = {_get_column_name(key): get_nested_value(settings, key) for key in keys}
        columns = {name: format_setting(value) for name, value in values.items()}
        tables.append(build_score_table(run, evaluations[index], index).assign(variant=index, **columns))
    return pd.concat(tables)[["variant", *map(_get_column_name, keys), *FOLD_COLUMNS]]


def _get_column_name(swept_key: str) -> str:
    """Return the column of `swept_key` in sweep.csv, where `clusters` is already the name of a score."""
    return "k" if swept_key == "clusters" else swept_key


def _describe_full_data_fit(
    run: Run, fit: FullDataFit, clustering: FoldClustering, dataset: Dataset, density: Density | None
) -> dict[str, Any]:
    """Return the content of map.json."""
    projections = {name: run.cache.load_entry(key, FoldProjection) for name, key in fit.map_keys.items()}
    maps_by_name = {
        name: (projection.som, projection.embedding.astype(np.intp))
        for name, projection in projections.items()
    }
    labels, neuron_labels = clustering.labels.astype(np.intp), clustering.neuron_labels
    if neuron_labels is None:
        neuron_labels = compute_majority_labels(
            *list(maps_by_name.values())[-1], labels, np.ones(len(labels))
        )
    return describe_map(
        dataset,
        maps_by_name,
        labels,
        neuron_labels,
        method=fit.method,
        coefficients=density.coefficients if density else None,
        energy=clustering.energy,
    )


def _build_manifest(
    run: Run, extracted: ExtractedDataset, density: Density | None, evaluations: FoldEvaluations
) -> dict[str, Any]:
    config, proposed_method = run.config, run.config.proposed_method
    method_names = [method_entry.name for method_entry in config.methods]
    additional_methods = [
        method_entry.name
        for method_entry in config.methods
        if method_entry.parsed.clusterer_name in PROJECT_CLUSTERERS and method_entry.name != proposed_method
    ]
    frozen_method = (
        FROZEN_READING_NAME
        if FROZEN_READING_NAME in method_names and proposed_method != FROZEN_READING_NAME
        else None
    )
    swept_variants = range(len(run.variants) if len(run.sources) > 1 else 0)
    return {
        "format": LATEST_FORMAT,
        "name": config.name,
        "key": compute_results_key(run),
        "versions": get_library_versions() | {"python": platform.python_version()},
        "seed": config.seed,
        "folds": config.folds,
        "repeats": config.repeats,
        "clusters": (len(extracted.dataset.class_names) or None)
        if config.clusters == "auto"
        else config.clusters,
        "tau": density.tau if density else None,
        "methods": method_names,
        "proposed": proposed_method,
        "rivals": [
            name for name in method_names if name not in (proposed_method, frozen_method, *additional_methods)
        ],
        "frozen": frozen_method,
        "ours": additional_methods,
        "references": config.references,
        "tuned": list_tuned_methods(config, evaluations),
        "forward_chaining": extracted.times is not None,
        "swept": [_get_column_name(key) for key in list_swept_keys(config)],
        "data": _describe_dataset(run, extracted, 0, density),
        "swept_data": [_describe_dataset(run, run.load_dataset(index), index) for index in swept_variants],
        "notes": (density.notes if density else []) + summarise_method_notes(run, evaluations),
        "timings": run.timings,
    }


def _describe_dataset(
    run: Run, extracted: ExtractedDataset, variant_index: int, density: Density | None = None
) -> dict[str, Any]:
    """Return the manifest's description of one sweep variant's data."""
    dataset, classes = extracted.dataset, []
    coefficients = density.coefficients if density else None
    for index, name in enumerate(dataset.class_names):
        class_mask = np.asarray(dataset.classes == index)
        fraction = (
            None if coefficients is None else float(coefficients[class_mask].sum() / coefficients.sum())
        )
        classes.append({"name": name, "objects": int(class_mask.sum()), "coefficient_share": fraction})
    return {
        "title": dataset.title,
        "objects": dataset.X.shape[0],
        "features": dataset.X.shape[1],
        "classes": classes,
        "synthetic": dataset.synthetic or run.options.smoke,
        "complete": dataset.complete,
        "notes": dataset.notes,
        "duplicates": extracted.duplicate_count,
        "hashes": run.get_file_hashes(variant_index),
    }


def summarise_method_notes(run: Run, evaluations: FoldEvaluations) -> list[str]:
    """Return one line per method that has notes, with the number of folds to which each note applies."""
    lines, n_folds = [], run.config.folds * run.config.repeats
    criteria = list_tuned_methods(run.config, evaluations)
    for method in dict.fromkeys(method for method, _ in evaluations):
        folds = [evaluations[method, fold] for fold in range(n_folds)]
        # A note that occurs in only one fold, such as a selected parameter, is omitted to keep the report short.
        note_counts = Counter(note for fold in folds for note in fold.notes)
        recurring_notes = {note: count for note, count in note_counts.items() if count > 1}
        recurring_notes |= Counter(
            f"Did not find {fold.n_requested_clusters} clusters."
            for fold in folds
            if fold.n_requested_clusters not in (None, fold.scores["clusters"])
        )
        sentences = [
            note if count == n_folds else f"{note[:-1]} ({count} of {n_folds} folds)."
            for note, count in recurring_notes.items()
        ]
        if method in criteria:
            sentences.insert(0, describe_tuning(criteria[method], folds))
        if sentences:
            lines.append(f"{method}: {' '.join(sentences)}")
    return lines
