import pytest

from asom_cli.report.comparison.outputs import write_comparison_report
from asom_cli.report.study import write_study_report
from tests.report.examples import SPECIAL_CHARACTER_NAMES, SWEEP, write_comparison, write_study


@pytest.fixture(scope="session")
def report_directory(tmp_path_factory):
    """The directory of a study with a sweep, special characters in its names and a full report. Read-only."""
    directory = write_study(tmp_path_factory.mktemp("study"), SPECIAL_CHARACTER_NAMES, sweep=SWEEP)
    write_study_report(directory)
    return directory


@pytest.fixture(scope="session")
def comparison_directory(tmp_path_factory):
    """The directory of a comparison with special characters in its names and a full report. Read-only."""
    directory = write_comparison(tmp_path_factory.mktemp("comparison"))
    write_comparison_report(directory)
    return directory
