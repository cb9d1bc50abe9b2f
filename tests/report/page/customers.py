"""A synthetic customer table with missing values, an outlier and HTML markup in its names."""

import numpy as np
import pandas as pd

import asom_cli

N_ROWS = 400
MARKUP = "<img src=x onerror=alert(1)></script>"
OUTLIER_ROW = 7


def make_customers():
    rng = np.random.default_rng(0)
    group = rng.integers(0, 5, N_ROWS)
    table = pd.DataFrame(
        {
            "customer": [f"C{row:04}" for row in range(N_ROWS)],
            "spend": np.round(1500 + 900 * group + rng.normal(0, 200, N_ROWS), 2),
            MARKUP: np.round(group % 2 * 4 + rng.normal(10, 1, N_ROWS), 1),
            "joined": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(group % 3 * 400 + rng.integers(0, 200, N_ROWS), "D"),
            "born": 1960 + 8 * group + rng.integers(0, 9, N_ROWS),
            "discount": np.round(rng.uniform(0, 4, N_ROWS) + 5 * (group > 2), 1),
            "plan": np.where(
                rng.random(N_ROWS) < 0.9, np.array(["basic", "pro", "<b>max</b>"])[group % 3], "pro"
            ),
            "segment": np.array(list("vwxyz"))[group],
        }
    )
    table.loc[0, "customer"] = MARKUP
    table.loc[OUTLIER_ROW, MARKUP] = 4321.5
    for column in ("spend", "plan"):
        table.loc[rng.random(N_ROWS) < 0.1, column] = None
    return table


def fit_customers(output_directory, **options):
    table, csv_path = make_customers(), output_directory / "customers.csv"
    table.assign(discount=table["discount"].astype(str) + "%").to_csv(csv_path, index=False)
    return asom_cli.fit(csv_path, id="customer", label="segment", jobs=1, **options)


def read_labelled_customers(output_directory):
    return make_customers().join(pd.read_csv(output_directory / "labels.csv", keep_default_na=False))
