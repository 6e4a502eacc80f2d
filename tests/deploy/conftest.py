"""These tests use the end-to-end harness, with the programs as they are shipped."""
import subprocess

import pytest

from harness import FAST_BIN, Client, Server


@pytest.fixture
def start_server(tmp_path):
    servers = []

    def start(*flags, bin=FAST_BIN, **options):
        servers.append(Server(tmp_path / f"server{len(servers)}", *flags, bin=bin, **options))
        return servers[-1].start()

    yield start
    Client.live.clear()
    for server in servers:
        server.stop()


@pytest.fixture
def start_program():
    processes = []

    def start(*command):
        processes.append(subprocess.Popen(list(map(str, command))))

    yield start
    for process in processes:
        process.terminate()
        process.wait()
