import pytest

from tests.report.page import browsers
from tests.report.programs import require_program


@pytest.fixture(scope="session", params=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    name = request.param
    executable = require_program(name)
    with getattr(browsers, f"launch_{name}")(executable, tmp_path_factory.mktemp(name)) as tab:
        yield tab


@pytest.fixture
def tab(browser):
    """Yield the browser tab, and fail at teardown on any error, dialog or request that the page caused."""
    browser.unexpected_events.clear()
    yield browser
    assert browser.unexpected_events == []
