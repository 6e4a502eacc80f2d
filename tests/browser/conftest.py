import json
import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

from harness import AT_ONCE
from page import Page
from tests.e2e.conftest import own_home, start_server

__all__ = ["own_home", "start_server"]

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage"]
# Every perfect swing clears this wall, and the heavy ball is down in about two seconds.
BACKYARD = {
    "name": "backyard",
    "gravity_scale": 2.5,
    "wall": [{"spray_deg": spray, "distance_ft": 120, "height_ft": 4} for spray in (-45, 45)],
}


@pytest.fixture(scope="session")
def driver():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    # Chromium refuses to start its sandbox as root.
    for flag in FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument(flag)
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as chrome:
        yield chrome


@pytest.fixture
def page(driver):
    """A new tab. An uncaught exception or a breach of the content policy fails the test."""
    first_tab = driver.current_window_handle
    driver.switch_to.new_window("tab")
    yield Page(driver)
    faults = [entry for entry in driver.get_log("browser")
              if entry["level"] == "SEVERE" and entry["source"] != "network"]
    driver.close()
    driver.switch_to.window(first_tab)
    assert not faults


@pytest.fixture
def server(start_server, tmp_path):
    park = tmp_path / "backyard.json"
    park.write_text(json.dumps(BACKYARD))
    rules = tmp_path / "rules.json"
    rules.write_text(json.dumps({"game": "derby", **AT_ONCE, "outs": 2}))
    return start_server("--park", park, "--rules", rules)
