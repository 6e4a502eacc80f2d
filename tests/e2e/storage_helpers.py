"""What the storage and history tests share."""
import json
import shutil
import sqlite3
from contextlib import closing

from harness import AT_ONCE, BIN, dinger
from http_harness import fetch

LONG_MATCH = {**AT_ONCE, "outs": 100, "turns_max": 1000, "turn_ms": 600000}


def sql(data, statement, *values):
    with closing(sqlite3.connect(data / "dinger.db")) as database, database:
        return database.execute(statement, values).fetchall()


def readiness(server):
    return fetch(server.web, "/readyz").status


def back_up(server, path):
    backup = dinger("backup", path, "--data", server.data)
    assert backup.returncode == 0, backup.stderr
    return path


def restore(server, backup):
    """As the manual says, with the server stopped."""
    for file in server.data.glob("dinger.db*"):
        file.unlink()
    shutil.copy(backup, server.data / "dinger.db")


def stored_events(data, match, bin=BIN):
    replay = dinger("replay", match, "--data", data, "--json", bin=bin)
    assert replay.returncode == 0, replay.stderr
    return [json.loads(line) for line in replay.stdout.splitlines()[1:]]


def verified(data, bin=BIN):
    """Returns the totals of a `dinger verify` that must pass."""
    verify = dinger("verify", "--data", data, "--json", bin=bin)
    assert verify.returncode == 0, verify.stderr
    return json.loads(verify.stdout)


def assert_includes(now, then, place):
    """A later release may add fields, and may change none."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert key in now, f"{place}.{key}"
            assert_includes(now[key], value, f"{place}.{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), place
        for index, value in enumerate(then):
            assert_includes(now[index], value, f"{place}[{index}]")
    else:
        assert now == then, place


class Player:
    """Plays match after match alone in a room, and keeps every event that it is sent."""

    def __init__(self, server, game="derby", rules=LONG_MATCH, **fields):
        self.server, self.game = server, game
        self.client = server.create(game=game, rules=rules, **fields)
        self.joined = self.client.joined
        self.epoch = self.joined["epoch"]
        self.events = self.client.events
        self.client.start()

    def turn(self):
        """The turn that is due, or None."""
        for event in reversed(self.events):
            if "next" in event or event["type"] == "ended":
                return (event.get("next") or {}).get("turn")

    def send_turn(self):
        turn = self.turn()
        if turn is None:
            self.client.send("start")
        elif self.game == "derby":
            zone = ("perfect", "nice", "sour", "miss")[turn % 4]
            self.client.send("swing", turn=turn, zone=zone, aim=turn % 7 / 7 - 0.5)
        else:
            self.client.send("throw", turn=turn, dx_px=turn % 5 * 20, dy_px=-300, duration_ms=180)
        return turn

    def play(self, turns=1):
        for _ in range(turns):
            turn = self.send_turn()
            event = self.client.expect("result", turn=turn) if turn else self.client.expect(
                "started")
            if not event["next"]:
                self.client.expect("ended")

    def finish(self):
        while self.turn():
            self.play()
        return self.events[-1]

    def resume(self):
        """Comes back after a restart, and is sent just what it missed."""
        self.client.vanish()
        self.client = self.server.client()
        self.client.events = self.events
        self.client.send("resume", token=self.joined["token"], epoch=self.epoch,
                         seq=self.events[-1]["seq"])
        resumed = self.client.expect("resumed")
        assert resumed["epoch"] != self.epoch
        self.epoch = resumed["epoch"]
        self.client.wait(lambda: self.events[-1]["seq"] >= resumed["latest_seq"], "what it missed")
        self.client.inbox.clear()

    def matches(self):
        """The events that it saw of each match, by id."""
        matches, current = {}, []
        for event in self.events:
            if event["type"] == "started":
                current = matches[event["match"]] = []
            current.append(event)
            if event["type"] == "ended":
                current = []
        return matches

    def assert_all_it_saw_is_stored(self, read_match):
        numbers = [event["seq"] for event in self.events]
        assert numbers == list(range(numbers[0], numbers[0] + len(numbers)))
        turns = [event["turn"] for event in self.events if event["type"] == "result"]
        assert turns == sorted(set(turns))
        for match, seen in self.matches().items():
            assert read_match(match)[:len(seen)] == seen
