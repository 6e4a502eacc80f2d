"""What an earlier release stored still opens, resumes and verifies. If this fails, mend the code:
users hold data like that in tests/stored/, which write_stored_data.py made."""
import json
import sqlite3
from contextlib import closing

import pytest

from http_harness import fetch
from storage_helpers import assert_includes, verified
from write_stored_data import STORED, THROW, WITH_TICKETS, ticket

# These depend on when and where a room is asked for.
CHANGING_FIELDS = ("at_ms", "epoch", "watch_url", "audience", "hit", "next")


def play_on(client, room):
    """Returns the result of one more turn."""
    if room["next"]:
        turn = client.expect("roster")["next"]
        assert (turn["turn"], turn["seed"]) == (room["next"]["turn"], room["next"]["seed"])
    else:
        turn = client.start(rules={"turn_ms": 600000})["next"]
    if room["game"] == "derby":
        return client.swing(turn["turn"])
    client.send("throw", turn=turn["turn"], **THROW)
    return client.expect("result", turn=turn["turn"])


def checked_turns(data):
    totals = verified(data)
    return totals["turns"] + totals["skipped"]


@pytest.mark.parametrize("name", ["0.1.0", "format-2"])
def test_stored_data_opens_resumes_and_verifies(name, start_server, tmp_path):
    data = tmp_path / "server0/data"
    data.mkdir(parents=True)
    with closing(sqlite3.connect(data / "dinger.db")) as database:
        database.executescript((STORED / f"{name}.sql").read_text("utf-8"))
    lines = [json.loads(line) for line in (STORED / f"{name}.jsonl").read_bytes().splitlines()]
    rooms = [line for line in lines if "room" in line]
    pages = [line for line in lines if "path" in line]
    turns = sum(event["type"] == "result"
                for page in pages for event in page["answer"].get("events", ()))
    assert checked_turns(data) == turns > 0

    server = start_server(**WITH_TICKETS)
    for page in pages:
        assert_includes(fetch(server.web, page["path"]).json, page["answer"], page["path"])
    for line in rooms:
        then = {key: value for key, value in line["room"].items() if key not in CHANGING_FIELDS}
        assert_includes(server.join(then["watch_code"]).joined, then, then["watch_code"])

    for line in (line for line in rooms if line["seat"]):
        room, seat = line["room"], line["seat"]
        client = server.client().enter("resume", token=seat["token"])
        assert_includes(client.joined, seat, "seat")
        result = play_on(client, room)
        score_before = room["team_score"] if room["next"] else 0
        assert result["team_score"] == score_before + result["score"]
        turns += 1

        name = room["players"][0]["name"]
        if "request" in line:
            again = server.create(ticket=ticket(name), request=line["request"])
            assert_includes(again.joined, seat, "seat")
        assert server.join(seat["code"], ticket=ticket(name)).joined["player"] == seat["player"]
    assert checked_turns(data) == turns


def test_a_released_match_keeps_its_people_through_a_second_restart(start_server, tmp_path):
    data = tmp_path / "server0/data"
    data.mkdir(parents=True)
    with closing(sqlite3.connect(data / "dinger.db")) as database:
        database.executescript((STORED / "0.1.0.sql").read_text("utf-8"))
    seat = json.loads((STORED / "0.1.0.jsonl").read_bytes().splitlines()[0])["seat"]
    server = start_server(**WITH_TICKETS)
    ann = server.client().enter("resume", token=seat["token"])
    ann.swing(ann.expect("roster")["next"]["turn"], "miss")
    ann.send("leave")
    ann.wait_closed()
    server.kill()
    again = server.start().join(seat["code"], ticket=ticket("Ann")).joined
    assert again["player"] == seat["player"] == again["host"]
