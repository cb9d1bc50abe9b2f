"""Synthetic result directories whose expected tables and verdicts are known."""

import json

import numpy as np
import pandas as pd

from asom_cli import SOM
from asom_cli.preprocessing.dataset import Dataset, create_features
from asom_cli.profiles.profiles import describe_map

PROPOSED = "asom+akmeans"
SPECIAL_CHARACTER_NAMES = ["<script>alert(1)</script>", "_a & b_c % $x^2^3$ | [red]", "=1+1 \\ {τ} #~"]
# Each method's scores are its mean plus a multiple of these zero-sum offsets, so every mean is exact.
FOLD_OFFSETS = np.array([-2, -1, 0, 1, 2]) / 100
ACCURACY = {"kmeans": 0.8, "som+kmeans": 0.5, "asom+kmeans": 0.55, PROPOSED: 0.6, "auto": 0.9}
UNCERTAINTY = {"kmeans": 0.4, "som+kmeans": 0.3, "asom+kmeans": 0.3, PROPOSED: 0.1, "auto": 0.05}
SWEEP = [
    ({"tau": "auto", "seed": 0}, ACCURACY),
    ({"tau": 0.45, "seed": 0}, ACCURACY | {PROPOSED: 0.85}),
    ({"tau": "auto", "seed": 1}, ACCURACY | {PROPOSED: 0.4}),
]


def make_fold_scores(accuracy=ACCURACY):
    frames = [
        pd.DataFrame(
            {
                "method": method,
                "fold": range(5),
                "accuracy": mean + FOLD_OFFSETS * (1 + index / 4),
                "uncertainty": UNCERTAINTY.get(method, 0.5) + FOLD_OFFSETS * (1 + index / 4),
                "uncertainty_input": 0.7 if method == PROPOSED else 0.4,
                "ari": mean / 2,
                "nmi": mean / 3,
                "clusters": 3,
            }
        )
        for index, (method, mean) in enumerate(accuracy.items())
    ]
    majority = pd.DataFrame({"method": "majority", "fold": range(5), "accuracy": 1 / 3, "clusters": 1})
    return pd.concat([*frames, majority], ignore_index=True)


def make_map_content(names, labelled=True, **map_settings):
    rng = np.random.default_rng(0)
    classes = np.repeat([0, 1, 2], 20)
    X = 4 * np.eye(3)[classes] + rng.normal(size=(60, 3))
    coefficients = rng.uniform(0.1, 1, 60)
    settings = {"shape": (4, 5), "epochs": 4, "random_state": 0, "n_jobs": 1} | map_settings
    maps_by_name = {}
    for name, weights in (("symmetric", None), ("asymmetric", coefficients)):
        som = SOM(**settings).fit(X, sample_weight=weights)
        maps_by_name[name] = som, som.predict(X)
    neuron_labels = som.prototypes_.argmax(axis=1)
    ids = np.array([f"{names[class_index]} {row}" for row, class_index in enumerate(classes)])
    labels = neuron_labels[som.predict(X)]
    return describe_map(
        Dataset("", X, create_features(names), ids, classes if labelled else None, names),
        maps_by_name,
        labels,
        neuron_labels,
        method=PROPOSED,
        coefficients=coefficients,
        energy=[1.0, 1.5, 1.4],
    )


def write_study(directory, names=("a", "b", "c"), *, accuracy=ACCURACY, sweep=None, labelled=True, **data):
    """Write a study in format 1. `sweep` lists (settings, accuracies), base first; `data` overrides the manifest's."""
    directory.mkdir(parents=True, exist_ok=True)
    folds = make_fold_scores(accuracy)
    if not labelled:
        folds = folds[folds["method"] != "majority"].assign(accuracy=np.nan, ari=np.nan, nmi=np.nan)
    folds.to_csv(directory / "folds.csv", index=False)
    internal_scores = folds[["method", "fold"]].assign(silhouette=0.25, davies_bouldin=1.5, noise=0.0)
    internal_scores.to_csv(directory / "internal.csv", index=False)
    if labelled:
        confusion_cells = [(0, 0, 4), (1, 1, 1), (1, 0, 3), (2, 2, 2), (2, -1, 2)]
        rows = [
            (method, fold, *confusion_cell)
            for method, fold in folds[["method", "fold"]].values
            for confusion_cell in confusion_cells
        ]
        confusion = pd.DataFrame(rows, columns=["method", "fold", "class", "predicted", "count"])
        # The counts of one method differ, so that a test can tell the methods' matrices apart.
        confusion.loc[confusion["method"] == "auto", "count"] *= 2
        confusion.to_csv(directory / "confusion.csv", index=False)
    if sweep:
        variants = [
            pd.DataFrame({"variant": index, **settings, **make_fold_scores(scores)})
            for index, (settings, scores) in enumerate(sweep)
        ]
        pd.concat(variants).to_csv(directory / "sweep.csv", index=False)
    classes = [{"name": name, "objects": 20, "coefficient_share": 1 / 3} for name in names]
    manifest = {
        "format": 1,
        "name": directory.name,
        "versions": {"asom": "0"},
        "seed": 0,
        "folds": 5,
        "clusters": 3,
        "methods": list(accuracy),
        "proposed": PROPOSED,
        "rivals": [name for name in accuracy if name not in (PROPOSED, "auto")],
        "ours": ["auto"],
        "swept": list(sweep[0][0]) if sweep else [],
        "data": {
            "title": f"Blobs {names[0]}",
            "objects": 60,
            "features": 3,
            "classes": classes if labelled else [],
            "synthetic": True,
            "complete": True,
            "notes": [f"A note on {names[1]}."],
            "duplicates": 0,
            "hashes": {},
        }
        | data,
        "notes": ["dbscan missed k."],
        "timings": {},
    }
    (directory / "manifest.json").write_text(json.dumps(manifest))
    (directory / "config.yaml").write_text(json.dumps({"methods": list(accuracy)}))
    (directory / "map.json").write_text(json.dumps(make_map_content(list(names), labelled)))
    return directory


def add_repeats(directory, repeats, frozen=None):
    """Convert the output of `write_study` to format 2, with `repeats` identical repeats."""
    manifest = json.loads((directory / "manifest.json").read_text())
    manifest |= {"format": 2, "repeats": repeats, "frozen": frozen}
    manifest["rivals"] = [name for name in manifest["rivals"] if name != frozen]
    (directory / "manifest.json").write_text(json.dumps(manifest))

    def read_with_repeats(file_name):
        table = pd.read_csv(directory / file_name, dtype=str).astype({"fold": int})
        return pd.concat(
            [table.assign(fold=table["fold"] + 5 * index, repeat=index) for index in range(repeats)]
        )

    read_with_repeats("folds.csv").to_csv(directory / "folds.csv", index=False)
    confusion = read_with_repeats("confusion.csv").drop(columns="repeat").assign(overlapping=1)
    confusion.to_csv(directory / "confusion.csv", index=False)
    if manifest["swept"]:
        (sweep := read_with_repeats("sweep.csv")).to_csv(directory / "sweep.csv", index=False)
        variants = pd.concat([confusion.assign(variant=index) for index in sweep["variant"].unique()])
        variants.to_csv(directory / "sweep-confusion.csv", index=False)
    return directory


def write_comparison(directory):
    """Write the result files of `asom compare` for random scores, on data sets with special characters."""
    methods = ["kmeans", "gmm", "dbscan", "som+kmeans", "asom+kmeans", PROPOSED, "auto", "mine_#1"]
    rng = np.random.default_rng(0)
    for stem, names in {"scores": methods, "references": ["majority"]}.items():
        index = pd.MultiIndex.from_product([SPECIAL_CHARACTER_NAMES, names], names=["dataset", "method"])
        scores = rng.uniform(-0.1, 1, (len(index), 3)).round(3)
        pd.DataFrame(scores, index, ["ari", "accuracy", "nmi"]).to_csv(directory / f"{stem}.csv")
    datasets = [
        {
            "name": name,
            "objects": 60,
            "features": 3,
            "classes": 3,
            "notes": [f"Excluded column number {index}."],
        }
        for index, name in enumerate(SPECIAL_CHARACTER_NAMES)
    ]
    manifest = {"format": 3, "folds": 5, "repeats": 1, "methods": methods, "references": ["majority"]}
    manifest |= {"rank_by": "ari", "datasets": datasets, "failed": {}}
    (directory / "manifest.json").write_text(json.dumps(manifest))
    method_entries = [*methods[:-1], {"name": methods[-1], "method": "pca+gmm", "pca": {"n_components": 2}}]
    (directory / "config.yaml").write_text(json.dumps({"name": "my_sets 100%", "methods": method_entries}))
    return directory
