import json

import pytest

from browser import Browser
from harness import AT_ONCE
from page import Page
from tests.cluster.conftest import broker, start_broker
from tests.e2e.conftest import own_home, start_server

__all__ = ["broker", "own_home", "start_broker", "start_server"]

# Every perfect swing clears this wall, and the heavy ball is down in about two seconds.
BACKYARD = {
    "name": "backyard",
    "gravity_scale": 2.5,
    "wall": [{"spray_deg": spray, "distance_ft": 120, "height_ft": 4} for spray in (-45, 45)],
}


def pytest_configure(config):
    config.addinivalue_line("markers", "main_path: a page's main path, also run in Firefox")


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    with Browser(tmp_path_factory.mktemp("browser")) as started:
        yield started


@pytest.fixture
def page(browser):
    """A new tab. An uncaught exception or a breach of the content policy fails the test."""
    tab = Page(browser)
    yield tab
    tab.close()
    faults, browser.faults = browser.faults, []
    assert not faults


@pytest.fixture
def start_backyard(start_server, tmp_path):
    """Starts a server with the backyard, short matches and any further flags."""
    park = tmp_path / "backyard.json"
    park.write_text(json.dumps(BACKYARD))
    rules = tmp_path / "rules.json"
    rules.write_text(json.dumps({"game": "derby", **AT_ONCE, "outs": 2, "turn_ms": 600000}))
    return lambda *flags: start_server("--park", park, "--rules", rules, *flags)


@pytest.fixture
def server(start_backyard):
    return start_backyard()
