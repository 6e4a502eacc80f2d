import pytest

from harness import Client, Server


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    """No test reads or writes the user's own servers, keys or history."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    yield
    Client.live.clear()


@pytest.fixture
def start_server(tmp_path):
    """Starts a dingerd with the flags given. Each must have stopped cleanly by the test's end."""
    servers = []

    def start(*flags, **options):
        servers.append(Server(tmp_path / f"server{len(servers)}", *flags, **options))
        return servers[-1].start()

    yield start
    failures = []
    for server in servers:
        try:
            server.stop()
        except AssertionError as failure:
            failures.append(failure)
    assert not failures


@pytest.fixture
def server(start_server):
    return start_server()
