"""Weka's ARFF files, read by the parser that scikit-learn vendors for OpenML."""

import re
from pathlib import Path

import pyarrow as pa

# scipy's parser, the only maintained alternative, reads neither string attributes nor sparse rows.
# This module is private, so a test pins the parts of it that are used here.
lazy from sklearn.externals import _arff

from asom_cli.readers.corruption import guard_file_read
from asom_cli.readers.limits import check_shape
from asom_cli.readers.options import FileOptions
from asom_cli.readers.table.delimited import get_code_page, read_utf8, record_encoding
from asom_cli.readers.table.table import Table, make_unique_names

_ATTRIBUTE = r"""(?im)^\s*@attribute\s+('[^']*'|"[^"]*"|[^\s{]++)\s*"""


def read_arff(path: Path, options: FileOptions) -> Table:
    """Read a dense or sparse ARFF file. Nominal and string attributes are declared as text."""
    with guard_file_read(path, "an ARFF file", _arff.ArffException, IndexError, TypeError):
        code_page = get_code_page(options.fitted_layout.encoding) if options.fitted_layout else None
        data, encoding = read_utf8(path, options.encoding, code_page)
        text = data.decode()
        # The parser has no date type, truncates integer attributes, and requires a single space after a keyword.
        text, attribute_count = re.subn(_ATTRIBUTE, r"@attribute \1 ", text)
        date_names = [name.strip("'\"") for name in re.findall(_ATTRIBUTE + r"date\b", text)]
        text = re.sub(_ATTRIBUTE + r"date\b.*", r"@attribute \1 string", text)
        text = re.sub(_ATTRIBUTE + r"(integer|real|numeric)\b.*", r"@attribute \1 numeric", text)
        check_shape(path, text.count("\n") - attribute_count, attribute_count)
        content = _arff.loads(re.sub(r"(?im)^@relation\s.*", "@relation table", text))
    names = make_unique_names([name for name, _ in content["attributes"]])
    attribute_types = [attribute_type for _, attribute_type in content["attributes"]]
    columns = {
        name: pa.chunked_array([values], pa.float64() if attribute_type == "NUMERIC" else pa.string())
        for name, attribute_type, values in zip(
            names, attribute_types, zip(*content["data"], strict=True), strict=False
        )
    }
    text_names = [
        name
        for name, attribute_type in zip(names, attribute_types, strict=True)
        if attribute_type != "NUMERIC" and name not in date_names
    ]
    table = Table(path, columns, kinds=dict.fromkeys(text_names, "text"))
    return record_encoding(table, data, encoding, options)
