"""Compressed, base64-encoded arrays for `map.json`. As text, a wide table's means would be larger than the table."""

import base64
import zlib
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from asom_cli.numeric.arrays import Matrix

MAX_FLOAT64_ELEMENTS = 1 << 16
"""Larger arrays are stored as float32 by default."""

type EncodedArray = dict[str, Any]


def encode_array(values: ArrayLike, dtype: str | None = None) -> EncodedArray:
    """Encode `values` as JSON, with little-endian elements of `dtype` "i4", "f4" or "f8"."""
    values = np.asarray(values)
    if dtype is None:
        use_float32 = values.size > MAX_FLOAT64_ELEMENTS and not (np.abs(values) > np.finfo("f4").max).any()
        dtype = "f4" if use_float32 else "f8"
    compressed_bytes = zlib.compress(values.astype(f"<{dtype}").tobytes(), 1)
    return {"dtype": dtype, "shape": list(values.shape), "zlib": base64.b64encode(compressed_bytes).decode()}


def decode_array(encoded: EncodedArray) -> Matrix:
    """Decode `encoded` into a read-only array."""
    buffer = zlib.decompress(base64.b64decode(encoded["zlib"]))
    return np.frombuffer(buffer, f"<{encoded['dtype']}").reshape(encoded["shape"])
