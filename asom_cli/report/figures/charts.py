"""The report's charts of scores, asymmetric coefficients and training history."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from asom_cli.metrics.verdict import CONTRADICTED, NOT_SUPPORTED, SUPPORTED
from asom_cli.report.colours import NOISE_COLOUR, get_colour
from asom_cli.report.figures.canvas import CaptionedFigure, create_figure
from asom_cli.report.figures.drawing import (
    FOREGROUND_COLOUR,
    MAX_LEGEND_ENTRIES,
    add_legend,
    create_class_legend_entries,
    create_legend_handle,
    create_tick_locator,
    format_label,
    get_marker,
    wrap_label,
)
from asom_cli.report.map_view import MapView
from asom_cli.report.results import MAJORITY, Study
from asom_cli.report.tables.confusion import NO_CLASS_LABEL, crop_confusion_matrix, describe_confusion_matrix
from asom_cli.report.tables.intervals import compute_score_intervals
from asom_cli.report.tables.sweep import Variant, get_primary_metric

PROPOSED_COLOUR, BASELINE_COLOUR, PROJECT_METHOD_COLOUR = get_colour(5), get_colour(0), get_colour(2)
OUTCOME_STYLES = {
    SUPPORTED: (get_colour(2), "^"),
    NOT_SUPPORTED: (NOISE_COLOUR, "o"),
    CONTRADICTED: (get_colour(5), "v"),
}
MAX_VARIANTS = 60
MAX_ANNOTATED_CLASSES = 12


def draw_fold_scores(study: Study) -> CaptionedFigure:
    metric, intervals = get_primary_metric(study), compute_score_intervals(study)
    scores = study.scores.get_scores_by_method(metric)
    figure = create_figure(7, 0.3 * len(scores) + 0.9)
    ax = figure.subplots()
    for row, (method, values) in enumerate(scores.items()):
        # Offset the folds vertically, so that equal scores do not overlap.
        y_positions = row + np.linspace(-0.3, 0.3, len(values))
        ax.plot(
            values, y_positions, "o", color=_get_method_colour(study, method), markersize=4, alpha=0.55, mew=0
        )
    draw_intervals(ax, intervals, list(map(study.format_method_label, scores)))
    ax.set_xlabel(f"{metric.capitalize()} on held-out samples: folds, mean and 95% CI")
    caption = "One dot per fold. The diamond is the mean, and the bar its 95% confidence interval."
    return CaptionedFigure(figure, f"{metric.capitalize()} per fold", caption)


def draw_intervals(ax: Axes, intervals: pd.DataFrame, labels: list[str]) -> None:
    """Draw one row per label: the `mean` of `intervals` as a diamond, with a bar from `low` to `high`."""
    rows = np.arange(len(labels))
    ax.hlines(rows, intervals["low"], intervals["high"], color=FOREGROUND_COLOUR, linewidth=1.3, zorder=3)
    ax.plot(intervals["mean"], rows, "D", color=FOREGROUND_COLOUR, markersize=4.5, zorder=3)
    _set_row_labels(ax, [wrap_label(label, 44) for label in labels])


def draw_confusion_matrix(study: Study) -> CaptionedFigure:
    method = study.proposed or study.methods[0]
    counts, fractions = crop_confusion_matrix(study, method)
    labels = [format_label(name, 22) for name in study.class_names[: len(counts)]]
    n_columns = counts.shape[1]
    side_inches, margin_inches = min(max(0.42 * n_columns, 2.6), 6), 0.065 * max(map(len, labels))
    figure = create_figure(side_inches + margin_inches + 1.6, side_inches + 0.7 * margin_inches + 0.9)
    ax = figure.subplots()
    mesh = ax.pcolormesh(fractions, cmap="Blues", vmin=0, vmax=1, edgecolors="white", linewidth=0.5)
    if len(labels) <= MAX_ANNOTATED_CLASSES:
        for row, column in zip(*np.nonzero(counts), strict=True):
            text_colour = "white" if fractions[row, column] > 0.55 else FOREGROUND_COLOUR
            text = f"{counts[row, column]:,}"
            ax.text(column + 0.5, row + 0.5, text, ha="center", va="center", size=8, color=text_colour)
    has_long_labels = 1.2 * margin_inches > side_inches / n_columns
    tick_style = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if has_long_labels else {}
    ax.set_xticks(np.arange(n_columns) + 0.5, [*labels, NO_CLASS_LABEL][:n_columns], **tick_style)  # type: ignore[arg-type]
    ax.set_yticks(np.arange(len(labels)) + 0.5, labels)
    ax.set(xlabel="Predicted class", ylabel="True class", title=format_label(method))
    ax.set(ylim=(len(labels), 0), aspect="equal")
    ax.spines[:].set_visible(False)
    figure.colorbar(mesh, label="Fraction of the true class", ticks=[0, 0.5, 1], format=PercentFormatter(1))
    return CaptionedFigure(figure, "Confusion matrix", describe_confusion_matrix(study, method, counts))


def draw_coefficient_histogram(view: MapView) -> CaptionedFigure:
    histogram = view["coefficients"]
    counts = np.array(histogram["counts"])
    figure = create_figure(7, max(2.9, 0.2 * min(len(counts), MAX_LEGEND_ENTRIES) + 0.6))
    ax = figure.subplots()
    edges, stacked_counts = histogram["edges"], counts.cumsum(axis=0)
    ax.stairs(stacked_counts[-1], edges, fill=True, color=NOISE_COLOUR)
    for class_index in reversed(range(min(len(counts), MAX_LEGEND_ENTRIES))):
        ax.stairs(stacked_counts[class_index], edges, fill=True, color=get_colour(class_index))
    ax.set(xlabel="Asymmetric coefficient a", ylabel="Samples", xscale=histogram["scale"], xlim=(edges[0], 1))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.tick_params(which="minor", labelbottom=False)
    ax.yaxis.set_major_locator(create_tick_locator(integer=True))
    if view["classes"]:
        add_legend(ax, *create_class_legend_entries(view["classes"]))
    caption = (
        f"The sample weights of the asymmetric map (eq. 2): from {histogram['min']:.3g} to {histogram['max']:.3g}, "
        f"with median {histogram['median']:.3g}."
    )
    if histogram["min"] == histogram["max"]:
        caption += " All are equal, so the asymmetric map equals the symmetric map."
    return CaptionedFigure(figure, "Distribution of the asymmetric coefficients", caption)


def draw_training_curves(view: MapView) -> CaptionedFigure:
    energy = view["energy"]
    figure = create_figure(7.6 if energy else 4.6, 2.9)
    axes = figure.subplots(1, 2 if energy else 1, squeeze=False)[0]
    for index, map_summary in enumerate(view["maps"]):
        _draw_curve(axes[0], map_summary["history"], index, f"{map_summary['name'].capitalize()} SOM")
    axes[0].set(xlabel="Epoch", ylabel="Quantization error", title="Training the map")
    axes[0].legend()
    caption = "The quantization error at the start of each epoch; the first point is the initialization."
    if energy:
        _draw_curve(axes[1], energy, 2, "")
        axes[1].set(xlabel="Iteration", ylabel="Energy (eq. 11)", title="Asymmetric k-means")
        caption += (
            " The energy is not monotonic, because the cluster coefficients η change between iterations."
        )
    return CaptionedFigure(figure, "Training", caption)


def draw_sweep(study: Study, variants: list[Variant]) -> CaptionedFigure:
    metric, visible_variants = get_primary_metric(study), variants[:MAX_VARIANTS]
    methods = list(
        dict.fromkeys(method for variant in visible_variants for method in variant.scores.folds["method"])
    )
    labels = [wrap_label(variant.label, 48) for variant in visible_variants]
    line_count = max(label.count("\n") for label in labels) + 1
    figure = create_figure(9, max((0.14 * line_count + 0.1) * len(labels), 0.2 * len(methods)) + 0.9)
    ax = figure.subplots()
    means = np.array([variant.scores.compute_means(metric).reindex(methods) for variant in visible_variants])
    reserved_colours = {MAJORITY: NOISE_COLOUR, study.proposed: FOREGROUND_COLOUR}
    handles = []
    for index, method in enumerate(methods):
        colour, marker = reserved_colours.get(method, get_colour(index)), get_marker(index)
        handles.append(create_legend_handle(colour, marker))
        marker_size, zorder = (7, 3) if method == study.proposed else (5, 2)
        ax.plot(means[:, index], range(len(labels)), marker, color=colour, ms=marker_size, zorder=zorder)
    _set_row_labels(ax, labels)
    ax.set_xlabel(f"Mean {metric} on held-out samples")
    add_legend(ax, handles, [format_label(study.format_method_label(method)) for method in methods])
    caption = f"Each method's mean {metric} under each variant."
    if len(visible_variants) < len(variants):
        caption += f" Only the first {MAX_VARIANTS} variants are shown."
    return CaptionedFigure(figure, "Sweep", caption)


def draw_interpretations(variants_by_study: dict[str, list[Variant]]) -> Figure:
    """Draw a forest plot of the mean accuracy differences: one panel per study, one row per interpretation."""
    labels = list(
        dict.fromkeys(variant.label for variants in variants_by_study.values() for variant in variants)
    )
    # Sort by the number of changed settings, then alphabetically, which groups the values of one setting.
    labels.sort(key=lambda label: (label.count("="), label))
    labels = [wrap_label(label, 48) for label in labels]
    figure = create_figure(3.6 + 1.7 * len(variants_by_study), 0.29 * len(labels) + 1.2)
    axes = figure.subplots(1, len(variants_by_study), sharey=True, squeeze=False)[0]
    for ax, (study_name, variants) in zip(axes, variants_by_study.items(), strict=True):
        ax.axvline(0, color=FOREGROUND_COLOUR, linewidth=0.8)
        for variant in variants:
            verdict, row = (
                variant.claim_results["accuracy"].verdict,
                labels.index(wrap_label(variant.label, 48)),
            )
            colour, marker = OUTCOME_STYLES[verdict.outcome]
            ax.plot([verdict.test.low, verdict.test.high], [row, row], color=colour, linewidth=1.2)
            ax.plot(verdict.test.difference, row, marker, color=colour, markersize=5)
        ax.set_title(study_name)
        ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        _set_row_labels(ax, labels)
    axes[0].tick_params(axis="y", labelsize=8)
    figure.supxlabel("Mean accuracy difference, proposed method minus deciding baseline, with 95% CI", size=9)
    handles = [create_legend_handle(*style) for style in OUTCOME_STYLES.values()]
    figure.legend(
        handles, list(OUTCOME_STYLES), loc="outside upper right", ncols=len(handles), handletextpad=0.1
    )
    return figure


def _get_method_colour(study: Study, method: str) -> str:
    if method == study.proposed:
        return PROPOSED_COLOUR
    if method in study.scores.references:
        return NOISE_COLOUR
    return PROJECT_METHOD_COLOUR if method in study.manifest["ours"] else BASELINE_COLOUR


def _set_row_labels(ax: Axes, labels: list[str]) -> None:
    ax.set_yticks(range(len(labels)), labels)
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.grid()


def _draw_curve(ax: Axes, values: list[float], style_index: int, label: str) -> None:
    steps = np.arange(1, len(values) + 1)
    marker_interval = max(1, len(values) // 25)
    colour, marker = get_colour(style_index), get_marker(style_index)
    ax.plot(steps, values, color=colour, marker=marker, ms=3.5, markevery=marker_interval, label=label)
    ax.xaxis.set_major_locator(create_tick_locator(integer=True))
    ax.yaxis.set_major_locator(create_tick_locator())
    ax.ticklabel_format(axis="y", useOffset=False)
