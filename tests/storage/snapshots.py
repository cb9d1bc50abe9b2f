"""Snapshots of the stored keys of each format. `python -m tests.storage.snapshots` writes the current format's."""

import json
import sys
from pathlib import Path

from asom_cli.storage.declarations import ESTIMATORS, FORMAT, MODEL_FILE, RECORDS, ROWS_FILE, STATE_FILE

SNAPSHOT_PATH = Path(__file__).with_name("stored_keys") / f"format-{FORMAT}.json"


def list_stored_keys():
    declarations = [MODEL_FILE, ROWS_FILE, STATE_FILE, *RECORDS.values(), *ESTIMATORS.values()]
    return {declaration.stored_name: " ".join(sorted(declaration.attributes)) for declaration in declarations}


if __name__ == "__main__":
    if SNAPSHOT_PATH.exists() and "--unreleased" not in sys.argv:
        sys.exit(
            f"{SNAPSHOT_PATH} exists. Raise FORMAT, or pass --unreleased if no release has format {FORMAT}."
        )
    SNAPSHOT_PATH.write_text(json.dumps(list_stored_keys(), indent=1, sort_keys=True) + "\n")
