"""A comparison's figures: the mean ranks with their intervals, and the critical-difference diagram."""

from matplotlib.figure import Figure

from asom_cli.metrics.ranks import find_nonsignificant_groups
from asom_cli.report.comparison.ranking import Ranking
from asom_cli.report.figures.canvas import CaptionedFigure, create_figure
from asom_cli.report.figures.charts import draw_intervals
from asom_cli.report.tables.markup import replace_unprintable

LINE_COLOUR, BAR_COLOUR = "#30343a", "#1f6fb2"
ROW_HEIGHT_INCHES = 0.24
BAR_SPACING = 0.45
MAX_NAME_LENGTH = 40


def draw_rank_intervals(ranking: Ranking) -> Figure:
    figure = create_figure(7, 0.3 * len(ranking.methods) + 0.9)
    ax = figure.subplots()
    draw_intervals(ax, ranking.intervals, list(map(ranking.format_method_label, ranking.methods)))
    ax.set_xlabel(f"Mean rank over {len(ranking.scores)} data sets (1 is best), with 95% CI")
    return figure


def draw_critical_difference(ranking: Ranking) -> CaptionedFigure:
    ranks, n_methods = ranking.ranks["mean_rank"].tolist(), len(ranking.methods)
    groups = find_nonsignificant_groups(ranking.tests, n_methods)
    n_left_labels, first_label_y = (n_methods + 1) // 2, 1.2 + BAR_SPACING * len(groups)
    figure = create_figure(9, 0.8 + ROW_HEIGHT_INCHES * (first_label_y + n_left_labels))
    ax = figure.add_subplot()
    margin = 0.04 * n_methods
    ax.set(xlim=(1 - margin, n_methods + margin), ylim=(first_label_y + n_left_labels - 0.5, 0), yticks=[])
    ax.set_xticks(range(1, n_methods + 1, n_methods // 20 + 1))
    ax.spines[["left", "bottom"]].set_visible(False)
    ax.spines["top"].set_visible(True)
    ax.xaxis.tick_top()
    ax.xaxis.set_label_position("top")
    ax.set_xlabel(f"Mean rank over {len(ranking.scores)} data sets (1 is best)")
    for index, (method, rank) in enumerate(zip(ranking.methods, ranks, strict=True)):
        is_left = index < n_left_labels
        label_x = 1 - margin if is_left else n_methods + margin
        label_y = first_label_y + index if is_left else first_label_y + n_methods - 1 - index
        ax.plot([rank, rank, label_x], [0, label_y, label_y], color=LINE_COLOUR, linewidth=0.9)
        label = f"  {replace_unprintable(method)[:MAX_NAME_LENGTH]} ({rank:.2f})  "
        ax.text(label_x, label_y, label, ha="right" if is_left else "left", va="center", parse_math=False)
    for group_index, (first_rank, last_rank) in enumerate(groups):
        bar_y = 0.6 + BAR_SPACING * group_index
        ax.plot([ranks[first_rank], ranks[last_rank]], [bar_y, bar_y], color=BAR_COLOUR, linewidth=4)
    caption = (
        "A bar joins methods that do not differ significantly (Wilcoxon signed-rank test, Holm-adjusted)."
    )
    return CaptionedFigure(figure, "Critical-difference diagram", caption)
