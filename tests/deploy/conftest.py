import subprocess

import pytest

from tests.e2e.conftest import own_home, start_server

__all__ = ["own_home", "start_server"]


@pytest.fixture
def start_program():
    processes = []

    def start(*command):
        processes.append(subprocess.Popen(list(map(str, command))))

    yield start
    for process in processes:
        process.terminate()
        process.wait()
