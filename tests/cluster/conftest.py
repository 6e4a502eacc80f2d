import pytest

from nodes import Broker, Command, wait_until_acquainted
from tests.e2e.conftest import own_home, start_server

__all__ = ["own_home", "start_server"]


@pytest.fixture
def start_broker(tmp_path):
    brokers = []

    def start(*flags):
        brokers.append(Broker(tmp_path / f"broker{len(brokers)}", *flags))
        return brokers[-1].start()

    yield start
    for broker in brokers:
        broker.kill()


@pytest.fixture
def broker(start_broker):
    return start_broker()


@pytest.fixture
def nodes(broker, start_server):
    """Three servers that know of each other."""
    started = [start_server("--nats", broker.url) for _ in range(3)]
    wait_until_acquainted(started)
    return started


@pytest.fixture
def run(tmp_path):
    commands = []

    def start(*arguments):
        commands.append(Command(tmp_path / f"output{len(commands)}", *arguments))
        return commands[-1]

    yield start
    for command in commands:
        command.process.kill()
        command.process.wait()
