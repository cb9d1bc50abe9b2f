import numpy as np
from matplotlib.figure import Figure

from asom_cli.profiles.array_encoding import decode_array, encode_array
from asom_cli.report.figures import drawing, map_figures
from asom_cli.report.map_view import MapView
from asom_cli.som.lattice import Lattice
from tests.report.examples import SPECIAL_CHARACTER_NAMES, make_map_content


def test_draw_umatrices_shares_one_colour_scale():
    content = make_map_content(SPECIAL_CHARACTER_NAMES)
    first_collection, second_collection = (
        ax.collections[0] for ax in map_figures.draw_umatrices(MapView(content)).figure.axes[:2]
    )
    values = [value for map_summary in content["maps"] for value in map_summary["umatrix"]]
    assert first_collection.get_clim() == second_collection.get_clim() == (min(values), max(values))


def test_colour_scales_exclude_single_outlier():
    content = make_map_content(SPECIAL_CHARACTER_NAMES)
    max_inlier = max(value for map_summary in content["maps"] for value in map_summary["umatrix"])
    component_planes = decode_array(content["maps"][-1]["planes"]).copy()
    component_planes[:, np.argmax(content["maps"][-1]["hits"])] = content["maps"][0]["umatrix"][3] = 1e6
    content["maps"][-1]["planes"] = encode_array(component_planes)
    cells = map_figures.draw_umatrices(MapView(content)).figure.axes[0].collections[0]
    assert cells.get_clim()[1] < 2 * max_inlier and cells.figure.axes[-1]._colorbar.extend == "max"
    ax = map_figures.draw_component_planes(MapView(content)).figure.axes[0]
    assert float(ax.get_title().split()[-1].replace(",", "")) < 20


def test_draw_clusters_gives_adjacent_clusters_different_colours():
    lattice, ax = Lattice(6, 12, "rect"), Figure().subplots()
    drawing.draw_clusters(ax, lattice, np.arange(72), np.ones(72))
    first_colours, second_colours = ax.collections[0].get_facecolors()[lattice.edges.T]
    assert (first_colours != second_colours).any(axis=1).all()
