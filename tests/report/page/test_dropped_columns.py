"""A dropped column appears in neither `map.json` nor the report. The data is synthetic."""

import base64
import re
import zlib

import numpy as np
import pandas as pd

import asom_cli


def read_with_payloads(path):
    """Return the bytes of `path`, followed by those of its decompressed arrays."""
    content = path.read_bytes()
    payloads = re.findall(rb'"zlib": ?"([^"]+)"', content)
    return content + b"".join(zlib.decompress(base64.b64decode(payload)) for payload in payloads)


def test_dropped_column_names_and_values_are_absent_from_map_and_report(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(30, 3)).round(4), columns=["height", "weight", "secret_salary"])
    table["secret_name"] = [f"secret_person_{row}" for row in range(30)]
    table["secret_ward"] = np.tile(["secret_east", "secret_west"], 15)
    dropped = ["secret_salary", "secret_name", "secret_ward"]
    asom_cli.fit(table, drop=dropped, method="kmeans", clusters=2, map="2x2", jobs=1).save(tmp_path)
    for name in ("map.json", "report.html"):
        content = read_with_payloads(tmp_path / name)
        assert all(value.tobytes() in content for value in table["height"].to_numpy())
        assert not any(value.tobytes() in content for value in table["secret_salary"].to_numpy())
        assert b"secret" not in content
    assert "not listed: 3." in (tmp_path / "report.html").read_text(encoding="utf-8")
