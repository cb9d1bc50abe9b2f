"""Create, style and save the report's figures."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

DPI = 130
RC_PARAMS: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    # With a fixed title position, matplotlib does not measure every tick label.
    "axes.titley": 1.0,
    "grid.color": "#e4e6e9",
    "legend.frameon": False,
    # Embed TrueType fonts: publishers reject matplotlib's default, Type 3.
    "pdf.fonttype": 42,
}


@dataclass
class CaptionedFigure:
    figure: Figure
    title: str
    caption: str


@contextmanager
def use_report_style() -> Iterator[None]:
    """Apply `RC_PARAMS` over matplotlib's defaults, ignoring the user's matplotlibrc."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(RC_PARAMS)
        # The bundled font has no glyphs for some scripts; the HTML report and the tables still show such names.
        warnings.filterwarnings("ignore", "Glyph .* missing from font|Matplotlib currently does not support")
        yield


def create_figure(width: float, height: float) -> Figure:
    """Return a figure of `width` by `height` inches on an Agg canvas, without pyplot."""
    figure = Figure((width, height), DPI, layout="constrained")
    FigureCanvasAgg(figure)
    return figure


def save_figure(figure: Figure, stem: Path, *, is_synthetic: bool) -> None:
    """Write `stem`.png and `stem`.pdf without timestamps, so that the files are reproducible."""
    if is_synthetic:
        figure.suptitle("SYNTHETIC data", color="#b3261e", fontweight="bold")
    # Compute the layout once, because savefig would otherwise render each file twice.
    ConstrainedLayoutEngine(w_pad=0.06, h_pad=0.06).execute(figure)
    figure.set_layout_engine(None)
    stem.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(stem.with_suffix(".png"), metadata={"Software": None})
    figure.savefig(stem.with_suffix(".pdf"), metadata={"CreationDate": None})
