import json

import numpy as np
import pytest

from asom_cli.errors import InputError
from asom_cli.report.figures import map_figures
from asom_cli.report.map_view import MapView
from asom_cli.report.page.document import write_interactive_report
from asom_cli.storage.migrations.results import LATEST_FORMAT

DATE_VARIABLE = "joined (days since 1970)"
FORMAT_1_MAP = {
    "format": 1,
    "method": "auto",
    "objects": 3,
    "lattice": {"rows": 1, "cols": 3, "kind": "hex", "toroidal": False},
    "classes": ["a"],
    "maps": [
        {
            "name": "symmetric",
            "umatrix": [1, 2, 3],
            "hits": [2, 0, 1],
            "classes": [[[0, 2]], [], [[0, 1]]],
            "history": [1.0],
        }
    ],
    "neurons": [{"cluster": cluster, "objects": [], "features": []} for cluster in (0, 0, 1)],
    "clusters": [
        {
            "cluster": 0,
            "size": 2,
            "classes": [[0, 2]],
            "typical": ["x"],
            "features": [[DATE_VARIABLE, 0, 10]],
        },
        {"cluster": 1, "size": 1, "classes": [[0, 1]], "typical": ["z"], "features": [["age", 50, 40]]},
    ],
    "planes": [{"name": DATE_VARIABLE, "values": [0, None, 30]}],
    "coefficients": None,
    "energy": [],
}


def test_read_migrates_format_1_for_tables_and_figures(tmp_path):
    (tmp_path / "map.json").write_text(json.dumps(FORMAT_1_MAP))
    view = MapView.from_directory(tmp_path)
    assert [summary.marker_features for summary in view.summarise_clusters()] == [
        ["▼ joined: 1970-01-01 (overall 1970-01-11)"],
        ["▲ age: 50 (overall 40)"],
    ]
    assert view.neuron_clusters.tolist() == [0, 0, 1]
    np.testing.assert_array_equal(view.component_planes[0], [0, np.nan, 30])
    for draw_figure in (
        map_figures.draw_umatrices,
        map_figures.draw_cluster_map,
        map_figures.draw_component_planes,
    ):
        draw_figure(view).figure.draw_without_rendering()
    with pytest.raises(InputError, match="Run asom again"):
        write_interactive_report(tmp_path, "fit.html", view)


def test_read_rejects_newer_format(tmp_path):
    (tmp_path / "map.json").write_text(json.dumps(FORMAT_1_MAP | {"format": LATEST_FORMAT + 1}))
    with pytest.raises(InputError, match=f"has format {LATEST_FORMAT + 1}"):
        MapView.from_directory(tmp_path)
