"""A real broker with dingerd nodes on it, and members that run libdinger."""
import json
import os
import shutil
import socket
import subprocess

from harness import BIN, free_port, wait_for

NATS_SERVER = shutil.which("nats-server", path=os.environ["PATH"] + ":/usr/sbin")


class Broker:
    def __init__(self, folder, *flags):
        self.folder = folder
        self.flags = [str(flag) for flag in flags]
        self.port = free_port()
        folder.mkdir()

    def start(self):
        """Starts it; after the first time, on the same port."""
        self.process = subprocess.Popen(
            [NATS_SERVER, "-a", "127.0.0.1", "-p", str(self.port), "--ports_file_dir", self.folder,
             "-l", self.folder / "log", *self.flags])
        ports = self.folder / f"nats-server_{self.process.pid}.ports"
        wait_for(ports.exists, "the broker")
        self.url = f"nats://127.0.0.1:{self.port}"
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def connect(self):
        """A bare connection that speaks NATS's text protocol."""
        connection = socket.create_connection(("127.0.0.1", self.port), timeout=30)
        stream = connection.makefile("rwb")
        stream.readline()
        stream.write(b'CONNECT {"verbose":false}\r\n')
        return stream


def wait_until_acquainted(nodes):
    """Each node names the others to its spectators once it has heard from them."""
    for node in nodes:
        host = node.create(stay=True)

        def knows_all():
            fan = node.join(host.joined["watch_code"])
            fan.send("leave")
            return len(fan.joined.get("nodes", [])) == len(nodes) - 1
        wait_for(knows_all, "the nodes to hear of each other")
        host.send("leave")
        host.wait_closed()


class Command:
    """A `dinger` command left running, with its output in a file."""

    def __init__(self, path, *arguments):
        self.path = path
        with open(path, "wb") as output:
            self.process = subprocess.Popen([BIN / "dinger", *map(str, arguments)], stdout=output)

    def messages(self):
        lines = self.path.read_text().split("\n")[:-1]
        return [json.loads(line) for line in lines]

    def events(self):
        return [message for message in self.messages()
                if "seq" in message and message["type"] != "joined"]

    def wait_for_seq(self, seq):
        wait_for(lambda: any(m.get("seq", 0) >= seq for m in self.messages()), f"event {seq}")
