"""The web port: files, the public API, event streams, and their bounds."""
import contextlib
import json

import pytest

from harness import AT_ONCE, ROOT, wait_for
from http_harness import Stream, ask_admin, connect, fetch, metrics, play_match, short_rules

STATIC = ROOT / "client-stub/web/static"


def test_the_page_is_built_in_under_a_strict_policy(server):
    pages = {"/": "index.html", "/watch/ANY": "watch.html", "/replay/any": "watch.html"}
    files = [*STATIC.glob("*.*"), *(STATIC / "dinger-client").glob("*.js")]
    pages |= {f"/static/{file.relative_to(STATIC)}": file.relative_to(STATIC) for file in files}
    for path, name in pages.items():
        page = fetch(server.web, path)
        assert page.body == (STATIC / name).read_bytes()
        assert page.headers["Content-Type"] != "application/octet-stream"
    assert page.headers["Content-Security-Policy"].startswith("default-src 'none'")
    assert page.headers["X-Content-Type-Options"] == "nosniff"
    assert fetch(server.web, path, headers={"If-None-Match": page.headers["ETag"]}).status == 304
    assert fetch(server.web, "/", "HEAD").status == 200
    assert fetch(server.web, "/", "POST", b"x").status == 405
    for path in ("/static/../../Makefile", "/static/", "/metrics", "/admin/rooms", "/api/matches/"):
        assert fetch(server.web, path).status == 404, path


def test_only_our_own_host_and_named_origins_are_served(start_server):
    server = start_server("--origin", "https://game.example", "--public-url", "https://tv.example")
    for host, status in (("localhost:1", 200), ("[::1]", 200), ("TV.example", 200),
                         ("evil.example", 403), ("tv.example.evil.example", 403), ("tv", 403)):
        for port in (server.web, server.admin):
            assert fetch(port, "/healthz", headers={"Host": host}).status == status, host

    def allowed(origin):
        return fetch(server.web, "/api/rooms", headers={"Origin": origin}).headers[
            "Access-Control-Allow-Origin"]
    assert allowed("https://game.example") == "https://game.example"
    assert allowed("https://game.example.evil.example") is None
    preflight = fetch(server.web, "/api/watch/-/events", "OPTIONS",
                      headers={"Origin": "https://game.example"})
    assert preflight.headers["Access-Control-Allow-Headers"] == "Last-Event-ID, Dinger-Code"
    stream = Stream(server.web, server.create().joined["watch_code"],
                    headers={"Origin": "https://game.example"})
    assert stream.response.headers["Access-Control-Allow-Origin"] == "https://game.example"


def test_lists_show_public_play_only(start_server, tmp_path):
    server = start_server(*short_rules(tmp_path))
    private, public = play_match(server, name="Pri"), play_match(server, name="Pub", public=True)
    rooms = fetch(server.web, "/api/rooms")
    assert [room["watch_code"] for room in rooms.json["rooms"]] == [public.joined["watch_code"]]
    assert public.joined["code"].encode() not in rooms.body

    private_id, public_id = private.events[-1]["match"], public.events[-1]["match"]
    for path in ("/api/matches", "/api/leaderboard?game=derby&park=CLASSIC"):
        body = fetch(server.web, path).body.decode()
        assert public_id in body and private_id not in body
    assert fetch(server.web, "/api/matches/" + private_id).json["events"][-1] == private.events[-1]
    for wrong in ("0" * 32, private_id + "0"):
        assert fetch(server.web, "/api/matches/" + wrong).status == 404
    refusal = fetch(server.web, "/api/leaderboard?game=golf")
    assert refusal.status == 400 and "derby" in refusal.json["message"]
    assert {"game": "derby", "name": "classic"} in fetch(server.web, "/api/parks").json["parks"]


def test_many_viewers_who_ask_for_a_running_match_all_get_it_up_to_date(start_server):
    server = start_server("--trust", "127.0.0.1", "--messages-per-second", 100000)
    host = server.create(rules={"turns_max": 1000, "outs": 100, **AT_ONCE})
    event = host.start()
    request = f"GET /api/matches/{event['match']} HTTP/1.0\r\n\r\n".encode()
    for _ in range(40):
        event = host.swing(event["next"]["turn"])

    viewers = []
    for wave in [[connect(server.web) for _ in range(150)] for _ in range(2)]:
        event = host.swing(event["next"]["turn"])
        for link in wave:
            link.sendall(request)
            viewers.append((link, event))
    for link, _ in viewers[::10]:
        link.close()
    del viewers[::10]
    for link, latest in viewers:
        with link, link.makefile("rb") as answer:
            head, body = answer.read().split(b"\r\n\r\n")
        assert b" 200 " in head, body
        assert latest in json.loads(body)["events"]


def test_a_stream_carries_what_players_see_and_resumes_without_a_gap(server):
    host = server.create(rules=AT_ONCE)
    code = host.joined["watch_code"]
    stream = Stream(server.web, code.lower())
    assert stream.response.headers["Content-Type"] == "text/event-stream"
    joined = stream.next()
    assert (joined["type"], joined["role"]) == ("joined", "spectator")
    assert "code" not in joined and "token" not in joined
    assert stream.last_id == f"{joined['epoch']}-{joined['seq']}"
    started = host.start()
    assert stream.next() == started
    stream.close()
    wait_for(lambda: metrics(server)["spectators"] == 0, "the viewer to be forgotten")

    missed = host.swing(started["next"]["turn"])
    for back in (Stream(server.web, code, headers={"Last-Event-ID": stream.last_id}),
                 Stream(server.web, code, "?last_event_id=" + stream.last_id)):
        assert back.next()["type"] == "resumed"
        assert back.next() == missed
    for wrong in ("junk", "1-", "1-999", "99999999999-1"):
        assert Stream(server.web, code, headers={"Last-Event-ID": wrong}).next()["type"] == "joined"

    ask_admin(server, f"/admin/rooms/{code}/close", "POST")
    assert back.expect("error")["code"] == "room_closed"
    assert back.next() is None


def test_guessing_is_limited_by_the_address_that_a_proxy_reports(start_server):
    server = start_server("--address-guesses-burst", 2, "--proxy", "127.0.0.2")
    player_code = server.create().joined["code"]
    refused = Stream(server.web, player_code, "?always_200=1", source="127.0.0.9")
    assert (refused.status, refused.next()["code"], refused.next()) == (200, "no_such_room", None)

    wrong = (f"{player_code[:2]}{number:08}" for number in range(100))

    def guess(source, forwarded):
        return Stream(server.web, next(wrong), source=source,
                      headers={"X-Forwarded-For": forwarded}).status
    assert 429 in [guess("127.0.0.3", f"192.0.2.{n}") for n in range(20)]
    assert 429 in [guess("127.0.0.2", f"192.0.2.{n}, 198.51.100.1") for n in range(20)]
    assert {guess("127.0.0.2", f"203.0.113.{n}") for n in range(20)} == {404}


def test_streams_are_bounded_in_all_and_by_address(start_server):
    server = start_server("--viewers-max", 3, "--address-connections-max", 2)
    code = server.create().joined["watch_code"]
    streams = [Stream(server.web, code, source="127.0.0.2") for _ in range(3)]
    streams += [Stream(server.web, code, source="127.0.0.3") for _ in range(2)]
    assert [stream.status for stream in streams] == [200, 200, 429, 200, 503]


def test_a_stalled_viewer_is_dropped_with_a_reason_and_delays_nobody(start_server):
    server = start_server("--backlog-bytes-max", 16384, "--messages-per-second", 100000)
    host = server.create(rules={"turns_max": 1000, "outs": 100, **AT_ONCE})
    stalled = Stream(server.web, host.joined["watch_code"], receive_bytes=2048)
    reader = Stream(server.web, host.joined["watch_code"])
    turn = host.start()["next"]
    while metrics(server)["spectators"] == 2:
        for _ in range(10):
            result = host.swing(turn["turn"])
            assert reader.expect("result") == result
            turn = result["next"] or host.start()["next"]
    *messages, last = iter(stalled.next, None)
    first = messages[0]["seq"]
    assert [message["seq"] for message in messages] == list(range(first, first + len(messages)))
    assert last["code"] == "too_slow"


def is_closed(link):
    try:
        return link.recv(1) == b""
    except ConnectionResetError:
        return True


def test_connections_are_bounded_by_address_and_in_time(start_server):
    server = start_server("--http-address-connections-max", 2, "--http-request-s", 2)
    slow = [connect(server.web, "127.0.0.2") for _ in range(2)]
    with pytest.raises(ConnectionError):
        fetch(server.web, "/healthz", source="127.0.0.2")
    assert fetch(server.web, "/healthz").status == 200
    slow[0].sendall(b"GET / HTTP/1.1\r\nX-Slow: ")
    slow[0].settimeout(0.1)

    def trickle():
        try:
            slow[0].sendall(b"a")
            return is_closed(slow[0])
        except TimeoutError:
            return False
        except ConnectionError:
            return True
    wait_for(trickle, "the trickle to be cut off")
    assert is_closed(slow[1])

    # A client sees the end a moment before the server has freed its place.
    def is_served():
        with contextlib.suppress(ConnectionError):
            return fetch(server.web, "/healthz", source="127.0.0.2").status == 200
    wait_for(is_served, "the address to be let in again")


def test_connections_that_browsers_keep_open_do_not_fill_the_port(start_server):
    server = start_server("--http-connections-max", 4, "--http-request-s", 3600)
    links, kept = [], []
    for _ in range(10):
        links.append(connect(server.web))
        links[-1].sendall(b"HEAD / HTTP/1.1\r\nHost: localhost\r\n\r\n")
        head = links[-1].recv(4096)
        assert b" 200 " in head
        kept.append(b"Connection: close" not in head)
    assert kept == [True] * 2 + [False] * 8


def test_a_port_that_was_full_accepts_again(start_server):
    server = start_server("--http-connections-max", 2, "--http-request-s", 1)
    silent = [connect(server.web) for _ in range(2)]
    assert fetch(server.web, "/healthz").status == 200
    assert all(map(is_closed, silent))


def test_requests_are_bounded_in_size(server):
    assert ask_admin(server, "/admin/rooms", "POST", iter([b" " * 9000] * 2)).status == 413
    with connect(server.web) as link:
        link.sendall(b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999999999\r\n\r\n")
        assert b" 413 " in link.recv(100)
    with connect(server.web) as link:
        link.sendall(b"GET / HTTP/1.1\r\nX-Long: " + b"a" * 17000 + b"\r\n\r\n")
        assert b" 431 " in link.recv(100)
    fitting = json.dumps({"public": True}).ljust(16384).encode()
    assert ask_admin(server, "/admin/rooms", "POST", fitting).status == 200


def test_only_players_get_the_invitation_and_only_while_the_page_is_on(start_server):
    server = start_server("--public-url", "https://derby.example")
    ann = server.create().joined
    assert ann["play_url"] == "https://derby.example/play/" + ann["code"]
    assert ann["code"] not in str(server.join(ann["watch_code"]).joined)
    for path in ("/play", "/play/" + ann["code"]):
        page = fetch(server.web, path)
        assert page.body == (STATIC / "play.html").read_bytes()
        assert page.headers["Referrer-Policy"] == "no-referrer"

    server = start_server("--play-page=false")
    assert "play_url" not in server.create().joined
    for path in ("/play", "/play/" + ann["code"], "/static/play.html"):
        assert fetch(server.web, path).status == 404
