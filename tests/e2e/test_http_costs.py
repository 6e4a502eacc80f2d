"""What one client can make the HTTP ports hold and compute."""
import collections
import select
import time

import pytest

from harness import AT_ONCE, wait_for
from http_harness import Stream, ask_admin, connect, fetch, metrics, play_match
from long_matches import (MEASURED, MIB, ask_without_reading, peak_bytes, read_pages, status_of,
                          store_long_match)
from storage_helpers import sql


@pytest.fixture
def server(start_server):
    return start_server("--http-request-s", 600, "--proxy", "127.0.0.9", **MEASURED)


def test_unread_requests_that_differ_in_nothing_relevant_share_an_answer(server):
    path, events, _ = store_long_match(server, 700)
    assert fetch(server.web, path).json["events"] == events
    before = peak_bytes(server)
    links = [ask_without_reading(server.web, f"{path}?x={n}&limit={n + 1}") for n in range(70)]
    assert ask_admin(server, "/admin/matches").status == 200
    assert [status_of(link) for link in links] == [200] * 70
    assert peak_bytes(server) - before < 32 * MIB


def test_unread_answers_are_bounded_for_an_address_and_in_all(server):
    path, _, cursors = store_long_match(server, 700)
    pages = (f"{path}?before={cursor}" for cursor in reversed(cursors))
    before = peak_bytes(server)

    def hoard(source, count):
        links = [ask_without_reading(server.web, next(pages), source) for _ in range(count)]
        hoarded.extend(links)
        return links
    hoarded = []
    assert collections.Counter(map(status_of, hoard("127.0.0.2", 12))) == {200: 8, 429: 4}
    assert fetch(server.web, path, source="127.0.0.3").status == 200
    assert fetch(server.web, "/api/matches", source="127.0.0.2").status == 200

    links = [link for n in range(70) for link in hoard(f"127.0.1.{n + 1}", 1)]
    assert ask_admin(server, "/admin/matches").status == 200
    statuses = collections.Counter(map(status_of, links))
    assert statuses.keys() == {200, 503} and statuses[200] <= 56
    assert ask_admin(server, path).status == 200
    assert peak_bytes(server) - before < 128 * MIB

    for link in hoarded:
        link.close()
    wait_for(lambda: fetch(server.web, path, source="127.0.0.2").status == 200, "the share back")


def test_an_address_waits_its_turn_and_delays_no_other(server):
    path, _, cursors = store_long_match(server, 400)
    began = time.monotonic()
    links = [ask_without_reading(server.web, f"{path}?before={cursor}", "127.0.0.9",
                                 "X-Forwarded-For: 192.0.2.1\r\n") for cursor in cursors[-140:]]
    assert status_of(links[-1]) == 429
    assert fetch(server.web, path).status == 200
    answered = select.select(links[:128], [], [], 0)[0]
    assert len(answered) <= 1 + 8 * (time.monotonic() - began) and len(answered) < 128


def test_a_very_long_match_is_never_loaded_whole(server):
    path, events, _ = store_long_match(server, 30000)
    before = peak_bytes(server)
    refusal = fetch(server.web, path)
    assert refusal.status == 413 and "?before=0" in refusal.json["message"]
    page = fetch(server.web, path + "?before=0").json
    assert page["more"] and page["events"] == events[-len(page["events"]):]
    assert peak_bytes(server) - before < 32 * MIB


def test_pages_give_every_event_of_one_match_and_none_of_another(server):
    other = "/api/matches/" + play_match(server).events[-1]["match"]
    path, events, cursors = store_long_match(server, 1200)
    assert read_pages(server.web, path) == events
    assert read_pages(server.web, other) == fetch(server.web, other).json["events"]
    running = "/api/matches/" + server.create().start()["match"]
    assert [event["type"] for event in read_pages(server.web, running)] == ["started"]
    latest = fetch(server.web, running + "?before=0").json["cursor"]
    for wrong in (f"{other}?before={cursors[5]}", f"{path}?before=3", f"{path}?before={latest}",
                  f"{running}?before={latest + 1}"):
        assert fetch(server.web, wrong).status == 404, wrong


def test_a_list_of_crowded_matches_is_cut_short_and_its_cursor_skips_none(server):
    matches = [play_match(server, public=True).events[-1]["match"] for _ in range(5)]
    sql(server.data, "WITH RECURSIVE n(id) AS (SELECT 2 UNION SELECT id + 1 FROM n WHERE id < 1000)"
        " INSERT INTO players SELECT match, id, name, ?, account, 0, 1, 0, 0, 1, 0, 0, 0"
        " FROM players, n", "\x01" * 128)
    assert len(fetch(server.web, "/api/matches").body) < 2 * MIB
    seen, cursor = [], 0
    while (page := ask_admin(server, f"/admin/matches?after={cursor}").json)["matches"]:
        seen += [match["match"] for match in page["matches"]]
        cursor = page["cursor"]
    assert seen == matches


def test_one_address_cannot_use_up_the_backlog_of_all_streams(start_server):
    server = start_server("--backlog-bytes-max", 64 * MIB, "--messages-per-second", 100000)
    host = server.create(rules={"turns_max": 1000, "outs": 100, **AT_ONCE})
    stalled = [Stream(server.web, host.joined["watch_code"], receive_bytes=2048, source=source)
               for source in ["127.0.0.2"] * 400 + ["127.0.0.3"]]
    turn = host.start()["next"]
    for _ in range(300):
        turn = host.swing(turn["turn"])["next"] or host.start()["next"]
    assert 0 < metrics(server)["spectators"] < 200
    assert stalled[-1].expect("started") and all(stalled[-1].expect("result") for _ in range(300))


@pytest.mark.parametrize("count", [1, 180])
def test_headers_may_be_16_kib_even_of_cookies(server, count):
    def status(size):
        cookies = "; ".join(f"c{n}=" + "v" * (15000 // count - 8) for n in range(count))
        head = f"GET / HTTP/1.1\r\nHost: localhost\r\nCookie: {cookies}".ljust(size - 4, "v")
        with connect(server.web) as link:
            link.sendall(head.encode() + b"\r\n\r\n")
            return status_of(link)
    assert [status(16384), status(16385)] == [200, 431]
