import pytest

from harness import free_port, wait_for
from nodes import Broker, Command, cluster_flags, wait_until_acquainted, wait_until_current
from tests.e2e.conftest import own_home, start_server

__all__ = ["own_home", "start_server"]


@pytest.fixture
def start_broker(tmp_path):
    brokers = []

    def start(*flags, **options):
        brokers.append(Broker(tmp_path / f"broker{len(brokers)}", *flags, **options))
        return brokers[-1].start()

    yield start
    for broker in brokers:
        broker.kill()


@pytest.fixture
def broker(start_broker):
    return start_broker()


@pytest.fixture
def three_brokers(start_broker):
    """One NATS cluster, whose JetStream has a leader."""
    routes = [f"nats://127.0.0.1:{free_port()}" for _ in range(3)]
    brokers = [start_broker(*cluster_flags(n, routes)) for n in range(3)]
    wait_for(lambda: all("memory" in (info := broker.ask("INFO")) and "error" not in info
                         for broker in brokers), "a leader")
    return brokers


@pytest.fixture
def start_nodes(broker, start_server):
    def start(*flags, count=3, **options):
        started = [start_server("--nats", broker.url, *flags, **options) for _ in range(count)]
        wait_until_current(started)
        return started
    return start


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
