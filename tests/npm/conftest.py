import functools
import http.server
import threading

import pytest

from packages import install
from tests.browser.conftest import browser, page
from tests.cluster.conftest import broker, nodes, run, start_broker
from tests.deploy.conftest import start_program
from tests.e2e.conftest import own_home, server, start_server

__all__ = ["broker", "browser", "nodes", "own_home", "page", "run", "server", "start_broker",
           "start_program", "start_server"]


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    return install(tmp_path_factory.mktemp("project"), "dinger-client", "dinger-sim")


@pytest.fixture(scope="session")
def site(project):
    """HOST:PORT of a studio's own web server, which serves the project's folder."""
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=project)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as web:
        threading.Thread(target=web.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{web.server_port}"
        web.shutdown()
