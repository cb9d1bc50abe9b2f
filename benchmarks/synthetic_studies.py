"""Synthetic study data at the paper's full size, in the publishers' formats. For timing, never for results.

python -m benchmarks.synthetic_studies DIR
"""

import sys
from pathlib import Path

from asom_cli.studies.bow.source import UCI_HEADERS, DocumentLimits
from asom_cli.studies.bow.synthetic import write_collections
from asom_cli.studies.power.source import UCI_ROWS
from asom_cli.studies.power.synthetic import write_household


def write_power(data_dir):
    """Write 2,075,259 one-minute rows."""
    write_household(Path(data_dir), UCI_ROWS, step_minutes=1)


def write_bow(data_dir):
    """Write 48,791 documents, with UCI's vocabulary sizes and entries per document."""
    limits = DocumentLimits().model_dump()
    sizes = {
        name: (limits[name] or header.documents, header.words, header.entries / header.documents)
        for name, header in UCI_HEADERS.items()
    }
    write_collections(Path(data_dir), sizes)


if __name__ == "__main__":
    write_power(sys.argv[1])
    write_bow(sys.argv[1])
