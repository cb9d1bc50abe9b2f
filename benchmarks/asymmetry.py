"""Measure the effect of asymmetry on DIR/battery and DIR/real.

`ranks` compares the paper's methods on all sets. `predictions` perturbs the real sets with dense features, and tests
the predictions of configs/conditions-real.yaml.
"""

import json
import shutil
import subprocess
from pathlib import Path

import pandas as pd

from benchmarks.battery import load_battery
from benchmarks.measure import ASOM, parse_arguments

# The results' config.yaml has paths relative to this directory, so it is not a temporary one.
SETS_DIRECTORY = Path("build/asymmetry")
DENSE_REAL_COLLECTIONS = ("cells-", "signals-", "tables-", "uci-")
SIMULATED_SETS = ("tables-waveform",)


def write_sets(data_directory):
    """Write every labelled set to `SETS_DIRECTORY`, with its classes in the column `class`, and return the paths."""
    shutil.rmtree(SETS_DIRECTORY, ignore_errors=True)
    SETS_DIRECTORY.mkdir(parents=True)
    for name, (X, labels) in load_battery(data_directory).items():
        # Noise samples get a missing class, so they are trained on and not scored.
        classes = pd.Series(labels, dtype="Int64").mask(labels < 0)
        frame = pd.DataFrame(X).add_prefix("x").assign(**{"class": classes})
        frame.to_csv(SETS_DIRECTORY / f"{name.replace('/', '-')}.csv", index=False)
    for path in data_directory.glob("real/*/*"):
        if path.parent.name != "unlabelled":
            shutil.copyfile(path, SETS_DIRECTORY / f"{path.parent.name}-{path.name}")
    return sorted(SETS_DIRECTORY.iterdir())


def rank_methods(files, results_directory):
    options = ["--label", "class", "--config", "asymmetry", "--out", results_directory / "asymmetry"]
    subprocess.run([ASOM, "compare", *files, *options], check=True)


def check_predictions(files, results_directory):
    paths = [
        str(path)
        for path in files
        if path.stem.startswith(DENSE_REAL_COLLECTIONS) and path.stem not in SIMULATED_SETS
    ]
    settings = {
        "dataset": {"kind": "file", "path": paths[0], "label": "class"},
        "sweep": {"dataset.path": paths},
    }
    overrides = [f"--set={key}={json.dumps(value)}" for key, value in settings.items()]
    output_directory = results_directory / "conditions-real"
    subprocess.run([ASOM, "run", "conditions-real", *overrides, "--out", output_directory], check=True)


def main():
    sections = {"ranks": rank_methods, "predictions": check_predictions}
    options = parse_arguments(__doc__, list(sections))
    if not (files := write_sets(options.data)):
        print(f"Skipped: {options.data} contains neither battery/ nor real/.")
        return
    for name in options.only:
        sections[name](files, options.out.parent)


if __name__ == "__main__":
    main()
