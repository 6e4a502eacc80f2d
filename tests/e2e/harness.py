"""Starts real servers, and plays against them in JSON over Debian's python3-enet.

It shares no code with libdinger, so it also shows that the protocol page is enough.
"""
import contextlib
import itertools
import json
import os
import random
import signal
import socket
import subprocess
import time
from pathlib import Path

import enet

ROOT = Path(__file__).resolve().parents[2]
# The sanitized programs, unless a test is about speed or size.
BIN = ROOT / os.environ.get("TEST_BUILD", "build/san") / "bin"
FAST_BIN = ROOT / "build/bin"
PATIENCE_S = 30
# Rules under which a match goes as fast as its players do.
AT_ONCE = {"show_ms": 0, "pause_ms": 0}

# A shell's background job ignores Ctrl-C, and every program that a test starts would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def wait_for(condition, what, timeout_s=PATIENCE_S):
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return value


@contextlib.contextmanager
def frozen(process):
    """The process has stopped when the block begins, and goes on when it ends."""
    process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, process.pid, os.WSTOPPED)
    try:
        yield
    finally:
        process.send_signal(signal.SIGCONT)


def dinger(*arguments, bin=BIN, **options):
    """Runs the command to its end, and returns the finished process with its output as text."""
    options.setdefault("timeout", 120)
    return subprocess.run([bin / "dinger", *map(str, arguments)], capture_output=True, text=True,
                          **options)


# Below the kernel's own range, so that no client's socket takes a port while its server restarts.
# Each pytest worker has a thousand of its own, and begins anywhere in them.
FIRST_PORT = 12000 + 1000 * (int(os.environ.get("PYTEST_XDIST_WORKER", "gw15")[2:]) % 16)
PORTS = (FIRST_PORT + count % 1000 for count in itertools.count(random.randrange(1000)))


def free_port():
    """One that is free for both TCP and UDP."""
    for port in itertools.islice(PORTS, 1000):
        with socket.socket() as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
            with contextlib.suppress(OSError):
                tcp.bind(("127.0.0.1", port))
                udp.bind(("127.0.0.1", port))
                return port
    raise AssertionError("no port is free")


class Server:
    """A dingerd on free ports. `game`, `web` and `admin` are HOST:PORT."""

    def __init__(self, folder, *flags, bin=BIN, **popen_options):
        self.folder = Path(folder)
        self.data = self.folder / "data"
        self.log_path = self.folder / "dingerd.log"
        self.flags = [str(flag) for flag in flags]
        self.bin = bin
        self.popen_options = popen_options
        self.game, self.web, self.admin = (f"127.0.0.1:{free_port()}" for _ in range(3))
        self.process = None
        self.folder.mkdir(parents=True, exist_ok=True)

    def start(self):
        """Starts it; after the first time, on the same ports."""
        command = [self.bin / "dingerd", "--data", self.data]
        for flag, address in (("--listen", self.game), ("--http", self.web),
                              ("--admin", self.admin)):
            if flag not in self.flags:
                command += [flag, address]
        with open(self.log_path, "ab") as log:
            self.process = subprocess.Popen(command + self.flags, stdin=subprocess.DEVNULL,
                                            stdout=log, stderr=log, **self.popen_options)
        facts = wait_for(self._facts, "the server to start")
        self.game, self.web, self.admin = facts["game"], facts["web"], facts["admin"]
        self.key = facts["key"]
        self.port = int(self.game.rsplit(":", 1)[1])
        return self

    def _facts(self):
        assert self.process.poll() is None, self.log()
        try:
            facts = json.loads((self.data / "server.json").read_text())
        except FileNotFoundError:
            return None
        return facts if facts["pid"] == self.process.pid else None

    def log(self):
        return self.log_path.read_text(errors="replace")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        """Stops it as Ctrl-C does. A sanitizer's finding or a crash fails the test."""
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGINT)
        try:
            status = self.process.wait(PATIENCE_S)
        finally:
            self.kill()
        assert status in (0, -signal.SIGKILL), self.log()

    def client(self, **options):
        return Client(self.port, **options)

    def create(self, name="Ann", **fields):
        """A client that has made a room; its `joined` is kept."""
        return self.client().enter("create", name=name, **fields)

    def join(self, code, name="Bo", **fields):
        return self.client().enter("join", code=code, name=name, **fields)

    def run_timers_for(self, ms):
        """Returns once the server has run every timer that was due within this time."""
        idler = self.create(rules={"turn_ms": ms, "turns_max": 1}, stay=True)
        idler.start()
        idler.expect("result", timed_out=True)


class Client:
    """One JSON connection. Waiting on any client services all of them."""

    live = []

    def __init__(self, port, host="127.0.0.1", source="127.0.0.1"):
        self.host = enet.Host(enet.Address(source.encode(), 0), 1, 1, 0, 0)
        self.peer = self.host.connect(enet.Address(host.encode(), port), 1)
        self.inbox = []  # Received, and not yet taken by expect().
        self.events = []  # Every event received.
        self.joined = None
        self.connected = False
        self.reason = None  # ENet's disconnect data, once disconnected.
        Client.live.append(self)
        self.wait(lambda: self.connected or self.reason is not None, "a connection")

    @staticmethod
    def service_all():
        for client in Client.live:
            client.service()

    def service(self):
        while (event := self.host.service(0)).type != enet.EVENT_TYPE_NONE:
            if event.type == enet.EVENT_TYPE_CONNECT:
                self.connected = True
            elif event.type == enet.EVENT_TYPE_DISCONNECT:
                self.connected, self.reason = False, event.data
            else:
                self.take_message(json.loads(event.packet.data))

    def take_message(self, message):
        self.inbox.append(message)
        if message["type"] == "joined":
            self.joined = message
        elif "seq" in message:
            self.events.append(message)

    def wait(self, condition, what, timeout_s=PATIENCE_S):
        deadline = time.monotonic() + timeout_s
        while True:
            Client.service_all()
            if value := condition():
                return value
            assert time.monotonic() < deadline, f"gave up waiting for {what}; have {self.inbox}"
            time.sleep(0.002)

    def send_bytes(self, data):
        self.peer.send(0, enet.Packet(data, enet.PACKET_FLAG_RELIABLE))
        self.host.flush()

    def send(self, type, **fields):
        if type in ("create", "join", "quick_join", "resume", "list"):
            fields.setdefault("protocol", 1)
        self.send_bytes(json.dumps({"type": type, **fields}, ensure_ascii=False).encode())

    def expect(self, *types, timeout_s=PATIENCE_S, **fields):
        """Takes messages up to the first of these types with these values, and returns it.

        An error that was not asked for fails the test.
        """
        def take():
            while self.inbox:
                message = self.inbox.pop(0)
                if message["type"] in types and fields.items() <= message.items():
                    return message
                assert message["type"] != "error", message
            return None
        return self.wait(take, f"{types} {fields}", timeout_s)

    def refused(self, type, **fields):
        """Sends a message, and returns the error that answers it."""
        self.send(type, **fields)
        return self.expect("error")

    def enter(self, type, **fields):
        self.send(type, **fields)
        self.expect("joined", "resumed")
        return self

    def start(self, **fields):
        self.send("start", **fields)
        return self.expect("started")

    def swing(self, turn, zone="perfect", **fields):
        self.send("swing", turn=turn, zone=zone, **fields)
        return self.expect("result", turn=turn)

    def wait_closed(self):
        self.wait(lambda: self.reason is not None, "a disconnect")
        return self.reason

    def hang_up(self):
        """Disconnects without leaving the room."""
        self.peer.disconnect()
        self.wait_closed()

    def vanish(self):
        """Goes silent, as a killed app does."""
        Client.live.remove(self)
