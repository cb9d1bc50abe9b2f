"""The numbers behind a study's heat map, curves and distributions."""

import numpy as np
import pandas as pd

from asom_cli.profiles.array_encoding import decode_array
from asom_cli.report.map_view import MapView


def build_profile_frame(view: MapView) -> pd.DataFrame:
    """Return one row per feature and cluster. Only the features that have a histogram have quartiles."""
    partition, distributions = view["partitions"][0], view["distributions"]
    statistics = {name: decode_array(partition[name]) for name in ("count", "mean", "std")}
    n_features, n_groups = statistics["mean"].shape
    quartiles = np.full((n_features, n_groups, 3), np.nan)
    quartiles[distributions["variables"]] = decode_array(distributions["quartiles"])
    statistics |= dict(zip(("q1", "median", "q3"), np.moveaxis(quartiles, 2, 0), strict=True))
    # Group 0 is the noise, which is cluster -1.
    groups = np.flatnonzero(partition["sizes"])
    features = list(map(view.get_variable_label, range(n_features)))
    index = pd.MultiIndex.from_product([features, groups - 1], names=["feature", "cluster"])
    frame = pd.DataFrame({name: values[:, groups].ravel() for name, values in statistics.items()}, index)
    return frame.astype({"count": int}).reset_index()
