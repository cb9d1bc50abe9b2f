"""Build one study's tables, each as a DataFrame for CSV and JSON and as formatted text."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from itertools import chain, repeat
from pathlib import Path

import numpy as np
import pandas as pd

from asom_cli.metrics.significance import compare_with_baselines
from asom_cli.numeric.arrays import Matrix
from asom_cli.report.map_view import MapView
from asom_cli.report.results import Study
from asom_cli.report.tables.claims import (
    CLAIMS,
    DECISION_RULE,
    ClaimResult,
    describe_majority_comparison,
    evaluate_claims,
    evaluate_frozen_claims,
)
from asom_cli.report.tables.formatting import (
    UNDEFINED,
    format_interval,
    format_p_value,
    format_percentage,
    format_score,
    format_signed,
    join_names,
)
from asom_cli.report.tables.markup import Selector, TextTable, mark_best, write_tables, write_text
from asom_cli.report.tables.overlap import CLAIMED_ERROR_RATE, compute_overlap_errors, list_supporting_methods

CLASSES_PER_TABLE = 6
MAX_TABULATED_CLASSES = 60
MDE_NOTE = (
    "MDE is the minimum detectable effect: the smallest true mean difference that the test detects with 80% power. "
    "The confidence interval (CI) is not adjusted for the number of baselines, so it can exclude 0 where the "
    "corrected p is above 0.05."
)


@dataclass
class ResultTable:
    frame: pd.DataFrame
    text_tables: list[TextTable]
    has_per_row_data: bool = False
    """Whether each row describes its own data set, so that the study's footnotes do not apply."""

    def write_files(self, stem: Path, study: Study) -> None:
        """Write `stem`.csv, `stem`.md and `stem`.tex, each with the data statement of `study`."""
        study.write_csv(stem.with_suffix(".csv"), self.frame)
        footnotes_per_table = chain([study.footnotes], repeat([study.statement]))
        tables = [
            replace(
                table,
                title=study.format_title(table.title),
                notes=table.notes + ([] if self.has_per_row_data else footnotes),
            )
            for table, footnotes in zip(self.text_tables, footnotes_per_table, strict=False)
        ]
        write_tables(stem, tables, study.manifest["name"])


def build_study_tables(study: Study) -> dict[str, ResultTable]:
    """Return every score table that is defined for the study's labels and methods, by file stem."""
    tables = {"accuracy": build_accuracy_table(study)} if study.class_names else {}
    if study.class_names and study.proposed and study.baselines:
        tables["ttest"] = build_ttest_table(study)
    if (overlap_errors := compute_overlap_errors(study.scores.drop_references())) is not None:
        tables["overlap"] = build_overlap_table(study, overlap_errors)
    return tables | {
        "uncertainty": build_uncertainty_table(study),
        "measures": build_internal_metrics_table(study),
    }


def build_accuracy_table(study: Study) -> ResultTable:
    scores = study.scores
    frame = study.folds.groupby("method", sort=False)["accuracy"].agg(["mean", "std"]).join(scores.agreement)
    frame["clusters"] = scores.compute_means("clusters")
    above_chance_flags = [scores.is_above_chance(method) for method in frame.index]
    rows = [
        [
            *map(format_score, (row.mean, row.std, row.ari, row.nmi)),
            "yes" if is_above_chance else "no",
            _format_mean_count(row.clusters),
        ]
        for row, is_above_chance in zip(frame.itertuples(), above_chance_flags, strict=True)
    ]
    notes = [
        format_accuracy_note(study),
        "ARI (adjusted Rand index) and NMI (normalised mutual information) measure the agreement between clusters "
        "and classes: 1 is perfect, and an ARI of 0 is chance level. Both are computed on held-out samples. Above "
        "chance means that a permutation test rejects chance agreement (p < 0.05 in most repeats).",
    ]
    header = ["Accuracy", "Std", "ARI", "NMI", "Above chance", "Clusters"]
    tables = [
        build_method_table(
            study, "Accuracy", frame, header, rows, notes, best_selectors={0: max, 2: max, 3: max}
        )
    ]

    class_names, class_accuracy = study.class_names, _compute_class_accuracy(study)
    for start in range(0, min(len(class_names), MAX_TABULATED_CLASSES), CLASSES_PER_TABLE):
        class_slice = slice(start, start + CLASSES_PER_TABLE)
        title = "Accuracy per class" + (", continued" if start else "")
        notes = (
            []
            if start
            else ["The fraction of each class assigned correctly (eq. 12), pooled over all folds."]
        )
        if not start and len(class_names) > MAX_TABULATED_CLASSES:
            notes.append(f"Only the first {MAX_TABULATED_CLASSES} classes are shown; accuracy.csv has all.")
        rows = [list(map(format_score, row)) for row in class_accuracy[:, class_slice]]
        header = class_names[class_slice]
        best_selectors = dict.fromkeys(range(len(header)), max)
        tables.append(
            build_method_table(study, title, frame, header, rows, notes, best_selectors=best_selectors)
        )
    class_columns = pd.DataFrame(class_accuracy, frame.index, [f"class:{name}" for name in class_names])
    return ResultTable(
        frame.join(class_columns).assign(above_chance=above_chance_flags).reset_index(), tables
    )


def format_accuracy_note(study: Study) -> str:
    return (
        "Accuracy is the fraction of held-out samples assigned to their true class (eq. 13): the mean and standard "
        f"deviation over {study.scores.design}. {describe_majority_comparison(study.scores)}"
    )


def build_uncertainty_table(study: Study) -> ResultTable:
    method_groups = study.scores.drop_references().folds.groupby("method", sort=False)
    frame = method_groups.agg(
        mean=("uncertainty", "mean"),
        std=("uncertainty", "std"),
        input_mean=("uncertainty_input", "mean"),
        input_std=("uncertainty_input", "std"),
        folds=("uncertainty", "count"),
    )
    rows = [[*map(format_score, row[:4]), str(row[4])] for row in frame.itertuples(index=False)]
    notes = [
        "The fraction of held-out samples that are nearly equidistant from their two nearest centroids (eq. 14); "
        "lower is better. It is measured in the space that each method clusters, which favours a 2-D map, and in "
        "the input space. Folds with fewer than two clusters are undefined and excluded."
    ]
    header = ["Uncertainty", "Std", "Input space", "Std", "Folds"]
    table = build_method_table(
        study, "Uncertainty", frame, header, rows, notes, best_selectors={0: min, 2: min}
    )
    return ResultTable(frame.reset_index(), [table])


def build_ttest_table(study: Study) -> ResultTable:
    accuracies = study.scores.get_scores_by_method("accuracy")
    baseline_accuracies = {baseline: accuracies[baseline] for baseline in study.baselines}
    paired_tests = compare_with_baselines(
        accuracies[str(study.proposed)],
        baseline_accuracies,
        study.scores.repeats,
        study.scores.is_forward_chaining,
    )
    frame = pd.DataFrame([{"method": baseline, **asdict(test)} for baseline, test in paired_tests.items()])
    rows = [
        [
            baseline,
            format_signed(test.difference),
            format_interval(test.low, test.high),
            format_signed(test.t, 2),
            format_p_value(test.p),
            format_p_value(test.p_corrected),
            format_score(test.detectable),
        ]
        for baseline, test in paired_tests.items()
    ]
    header = ["Baseline", "Mean difference", "95% CI", "Uncorrected t", "Uncorrected p", "Corrected p", "MDE"]
    columns = ["method", "difference", "t", "p", "p_corrected", "low", "high", "folds", "detectable"]
    notes = [format_ttest_note(study), MDE_NOTE]
    return ResultTable(frame[columns], [TextTable("Paired t-tests", header, rows, notes)])


def format_ttest_note(study: Study) -> str:
    return (
        f"The mean difference is the accuracy of {study.proposed} minus the baseline's. A p-value is the probability "
        "of a difference at least this large between equally accurate methods. The verdict uses the corrected p, "
        "which accounts for overlapping training sets (Nadeau-Bengio) and for the number of baselines (Holm). The "
        "uncorrected p is from the paper's paired t-test over the folds"
        f"{' of the median repeat' if study.scores.repeats > 1 else ''}."
    )


def build_overlap_table(study: Study, overlap_errors: pd.DataFrame) -> ResultTable:
    rows = [
        [
            f"{row.overlapping:,}",
            format_score(row.wrong),
            format_score(row.wrong_elsewhere),
            f"{row.folds_reaching} of {row.folds}",
        ]
        for row in overlap_errors.itertuples()
    ]
    supporting_methods = join_names(list_supporting_methods(overlap_errors)) or "no method"
    notes = [
        f"The paper states that in every fold at least {CLAIMED_ERROR_RATE:.0%} of the samples in overlapping areas "
        f"are misclassified (section 7.2). Here that holds for {supporting_methods}. Samples are counted once per "
        "repeat, and folds without such samples are excluded."
    ]
    header = ["Overlapping", "Error rate", "Error rate elsewhere", f"Folds reaching {CLAIMED_ERROR_RATE:.0%}"]
    table = build_method_table(
        study, "Errors in overlapping areas", overlap_errors, header, rows, notes, best_selectors={}
    )
    return ResultTable(overlap_errors.reset_index(), [table])


def build_internal_metrics_table(study: Study) -> ResultTable:
    """Return the table of internal validation metrics, which require no labels."""
    fold_metrics = study.read_table("internal")
    method_groups = fold_metrics[~fold_metrics["method"].isin(study.scores.references)].groupby(
        "method", sort=False
    )
    frame = method_groups[["silhouette", "davies_bouldin", "noise"]].mean()
    frame["clusters"] = study.folds.groupby("method")["clusters"].mean()
    rows = [
        [*map(format_score, row[:3]), _format_mean_count(row[3])] for row in frame.itertuples(index=False)
    ]
    notes = [
        "Means over folds, on held-out samples in the input space, without labels. The silhouette coefficient, from "
        "-1 to 1, is high if samples are nearer to their own cluster than to the next. The Davies-Bouldin index is "
        "low if clusters are compact and well separated. Both favour spherical clusters. Noise is the fraction of "
        "unassigned samples."
    ]
    header = ["Silhouette", "Davies-Bouldin", "Noise", "Clusters"]
    table = build_method_table(
        study, "Internal validation metrics", frame, header, rows, notes, best_selectors={0: max, 1: min}
    )
    return ResultTable(frame.reset_index(), [table])


def build_verdict_table(study: Study) -> ResultTable | None:
    """Return the verdicts, or None if no claim is testable. Only the text tables include `frozen-reading`."""
    if not (claim_results := evaluate_claims(study)):
        return None
    tables = [
        _format_verdicts(results) for results in (claim_results, evaluate_frozen_claims(study)) if results
    ]
    tables[0].notes += [DECISION_RULE, MDE_NOTE]
    return ResultTable(pd.DataFrame([result.to_record() for result in claim_results]), tables)


def _format_verdicts(claim_results: list[ClaimResult]) -> TextTable:
    rows = [
        [
            CLAIMS[result.claim],
            result.verdict.outcome,
            result.verdict.rival or "",
            format_signed(result.verdict.test.difference),
            format_interval(result.verdict.test.low, result.verdict.test.high),
            format_score(result.verdict.test.detectable),
        ]
        for result in claim_results
    ]
    notes = [
        f"{CLAIMS[result.claim]}: {' '.join([result.conclusion, result.evidence, *result.remarks])}"
        for result in claim_results
    ]
    header = ["Claim", "Verdict", "Baseline", "Mean difference", "95% CI", "MDE"]
    return TextTable(f"Verdict on {claim_results[0].method}", header, rows, notes)


def build_class_table(study: Study) -> ResultTable:
    """Return each class's fraction of the samples and of the sum of asymmetric coefficients, Σa."""
    rows = [
        [
            class_record["name"],
            f"{class_record['objects']:,}",
            format_percentage(class_record["objects"] / study.data["objects"]),
            UNDEFINED
            if class_record["coefficient_share"] is None
            else format_percentage(class_record["coefficient_share"]),
        ]
        for class_record in study.data["classes"][:MAX_TABULATED_CLASSES]
    ]
    notes = ["A class's fraction of Σa is its total sample weight in the asymmetric map."]
    table = TextTable("Classes", ["Class", "Samples", "Fraction", "Fraction of Σa"], rows, notes)
    frame = pd.DataFrame(study.data["classes"], columns=["name", "objects", "coefficient_share"])
    return ResultTable(frame.rename(columns={"name": "class"}), [table])


def write_cluster_tables(study: Study, view: MapView) -> None:
    """Write `clusters.csv` and `clusters.md`. There is no LaTeX copy, because the cells are too wide."""
    headings = {
        "cluster": "Cluster",
        "size": "Samples",
        "share": "Fraction",
        "classes": "Classes",
        "features": "Marker features",
        "typical": "Most typical samples",
    }
    records = [
        (
            summary.cluster,
            summary.size,
            summary.fraction,
            *map("; ".join, (summary.classes, summary.marker_features, summary.typical_ids)),
        )
        for summary in view.summarise_clusters()
    ]
    frame = pd.DataFrame(records, columns=list(headings)).drop(
        columns=[] if study.class_names else ["classes"]
    )
    study.write_csv(study.directory / "clusters.csv", frame)
    rows = [
        [
            "Noise" if cluster < 0 else f"Cluster {cluster}",
            f"{cluster_size:,}",
            format_percentage(fraction),
            *text_cells,
        ]
        for cluster, cluster_size, fraction, *text_cells in frame.itertuples(index=False)
    ]
    title = study.format_title(f"Clusters of {view['method']}, fitted on all samples")
    table = TextTable(title, [headings[column] for column in frame], rows, study.footnotes)
    write_text(study.directory / "clusters.md", table.to_markdown())


def compute_confusion_matrix(study: Study, method: str) -> Matrix:
    """Return held-out counts pooled over folds, (n_classes, n_classes + 1). The last column is noise or unmatched."""
    return np.sum(study.scores.confusion_matrices[method], axis=0)


def _compute_class_accuracy(study: Study) -> Matrix:
    """Return the recall of each class, with shape (n_methods, n_classes)."""
    counts = np.array([compute_confusion_matrix(study, method) for method in study.methods])
    return counts.diagonal(axis1=1, axis2=2) / counts.sum(axis=2)


def build_method_table(
    study: Study,
    title: str,
    frame: pd.DataFrame,
    header: list[str],
    rows: list[list[str]],
    notes: list[str],
    *,
    best_selectors: Mapping[int, Selector],
) -> TextTable:
    """Prefix `rows` with the methods in `frame.index`, and highlight the proposed method.

    `best_selectors` has `min` or `max` for each column of `rows` whose best value is marked. References do not compete.
    """
    methods, rows = list(frame.index), [row.copy() for row in rows]
    method_rows = [
        row for method, row in zip(methods, rows, strict=True) if method not in study.scores.references
    ]
    for column, select in best_selectors.items():
        for row, cell in zip(
            method_rows, mark_best([row[column] for row in method_rows], select), strict=True
        ):
            row[column] = cell
    labelled_rows = [
        [study.format_method_label(method), *row] for method, row in zip(methods, rows, strict=True)
    ]
    proposed_index = methods.index(study.proposed) if study.proposed in methods else None
    return TextTable(title, ["Method", *header], labelled_rows, notes, proposed_index)


def _format_mean_count(mean: float) -> str:
    return UNDEFINED if np.isnan(mean) else f"{mean:.1f}"
