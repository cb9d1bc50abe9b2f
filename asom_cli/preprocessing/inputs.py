"""The entry points for users' data: `fit`, `predict`, `init` and a config's dataset."""

from pathlib import Path

from asom_cli.errors import InputError
from asom_cli.preprocessing.dataset import Dataset
from asom_cli.preprocessing.directory_preprocessor import DirectoryPreprocessor
from asom_cli.preprocessing.preprocessor import Preprocessor
from asom_cli.preprocessing.sparse_preprocessor import SparsePreprocessor
from asom_cli.preprocessing.table_preprocessor import TablePreprocessor
from asom_cli.readers.formats import InputSource, open_input
from asom_cli.readers.matrices import SparseRows
from asom_cli.readers.options import FileOptions
from asom_cli.readers.table.table import Table


def create_preprocessor(content: Table | SparseRows | Path) -> Preprocessor:
    """Return an unfitted preprocessor for a reader's output."""
    if isinstance(content, Table):
        return TablePreprocessor()
    return SparsePreprocessor() if isinstance(content, SparseRows) else DirectoryPreprocessor()


def load_dataset(source: InputSource, options: FileOptions) -> Dataset:
    """Read and preprocess `source`, for callers that need no fitted preprocessor."""
    with open_input(source, options) as content:
        return create_preprocessor(content).fit_transform(content, options)


def transform_source(preprocessor: Preprocessor, source: InputSource, options: FileOptions) -> Dataset:
    """Read new rows from `source`, and transform them with a fitted `preprocessor`."""
    options = preprocessor.get_reading_options(options)
    with open_input(source, options, as_files=isinstance(preprocessor, DirectoryPreprocessor)) as content:
        if type(create_preprocessor(content)) is type(preprocessor):
            return preprocessor.transform(content, options)
    name = source if isinstance(source, Path) else "a DataFrame"
    raise InputError(
        f"The model was fitted on {preprocessor.input_description}, but {name} is another kind of input."
    )
