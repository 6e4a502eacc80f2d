"""What one operation of each feature costs, at a usual size and at ten times that size.

A stage is a server that has been filled to a size, and its `timed` methods are the operations.
"""

import contextlib
import dataclasses
import http.client
import itertools
import json
import os
import pathlib
import random
import resource
import signal
import sqlite3
import statistics
import subprocess
import sys
import threading
import time

import jwt

from rig import BUILD, DINGER, LOAD_CPU, Figure, Rig, cpu_seconds, memory_bytes, row
from rows_cluster import metric, seconds_until_settled, start_broker

HERE = pathlib.Path(__file__).parent
sys.path.append(str(HERE.parent / "e2e"))
from harness import AT_ONCE, Client, wait_for  # noqa: E402
from webhook_harness import Receiver  # noqa: E402
from websocket_harness import WebClient  # noqa: E402

ROUNDS = 5
NOISE = 1.5
SECRET = "a secret of at least thirty-two bytes"
# Debian 12's Node has WebSocket only with this flag.
NODE = ["node", "--experimental-websocket", "--no-warnings", HERE / "js_member.mjs"]
# Nothing is refused for its rate, and nobody is dropped for silence.
UNLIMITED = ["--trust", "127.0.0.0/8", "--absent-ms", 3600000, "--http-request-s", 3600,
             *(f"--{limit}-burst=1000000000"
               for limit in ("messages", "relays", "room-relays", "audience-relays", "room-bytes"))]


@dataclasses.dataclass
class Timing:
    label: str
    grows: int = 1  # By how much the job itself grows.
    repeats: int = 40  # In each round.
    payers: tuple = ("server",)  # The stage's processes that count, beside any command's.


def timed(label, **options):
    def mark(method):
        method.timing = Timing(label, **options)
        return method
    return mark


def ticket(account):
    return jwt.encode({"sub": account, "name": account, "exp": int(time.time()) + 3600}, SECRET)


def dinger(*words):
    subprocess.run([DINGER, *map(str, words)], stdout=subprocess.DEVNULL, check=True)


def next_line(process, asks=False):
    if asks:
        print(file=process.stdin, flush=True)
    if not process.stdout.readline():
        raise RuntimeError(f"{process.args} ended")


def leave(client):
    client.send("leave")
    client.wait_closed()
    client.vanish()


class Stage:
    def __init__(self, rig, scale):
        self.rig, self.scale, self.data, self.files = rig, scale, rig.folder(), rig.folder()
        self.numbers, self.links, self.bytes_each = itertools.count(), {}, {}
        self.fill()

    def size(self, usual):
        return usual * self.scale // (4 if self.rig.short else 1)

    def file(self, name, text):
        (self.files / name).write_text(text)
        return self.files / name

    def serve(self, *options, **rules):
        self.server = self.rig.dingerd(
            *UNLIMITED, "--ticket-secret-file", self.file("secret", SECRET), *options,
            "--admin-token-file", self.files / "secret",
            "--rules", self.file("rules.json", json.dumps(AT_ONCE | rules)), data=self.data)

    def program(self, *command):
        return self.rig.start(LOAD_CPU, *command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def ask(self, path, method="GET", body=None, address=None, **headers):
        address = address or self.server.admin
        if address not in self.links:
            self.links[address] = self.rig.enter_context(
                contextlib.closing(http.client.HTTPConnection(address)))
        self.links[address].request(method, path, body and json.dumps(body).encode(),
                                    {"Authorization": "Bearer " + SECRET, **headers})
        response = self.links[address].getresponse()
        answer = response.read()
        if response.status != 200:
            raise RuntimeError(f"{method} {path}: {answer.decode()}")
        return answer

    def stranger(self):
        return f"player-{next(self.numbers)}"

    def enter(self, request, account=None, udp=False, **fields):
        client = Client(int(self.server.game.split(":")[1])) if udp else WebClient(self.server.web)
        return client.enter(request, ticket=ticket(account or self.stranger()), **fields)

    def play(self, turns, account=None):
        host = self.enter("create", account, public=True)
        due = host.start()["next"]
        if not due["sealed"]:
            raise RuntimeError("the match is not ranked")
        for turn in range(turns):
            host.swing(due["turn"] + turn)
        match = host.expect("ended")["match"]
        leave(host)
        return match

    @contextlib.contextmanager
    def weighing(self, label, count):
        before = memory_bytes(self.server.pid)
        yield range(count)
        self.bytes_each[label] = (memory_bytes(self.server.pid) - before) / count

    def cpu_s(self, payers):
        commands = resource.getrusage(resource.RUSAGE_CHILDREN)
        return (commands.ru_utime + commands.ru_stime
                + sum(cpu_seconds(getattr(self, name).pid) for name in payers))

    def time_us(self, operation):
        timing = operation.timing
        before_s = self.cpu_s(timing.payers)
        for _ in range(timing.repeats):
            operation(self)
        return 1e6 * (self.cpu_s(timing.payers) - before_s) / timing.repeats


class Rooms(Stage):
    """2,000 open public rooms, 2,000 members in other rooms, 200 banned accounts, and 100 banned
    addresses."""

    def fill(self):
        self.serve()
        for _ in range(self.size(100)):
            self.ask("/admin/bans", "POST", {"address": self.address()})
        for _ in range(self.size(200)):
            self.ask("/admin/bans", "POST", {"account": self.stranger()})
        with self.weighing("a backend's room", self.size(2000)) as rooms:
            for _ in rooms:
                self.open_room(public=True, tag=f"pool-{next(self.numbers) % 4}")
        with self.weighing("a player with a ticket", self.size(2000)) as members:
            load = self.rig.load(self.server, rooms=len(members) // 4, players=4, spectators=0,
                                 swing_every_ms=0, seconds=3600, processes=1,
                                 ticket_secret=self.files / "secret")
            load.wait_until_joined()
        # Their keep-alives would be charged to the operations.
        load.process.send_signal(signal.SIGSTOP)
        self.closed = self.open_room()
        self.ask(f"/admin/rooms/{self.closed['id']}/close", "POST")
        self.host = self.enter("create", "host", udp=True, rules={"seats": 16})
        self.lobby = self.open_room(matches_max=1)

    def address(self):
        return "2001:db8:%x::/64" % next(self.numbers)

    def open_room(self, **plan):
        key = {"Idempotency-Key": f"key-{next(self.numbers)}"}
        return json.loads(self.ask("/admin/rooms", "POST", {"park": "classic", **plan}, **key))

    @timed("a room with a key, kept seats and a board")
    def create(self):
        self.open_room(accounts=[self.stranger() for _ in range(4)], board="cup", matches_max=1)

    @timed("a quick join by tag and a leave, UDP")
    def quick_join(self):
        leave(self.enter("quick_join", udp=True, tag="pool-1", park="classic"))

    @timed("a join by code and a leave, WebSocket")
    def join(self):
        leave(self.enter("join", code=self.lobby["code"]))

    # A list counts the rooms that pass its filter.
    @timed("a filtered list, HTTP", grows=2)
    def list_over_http(self):
        self.ask("/api/rooms?tag=pool-1&park=classic&open=true", address=self.server.web)

    @timed("a filtered list, UDP", grows=2)
    def list_over_udp(self):
        self.host.send("list", tag="pool-1", park="classic", open=True)
        self.host.expect("rooms")

    @timed("the admin's page after a room that closed")
    def page(self):
        self.ask(f"/admin/rooms?after={self.closed['number']}&limit=2")

    @timed("set_data")
    def set_data(self):
        self.host.send("set_data", data=self.stranger())
        self.host.expect("roster")

    @timed("a lock and an unlock")
    def lock(self):
        for locked in (True, False):
            self.host.send("lock", locked=locked)
            self.host.expect("roster")

    @timed("a fresh ticket and a sync")
    def renew(self):
        self.host.send("ticket", ticket=ticket("host"))
        self.host.send("sync", seq=self.host.events[-1]["seq"])
        self.host.expect("mark", "resumed")

    @timed("a join, a ban of its account and an unban", repeats=10)
    def ban_account(self):
        cheat = self.enter("join", account := self.stranger(), code=self.lobby["code"])
        self.ask("/admin/bans", "POST", {"account": account})
        cheat.expect("error", code="banned")
        cheat.vanish()
        self.ask(f"/admin/bans?account={account}", "DELETE")

    @timed("a ban of an address and an unban", grows=10, repeats=2)
    def ban_address(self):
        self.ask("/admin/bans", "POST", {"address": (address := self.address())})
        self.ask(f"/admin/bans?address={address}", "DELETE")

    @timed("a join and an erasure of its account", repeats=4)
    def erase(self):
        player = self.enter("join", account := self.stranger(), code=self.lobby["code"])
        self.ask(f"/admin/accounts/{account}", "DELETE")
        player.expect("error", code="kicked")
        player.vanish()
        wait_for(lambda: not metric(self.server, "erasures_pending"), "the erasure")

    @timed("/metrics")
    def metrics(self):
        self.ask("/metrics")

    @timed("the OpenAPI document")
    def openapi(self):
        self.ask("/api/openapi.json", address=self.server.web)


class Matches(Stage):
    """200 stored ranked matches, of which one account played half."""

    def fill(self):
        self.serve(turns_max=2)
        for number in range(self.size(200)):
            self.play(2, "regular" if number % 2 else None)
        self.host = self.enter("create", "regular", udp=True)
        self.c = self.program(BUILD / "bench/ask_boards", self.server.game, ticket("regular"))
        self.js = self.program(*NODE, "boards", "http://" + self.server.web, ticket("regular"))

    @timed("a board, JSON")
    def board_in_json(self):
        self.host.send("board", protocol=1)
        self.host.expect("board")

    @timed("a board, server and libdinger", payers=("server", "c"))
    def board_in_c(self):
        next_line(self.c, asks=True)

    @timed("a board, server and dinger-client", payers=("server", "js"), repeats=10)
    def board_in_js(self):
        next_line(self.js, asks=True)

    @timed("dinger leaders", repeats=4)
    def leaders(self):
        dinger("leaders", "--data", self.data, "--around", "regular")

    @timed("an account's totals and matches")
    def account(self):
        self.ask("/admin/accounts/regular")

    # An unban puts each of the account's matches on the boards again.
    @timed("a ban and an unban of that account", grows=10, repeats=10)
    def ban(self):
        self.ask("/admin/bans", "POST", {"account": "regular", "seconds": 600})
        self.ask("/admin/bans?account=regular", "DELETE")

    @timed("a match and an erasure of its player", repeats=4)
    def erase(self):
        self.play(2, account := self.stranger())
        self.ask(f"/admin/accounts/{account}", "DELETE")
        wait_for(lambda: not metric(self.server, "erasures_pending"), "the erasure")

    @timed("dinger verify of the store", grows=10, repeats=1)
    def verify(self):
        dinger("verify", "--data", self.data)


class Turns(Stage):
    """A sealed match of 100 turns, in a cluster."""

    def fill(self):
        _, url = start_broker(self.rig)
        self.serve("--nats", url, turns_max=self.size(100), outs=self.size(100))
        self.other = self.rig.dingerd("--nats", url, *UNLIMITED)
        self.match = self.play(self.size(100))
        for node in (self.server, self.other):
            seconds_until_settled(node, time.monotonic())
        wait_for(lambda: self.match.encode() in self.ask("/api/matches", address=self.other.web),
                 "the other node to have the match")

    @timed("dinger verify", grows=10, repeats=2, payers=())
    def verify(self):
        dinger("verify", self.match, "--data", self.data)

    @timed("dinger replay", grows=10, repeats=2, payers=())
    def replay(self):
        dinger("replay", self.match, "--data", self.data)

    @timed("a replay from its own node", grows=10, repeats=4)
    def fetch(self):
        self.ask("/api/matches/" + self.match, address=self.server.web)

    @timed("a replay from the stream", grows=10, repeats=4, payers=("server", "other"))
    def fetch_elsewhere(self):
        self.ask("/api/matches/" + self.match, address=self.other.web)


class Walls(Stage):
    """A park with 12 points in its wall, which is straight pieces and steps by turns."""

    def fill(self):
        pieces = 6 * self.scale
        wall = [{"spray_deg": round(90 * (piece + end) / pieces - 45, 3), "straight": bool(end),
                 "distance_ft": 350 + 15 * (piece % 2), "height_ft": 10 + 8 * (piece % 3)}
                for piece in range(pieces) for end in (0, 1)]
        self.park = self.file("park.json", json.dumps({"name": "steps", "wall": wall}))
        draw = random.Random(1)
        self.swings = self.file("swings.jsonl", "".join(json.dumps(
            {"exit_mph": draw.randint(90, 113), "launch_deg": draw.randint(10, 40),
             "spray_deg": draw.randint(-4400, 4400) / 100}) + "\n" for _ in range(1000)))
        self.serve("--park", self.park, turns_max=1000, outs=1000)
        self.hosts = {name: self.enter("create", udp=True, park="steps", public=True)
                      for name in ("server", "c", "js", "csharp")}
        codes = {name: host.joined["watch_code"] for name, host in self.hosts.items()}
        self.c = self.program(DINGER, "watch", codes["c"], "--server", self.server.game)
        self.js = self.program(*NODE, "watch", "http://" + self.server.web, codes["js"])
        self.csharp = self.program(
            "env", f"LD_LIBRARY_PATH={BUILD / 'lib'}", f"MONO_PATH={BUILD / 'csharp'}", "mono",
            BUILD / "bench/Spectator.exe", codes["csharp"], self.server.game)
        wait_for(lambda: metric(self.server, "spectators") == 3, "the spectators")
        self.turns = {name: itertools.count(host.start()["next"]["turn"])
                      for name, host in self.hosts.items()}

    def swing_before(self, name):
        self.hosts[name].swing(next(self.turns[name]), aim=next(self.numbers) % 21 / 10 - 1)
        if name != "server":
            next_line(getattr(self, name))

    @timed("dinger sim --batch of 1,000 swings", repeats=1, payers=())
    def simulate(self):
        dinger("sim", "--park", self.park, "--batch", self.swings)

    @timed("a sealed swing")
    def swing(self):
        self.swing_before("server")

    @timed("a room that is made, started and left", grows=10, repeats=10)
    def start(self):
        host = self.enter("create", park="steps")
        host.start()
        leave(host)

    @timed("a result in dinger watch", payers=("c",))
    def result_in_c(self):
        self.swing_before("c")

    @timed("a result in dinger-client", payers=("js",))
    def result_in_js(self):
        self.swing_before("js")

    @timed("a result in C#", payers=("csharp",))
    def result_in_csharp(self):
        self.swing_before("csharp")


class Audience(Stage):
    """20 spectators who ask for relays, on each transport."""

    def fill(self):
        self.serve()
        self.rooms = {}
        for udp in (True, False):
            host = self.enter("create", udp=udp)
            self.rooms[udp] = host, [
                self.enter("join", udp=udp, code=host.joined["watch_code"], relays=True)
                for _ in range(self.size(20))]

    @staticmethod
    def relay(host, audience):
        host.send("relay", data='{"aim":-0.3}')
        host.wait(lambda: all(each.inbox for each in audience), "the relay")
        for each in audience:
            each.inbox.clear()

    @timed("a relay, UDP", grows=10, repeats=20)
    def relay_over_udp(self):
        self.relay(*self.rooms[True])

    @timed("a relay, WebSocket", grows=10, repeats=20)
    def relay_over_websocket(self):
        self.relay(*self.rooms[False])


class Webhooks(Stage):
    """A backlog of 50,000, and a backend that answers one at a time."""

    def fill(self):
        with Rig() as own:
            own.dingerd(data=self.data)
        (self.data / "server.json").unlink()
        with contextlib.closing(sqlite3.connect(self.data / "dinger.db")) as database, database:
            database.executemany(
                "INSERT INTO webhooks (type, subject, room_data, unix_ms, running_ms)"
                " SELECT 2, 'ZZ-' || ?, '', 1, running_ms FROM node", zip(range(self.size(50000))))
        self.answers = threading.Semaphore(0)
        self.backend = self.rig.enter_context(Receiver(self.files))
        self.backend.answer = lambda hook: self.answers.acquire() and 200
        self.backend.listen()
        self.rig.callback(self.backend.shutdown)
        self.serve(*self.backend.flags)

    @timed("a delivery", repeats=10)
    def deliver(self):
        self.answers.release()
        sent = 17 + next(self.numbers)  # The server keeps 16 requests open.
        wait_for(lambda: len(self.backend.attempts) >= sent, "the next webhook")


def compare(kind, short):
    """The sizes take turns, so that a busy moment does not fall on one alone. A first round warms
    each up."""
    name = kind.__name__.lower()
    with Rig(short=short) as rig:
        rig.callback(Client.live.clear)
        stages = kind(rig, 1), kind(rig, 10)
        for operation in (each for each in vars(kind).values() if hasattr(each, "timing")):
            rounds = [[stage.time_us(operation) for stage in stages] for _ in range(1 + ROUNDS)]
            usual_us, tenfold_us = map(statistics.median, zip(*rounds[1:]))
            label = f"{name}: {operation.timing.label}"
            yield Figure(label, usual_us, "µs")
            yield Figure(f"{label}, at ten times", tenfold_us, "µs")
            yield Figure(f"{label}, ratio", tenfold_us / usual_us,
                         at_most=NOISE * operation.timing.grows)
        for label, size in stages[1].bytes_each.items():
            yield Figure(f"{name}: memory for {label}, at ten times", size, "bytes")


@row("features")
def features(rig):
    kinds = {kind.__name__.lower(): kind for kind in Stage.__subclasses__()}
    return [figure for name in os.environ.get("STAGES", "").split() or kinds
            for figure in compare(kinds[name], rig.short)]
