"""A small synthetic table with four well-separated clusters and every column type."""

import numpy as np
import pandas as pd

SIZES = [70, 60, 40, 30]


def customers(seed=0):
    rng = np.random.default_rng(seed)
    group = rng.permutation(np.repeat(np.arange(4), SIZES))
    frame = pd.DataFrame(
        {
            "code": [f"C{row_index:04d}" for row_index in range(len(group))],
            "age": (np.array([25, 25, 60, 60])[group] + rng.normal(0, 2, len(group))).round(1),
            "spend": (np.array([2000, 6000, 2000, 6000])[group] + rng.normal(0, 200, len(group))).round(2),
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, len(group)), "D"),
            "town": rng.choice(["Ur", "Uruk", "Kish"], len(group)),
            "group": np.array(list("abcd"))[group],
        }
    )
    frame.loc[[3, 9], "town"] = None
    return frame


OPTIONS = {"id": "code", "label": "group", "describe": ["town", "joined"], "jobs": 1}
FLAGS = ["--id", "code", "--label", "group", "--describe", "town", "--describe", "joined", "--jobs", 1]
