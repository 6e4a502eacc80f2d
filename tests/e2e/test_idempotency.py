"""An admin POST with an Idempotency-Key runs once."""
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from harness import wait_for
from http_harness import admin, ask_admin, metrics
from storage_helpers import sql

PLAN = {"public": True, "room_data": "cup"}


def create(server, key, plan=PLAN):
    return ask_admin(server, "/admin/rooms", "POST", plan, key)


def test_repeats_get_the_first_answer_at_once_later_and_after_a_crash(server):
    with ThreadPoolExecutor(16) as pool:
        [first] = set(pool.map(lambda _: create(server, "one").body, range(32)))
    room = create(server, "one").json
    assert room["open"] and metrics(server)["rooms"] == 1
    close = f"/admin/rooms/{room['id']}/close"
    assert ask_admin(server, close, "POST", key="two").status == 200
    server.kill()
    server.start()
    assert create(server, "one").body == first
    assert ask_admin(server, close, "POST", key="two").status == 200
    assert ask_admin(server, close, "POST", key="three").status == 404
    assert metrics(server)["rooms"] == 0


def test_a_key_belongs_to_one_request(server):
    assert create(server, "one").status == 200
    for other in (create(server, "one", {}),
                  ask_admin(server, "/admin/drain", "POST", PLAN, "one")):
        assert (other.status, other.json["code"]) == (422, "key_reused")
    for wrong in ("", "k" * 256, "\xe5"):
        assert "Idempotency-Key" in create(server, wrong).json["message"]
    assert (metrics(server)["rooms"], metrics(server)["draining"]) == (1, 0)


def test_a_room_is_never_stored_without_its_key(server):
    sql(server.data, "CREATE TRIGGER refuse BEFORE INSERT ON request_keys"
                     " BEGIN SELECT raise(FAIL, 'no keys'); END")
    assert create(server, "one").status == 503
    assert sql(server.data, "SELECT id FROM rooms") == []
    sql(server.data, "DROP TRIGGER refuse")
    wait_for(lambda: create(server, "one").status == 200, "the retry to succeed")
    assert metrics(server)["rooms"] == 1


def test_a_notice_is_sent_once_even_if_its_answer_cannot_be_stored(server):
    host = server.create()
    with closing(sqlite3.connect(server.data / "dinger.db")) as database:
        database.execute("BEGIN IMMEDIATE")
        for text in ("one", "one", "two"):
            assert ask_admin(server, "/admin/announce", "POST", {"text": text}, text).status == 200
    assert [host.expect("notice")["message"] for _ in range(2)] == ["one", "two"]


def test_keys_are_forgotten_after_a_day_or_beyond_their_bound(server):
    first = create(server, "one").json["id"]
    create(server, "two")
    server.stop()
    sql(server.data, "UPDATE node SET running_ms = running_ms + 86400000")
    assert create(server.start(), "one").json["id"] != first
    assert sql(server.data, "SELECT count(*) FROM request_keys") == [(1,)]

    sql(server.data, "INSERT INTO request_keys"
        " SELECT number + 499999, 'x', running_ms, '', 200, '', '', 0 FROM request_keys")
    admin(server, "create")
    assert sql(server.data, "SELECT count(*), max(number) - min(number) FROM request_keys") == [
        (2, 1)]
