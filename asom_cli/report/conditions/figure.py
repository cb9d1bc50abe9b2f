"""The figure of a conditions run: where each factor raises or lowers a score."""

import textwrap
from itertools import groupby

import numpy as np
from matplotlib.axes import Axes

from asom_cli.metrics.significance import SIGNIFICANCE_LEVEL
from asom_cli.report.colours import get_colour
from asom_cli.report.conditions.effects import METRIC_NAMES, ConditionsStudy
from asom_cli.report.figures.canvas import CaptionedFigure, create_figure
from asom_cli.report.tables.formatting import format_signed

COLOUR_LIMIT = 0.6
"""The absolute effect at which the colour scale saturates. It is fixed, so that figures are comparable."""
COLUMN_INCHES, ROW_INCHES, SCORE_PANEL_INCHES = 0.66, 0.36, 2.1
LABEL_CHARACTERS_PER_COLUMN = 10
REFERENCE_METHOD = "kmeans"


def draw_effects(study: ConditionsStudy, metric: str) -> CaptionedFigure:
    """Draw the scores of the first contrast's methods and of k-means, and a heatmap of all effects."""
    n_rows, n_columns = len(study.conditions), len(study.design.contrasts)
    widths = [SCORE_PANEL_INCHES, COLUMN_INCHES * n_columns]
    figure = create_figure(sum(widths) + 2.6, ROW_INCHES * n_rows + 1.5)
    score_axes, effect_axes = figure.subplots(1, 2, sharey=True, width_ratios=widths)
    _draw_scores(score_axes, study, metric)
    _draw_heatmap(effect_axes, study, metric)
    score_axes.set_yticks(range(n_rows), study.conditions, parse_math=False)
    name = METRIC_NAMES[metric]
    colorbar = figure.colorbar(effect_axes.images[0], ax=effect_axes, extend="both", aspect=30, pad=0.015)
    colorbar.set_label(f"← hurts      change in {name}      helps →")
    caption = (
        f"Left: the mean {name} of the methods in the legend, with 95% intervals. Right: the mean paired "
        f"difference that each factor makes. Blue helps and red hurts; an uncoloured cell has p ≥ {SIGNIFICANCE_LEVEL} "
        "(paired t-test, Holm-adjusted within its column)."
    )
    return CaptionedFigure(figure, f"The effect of each factor on the {name}", caption)


def _draw_scores(axes: Axes, study: ConditionsStudy, metric: str) -> None:
    contrast = study.design.contrasts[0]
    methods = [
        contrast.method,
        contrast.baseline,
        *([REFERENCE_METHOD] if REFERENCE_METHOD in study.methods else []),
    ]
    for index, method in enumerate(dict.fromkeys(methods)):
        means = study.means.xs(metric).xs(method, level="method")
        axes.errorbar(
            means["mean"],
            np.arange(len(means)) + 0.26 * (index - 1),
            xerr=(means["high"] - means["mean"]).fillna(0),
            fmt="osd"[index],
            markersize=4,
            color=("black", get_colour(1), get_colour(2))[index],
            label=method.replace("$", r"\$"),
        )
    axes.set(xlim=(-0.05, 1.05), xlabel=METRIC_NAMES[metric])
    axes.grid(axis="x")
    axes.set_yticks(np.arange(len(study.conditions)) + 0.5, minor=True)
    axes.grid(axis="y", which="minor")
    axes.tick_params(axis="y", which="both", length=0)
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0.1)


def _draw_heatmap(axes: Axes, study: ConditionsStudy, metric: str) -> None:
    contrasts = study.design.contrasts
    effects = [study.get_effects(metric, contrast.name) for contrast in contrasts]
    differences = np.column_stack([table["difference"] for table in effects])
    is_significant = np.column_stack([table["p_holm"] < SIGNIFICANCE_LEVEL for table in effects])
    axes.imshow(
        np.where(is_significant, differences, np.nan),
        "RdBu",
        vmin=-COLOUR_LIMIT,
        vmax=COLOUR_LIMIT,
        aspect="auto",
    )
    for (row, column), difference in np.ndenumerate(differences):
        colour = "white" if abs(difference) > 0.6 * COLOUR_LIMIT else "black"
        axes.text(
            column,
            row,
            format_signed(difference, 2),
            color=colour if is_significant[row, column] else "#767676",
            fontweight="bold" if is_significant[row, column] else "normal",
            ha="center",
            va="center",
            fontsize=8,
            in_layout=False,
        )
    levels = [textwrap.fill(contrast.level, LABEL_CHARACTERS_PER_COLUMN) for contrast in contrasts]
    axes.set_xticks(range(len(contrasts)), levels, fontsize=8, parse_math=False)
    centres, factors = [], []
    for factor, group in groupby(range(len(contrasts)), lambda index: contrasts[index].factor):
        columns = list(group)
        centres.append(np.mean(columns))
        factors.append(
            textwrap.fill(factor, (LABEL_CHARACTERS_PER_COLUMN - 1) * len(columns), break_long_words=False)
        )
        axes.axvline(columns[0] - 0.5, color="black", linewidth=0.8)
    factor_axis = axes.secondary_xaxis("top")
    factor_axis.set_xticks(centres, factors, fontweight="bold", fontsize=8, parse_math=False)
    factor_axis.tick_params(length=0)
    axes.tick_params(which="both", length=0)
    axes.spines[:].set_visible(True)
