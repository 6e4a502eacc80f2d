"""Real brokers with dingerd nodes on them, and members that run libdinger."""
import contextlib
import json
import os
import shutil
import socket
import subprocess
import time

from harness import BIN, Client, free_port, wait_for
from http_harness import SHORT_MATCH, ask_admin, fetch, metrics
from storage_helpers import sql

STREAMS = [f"DINGER_{name}" for name in ("MODERATION", "MATCHES", "EVENTS", "KEYS")]
NATS_SERVER = shutil.which("nats-server", path=os.environ["PATH"] + ":/usr/sbin")


class Broker:
    def __init__(self, folder, *flags, jetstream=True):
        self.folder = folder
        self.flags = [str(flag) for flag in flags]
        if jetstream:
            self.flags += ["--jetstream", "--store_dir", str(folder / "store")]
        self.port = free_port()
        folder.mkdir()

    def start(self):
        """Starts it; after the first time, on the same port."""
        self.process = subprocess.Popen(
            [NATS_SERVER, "-a", "127.0.0.1", "-p", str(self.port), "--ports_file_dir", self.folder,
             "-l", self.folder / "log", *self.flags])
        ports = self.folder / f"nats-server_{self.process.pid}.ports"
        wait_for(lambda: Client.service_all() or ports.exists(), "the broker")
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

    def ask(self, api, body=None, timeout_s=1):
        """One request to JetStream's API. Returns {} if no answer comes in time."""
        payload = json.dumps(body).encode() if body else b""
        inbox = b"_INBOX." + os.urandom(8).hex().encode()
        with socket.create_connection(("127.0.0.1", self.port), timeout_s) as connection:
            connection.sendall(b'CONNECT {"verbose":false}\r\nSUB %s 1\r\nPUB $JS.API.%s %s %d\r\n'
                               b"%s\r\n" % (inbox, api.encode(), inbox, len(payload), payload))
            with connection.makefile("rb") as lines, contextlib.suppress(TimeoutError):
                for line in lines:
                    if line.startswith(b"MSG"):
                        return json.loads(lines.read(int(line.split()[-1])))
        return {}

    def stream(self, name):
        return wait_for(lambda: (info := self.ask(f"STREAM.INFO.{name}")).get("config") and info,
                        name)

    def delete_streams(self):
        for name in STREAMS:
            before = self.stream(name)["config"]["description"]

            def is_gone():
                info = self.ask(f"STREAM.INFO.{name}")
                if info.get("config", {}).get("description") == before:
                    return self.ask(f"STREAM.DELETE.{name}").get("success")
                return "config" in info or info.get("error", {}).get("code") == 404
            wait_for(is_gone, f"{name} to be deleted")


def exchange(link, commands=b""):
    """Returns once the broker has carried out the commands, with each subject and payload that it
    has sent until then. It also sends pings of its own, at any time."""
    link.write(commands + b"PING\r\n")
    link.flush()
    messages = []
    while (line := link.readline()) != b"PONG\r\n":
        assert line.startswith((b"MSG", b"PING")), line
        if line.startswith(b"MSG"):
            messages.append((line.split()[1], link.read(int(line.split()[-1]) + 2)[:-2]))
    return messages


def cluster_flags(n, routes):
    """For the broker that listens for other brokers at routes[n]."""
    return ("--name", f"b{n}", "--cluster_name", "test", "--cluster", routes[n],
            "--routes", ",".join(routes))


def prefix(node):
    return ask_admin(node, "/admin/status").json["node"]


def room_on(node, **plan):
    return ask_admin(node, f"/admin/rooms?node={prefix(node)}", "POST", plan).json


def finish_match(host):
    host.swing(host.swing(host.start()["next"]["turn"])["next"]["turn"])
    return host.expect("ended")["match"]


def match_on(node, name="Ann", **plan):
    return finish_match(node.join(room_on(node, rules=SHORT_MATCH, **plan)["code"], name=name))


def read_feed(node, cursor=0):
    """Every match after the cursor, and the next cursor."""
    matches = []
    while (page := ask_admin(node, f"/admin/matches?limit=100&after={cursor}").json)["matches"]:
        matches += page["matches"]
        cursor = page["cursor"]
    return matches, cursor


def feed_ids(node, cursor=0):
    return [match["match"] for match in read_feed(node, cursor)[0]]


def banned(node):
    return [ban["address"] for ban in ask_admin(node, "/admin/bans").json["bans"]]


def history_of(node):
    """All that must be the same on every node."""
    # The feed is read first, so that the rest has every match that it has.
    feed = read_feed(node)
    boards = fetch(node.web, "/api/leaderboard").json
    return {"feed": feed, "bans": ask_admin(node, "/admin/bans").json,
            "recent": fetch(node.web, "/api/matches").json["matches"],
            "boards": [boards[key] for key in ("parks", "teams", "longest")]}


def is_settled(node):
    """The metric of the outbox may be a second old, so the table is read too."""
    figures = metrics(node)
    return (figures["cluster_outbox"] == figures["cluster_stale_seconds"] == 0 and
            not sql(node.data, "SELECT 1 FROM outbox LIMIT 1"))


def wait_until_agreed(nodes, matches, timeout_s=60):
    """Returns the history that all give, which has each of these matches once and no other."""
    def agreed():
        time.sleep(0.1)
        first, *others = map(history_of, nodes)
        listed = sorted(match["match"] for match in first["feed"][0])
        return (listed == sorted(matches) and all(other == first for other in others) and
                all(map(is_settled, nodes)) and first)
    return wait_for(agreed, "the nodes to agree", timeout_s)


def play_in_order(nodes, play):
    """Returns a match of each node, in the history's order. That is the order of publishing, which
    is that of ending only if each is published before the next ends."""
    matches = []
    for node in nodes:
        matches.append(play(node))
        wait_until_agreed(nodes, matches)
    return matches


def wait_until_current(nodes):
    """Until each hears the others and has read every stream."""
    wanted = {"cluster_nodes": len(nodes) - 1, "cluster_nodes_silent": 0,
              "cluster_stale_seconds": 0}
    wait_for(lambda: all(wanted.items() <= metrics(node).items() for node in nodes), "every node")


def wait_until_published(node):
    wait_for(lambda: not sql(node.data, "SELECT 1 FROM outbox"), "the publishing")


def wait_until_acquainted(nodes):
    """Each node names the others to its spectators once it has heard from them."""
    wait_until_current(nodes)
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
