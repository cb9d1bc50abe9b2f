"""Select a study's figures, and export them as files and as images for the HTML report."""

import base64
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from asom_cli.numeric.processes import is_fork_safe, open_process_pool
from asom_cli.report.figures import charts, map_figures
from asom_cli.report.figures.canvas import CaptionedFigure, save_figure, use_report_style
from asom_cli.report.map_view import MapView
from asom_cli.report.results import Study
from asom_cli.report.tables.sweep import Variant, get_primary_metric

CSS_PIXELS_PER_INCH = 100


@dataclass
class EmbeddedFigure:
    """A figure for the HTML report: a base64-encoded `png`, with `width` and `height` in CSS pixels."""

    file_stem: str
    title: str
    caption: str
    png: str
    width: int
    height: int


@contextmanager
def export_study_figures(
    study: Study, view: MapView, variants: list[Variant], n_jobs: int
) -> Iterator[Iterator[tuple[str, EmbeddedFigure]]]:
    """Start exporting the figures in up to `n_jobs` processes, and yield an iterator of (name, figure) pairs."""
    factories = dict(_list_figure_factories(study, view, variants))

    def export_by_name(name: str) -> tuple[str, EmbeddedFigure]:
        stem = study.directory / "figures" / name
        return name, export_figure(factories[name](), stem, is_synthetic=study.data["synthetic"])

    # Without fork, starting a worker process takes longer than rendering the figures.
    n_workers = min(n_jobs, len(factories)) if is_fork_safe() else 1
    with use_report_style(), open_process_pool(export_by_name, n_workers) as map_in_pool:
        yield map_in_pool(factories)


def _list_figure_factories(
    study: Study, view: MapView, variants: list[Variant]
) -> Iterator[tuple[str, Callable[[], CaptionedFigure]]]:
    # The slowest figure comes first, which balances the load between the workers.
    yield "components", partial(map_figures.draw_component_planes, view)
    yield get_primary_metric(study), partial(charts.draw_fold_scores, study)
    yield "umatrix", partial(map_figures.draw_umatrices, view)
    yield "hits", partial(map_figures.draw_hit_maps, view)
    yield "clusters", partial(map_figures.draw_cluster_map, view)
    yield "training", partial(charts.draw_training_curves, view)
    if study.class_names:
        yield "classes", partial(map_figures.draw_class_maps, view)
        yield "confusion", partial(charts.draw_confusion_matrix, study)
    if view["coefficients"]:
        yield "coefficients", partial(charts.draw_coefficient_histogram, view)
    if variants:
        yield "sweep", partial(charts.draw_sweep, study, variants)


def export_figure(captioned_figure: CaptionedFigure, stem: Path, *, is_synthetic: bool) -> EmbeddedFigure:
    """Write `stem`.png and `stem`.pdf, and return the PNG for embedding in the HTML report."""
    save_figure(captioned_figure.figure, stem, is_synthetic=is_synthetic)
    width, height = (
        round(inches * CSS_PIXELS_PER_INCH) for inches in captioned_figure.figure.get_size_inches()
    )
    png = base64.b64encode(stem.with_suffix(".png").read_bytes()).decode()
    return EmbeddedFigure(stem.name, captioned_figure.title, captioned_figure.caption, png, width, height)
