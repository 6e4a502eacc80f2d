"""Playing over /api/play: the same rooms and rules as on ENet, and who may connect."""
import os
import resource
import signal
import time

import jwt
import pytest

from harness import AT_ONCE, FAST_BIN, wait_for
from http_harness import Stream, ask_admin, fetch, metrics
from test_security import binary_create, shake_hands
from websocket_harness import (BINARY, PING, TEXT, WebClient, frame, open_websocket,
                               upgrade_headers)

LONG_MATCH = {"outs": 100, "turns_max": 1000, **AT_ONCE}


def create(server, name="Ann", **fields):
    return WebClient(server.web).enter("create", name=name, **fields)


def join(server, code, name="Bo", **fields):
    return WebClient(server.web).enter("join", code=code, name=name, **fields)


def play(players, due, turns):
    """Returns the turn that is then due."""
    for _ in range(turns):
        [batter] = [each for each in players if each.joined["player"] == due["player"]]
        due = batter.swing(due["turn"])["next"]
    return due


def test_both_transports_share_a_room(server):
    ann = create(server, rules={"outs": 100, "turns_max": 12, **AT_ONCE})
    bo = server.join(ann.joined["code"])
    fans = [join(server, ann.joined["watch_code"]) for _ in range(20)]
    play([ann, bo], ann.start()["next"], 12)
    for member in ann, bo, *fans:
        member.expect("ended")
        assert member.events[-14:] == ann.events[-14:]
    assert {event["player"] for event in ann.events if event["type"] == "result"} == {1, 2}
    seen = metrics(server)
    assert (seen["websockets"], seen["connections"]) == (21, 22)
    assert seen["websocket_sent_bytes_total"] > seen["websocket_received_bytes_total"] > 0


def test_a_seat_resumes_on_either_transport_and_across_a_crash(server):
    ann = create(server, rules=LONG_MATCH)
    bo = server.join(ann.joined["code"])
    due = play([ann, bo], ann.start()["next"], 4)
    token = ann.joined["token"]
    seen = {"epoch": ann.joined["epoch"], "seq": bo.events[-3]["seq"]}
    assert ann.hang_up() == 1001
    assert not bo.expect("roster")["players"][0]["connected"]

    over_udp = server.client().enter("resume", token=token, **seen)
    back = WebClient(server.web).enter("resume", token=token, **seen)
    over_udp.expect("error", code="replaced")
    assert back.expect("result")["seq"] == seen["seq"] + 1
    back.vanish()  # A killed server may reset the link.
    server.kill()
    server.start()
    after = WebClient(server.web).enter("resume", token=token, **seen)
    assert after.expect("result", turn=due["turn"] - 1) in bo.events


def test_a_ticket_is_needed_as_on_enet(start_server):
    secret = "a secret of at least thirty-two bytes"
    server = start_server(env={**os.environ, "DINGER_TICKET_SECRET": secret})
    assert WebClient(server.web).refused("create", name="Ann")["code"] == "bad_ticket"
    ticket = jwt.encode({"sub": "7", "name": "Åsa", "exp": int(time.time()) + 600}, secret)
    assert create(server, ticket=ticket).joined["players"][0]["name"] == "Åsa"


def test_a_ban_acts_at_once_and_says_so(server):
    pest = WebClient(server.web, source="127.0.0.5").enter("create", name="Pest")
    ask_admin(server, "/admin/bans", "POST", {"address": "127.0.0.5"})
    pest.expect("error", code="banned")
    for client in pest, WebClient(server.web, source="127.0.0.5"):
        assert (client.wait_closed(), client.reason_text) == (4030, "banned")


def test_a_drain_lets_the_match_end(server):
    ann = create(server, rules={"turns_max": 1, **AT_ONCE})
    due = ann.start()["next"]
    server.process.send_signal(signal.SIGTERM)
    ann.expect("notice")
    assert WebClient(server.web).refused("create", name="Bo")["code"] == "draining"
    ann.swing(due["turn"])
    ann.expect("ended")
    ann.expect("error", code="shutting_down")
    assert (ann.wait_closed(), ann.reason_text) == (4026, "shutting_down")
    assert server.process.wait(30) == 0


def test_answering_pings_is_enough_to_stay_and_silence_is_noticed(start_server):
    server = start_server("--absent-ms", 2000)
    ann = create(server)
    bo = join(server, ann.joined["code"])
    assert ann.expect("roster")["players"][1]["connected"]
    bo.vanish()
    assert not ann.expect("roster")["players"][1]["connected"]
    ann.wait(lambda: ann.pings >= 4, "more than the silence that is allowed")
    assert ann.start()["players"][0]["connected"]
    bo.service()
    assert bo.reason_text == "timed_out"


def test_a_member_who_does_not_read_is_dropped(start_server):
    server = start_server("--backlog-bytes-max", 16384, "--messages-per-second", 100000,
                          "--messages-burst", 100000, "--trust", "127.0.0.1")
    ann = create(server)
    fan = WebClient(server.web, receive_bytes=2048).enter("join", code=ann.joined["watch_code"])
    pinger = WebClient(server.web, receive_bytes=2048).enter("join", code=ann.joined["watch_code"])
    fan.vanish()
    pinger.vanish()
    fan.write(frame(TEXT, b'{"type":"sync","seq":1000}') * 500)
    pinger.write(frame(PING, bytes(125)) * 1900)
    ann.wait(lambda: metrics(server)["spectators"] == 0, "both to be dropped")
    for client in fan, pinger:
        wait_for(lambda: client.service() or client.reason, "the close")
        assert client.reason_text == "too_slow"


@pytest.mark.parametrize("changes, status", [
    ({"Upgrade": None}, 426), ({"Upgrade": "h2c"}, 426), ({"Connection": "close"}, 426),
    ({"Sec-WebSocket-Version": "8"}, 426), ({"Sec-WebSocket-Key": None}, 400),
    ({"Sec-WebSocket-Key": "c2hvcnQ="}, 400), ({"Host": "other.example"}, 403),
])
def test_a_wrong_handshake_is_refused(server, changes, status):
    answer = fetch(server.web, "/api/play", headers=upgrade_headers(server.web, changes))
    assert answer.status == status and answer.json["message"]
    assert status != 426 or answer.headers["Sec-WebSocket-Version"] == "13"


def test_only_our_own_pages_and_named_sites_may_connect(start_server):
    server = start_server("--origin", "https://game.example",
                          "--public-url", "https://derby.example")
    firefox = {"Connection": "keep-alive, Upgrade", "Upgrade": "WebSocket",
               "Sec-WebSocket-Extensions": "permessage-deflate"}
    for origin in f"http://{server.web}", "https://derby.example", "https://game.example":
        WebClient(server.web, headers={"Origin": origin, **firefox}).enter("create", name="Ann")
    for origin in ("https://other.example", "http://game.example", "null", "http://127.0.0.1:1",
                   "https://game.example.other.example"):
        headers = upgrade_headers(server.web, {"Origin": origin})
        assert fetch(server.web, "/api/play", headers=headers).json["code"] == "bad_origin"


def serves_json(server, headers=None, **options):
    client = WebClient(server.web, headers=headers, **options)
    client.send("list")
    answer = client.expect("rooms", "error")
    assert answer.get("code", "json_refused") == "json_refused"
    return answer["type"] == "rooms"


def test_json_is_served_only_where_no_stranger_can_read_it(start_server):
    outsider, https = {"X-Forwarded-For": "192.0.2.1"}, {"X-Forwarded-Proto": "https"}
    server = start_server("--proxy", "127.0.0.2", "--public-url", "https://derby.example")
    assert serves_json(server) and serves_json(server, {"Host": "localhost"})
    for sign in (outsider, https, {"Forwarded": "for=192.0.2.1"}, {"X-Real-IP": "192.0.2.1"},
                 {"Via": "1.1 proxy"}, {"Host": "derby.example"}):
        assert not serves_json(server, sign)

    assert serves_json(server, outsider | https, source="127.0.0.2")
    for headers in ({}, outsider, {"X-Forwarded-For": "127.0.0.1"}, {"X-Forwarded-Proto": "http"},
                    {"X-Forwarded-Proto": "https, http"}, https | {"x-forwarded-proto": "http"}):
        assert not serves_json(server, headers, source="127.0.0.2")
    assert serves_json(start_server("--allow-json"), outsider)


def test_the_encrypted_dialect_is_served_to_anyone_in_binary_frames(server):
    client = WebClient(server.web, headers={"X-Forwarded-For": "192.0.2.1"})
    sending, receiving = shake_hands(client, server)
    create = sending.encrypt_with_ad(b"", binary_create())
    assert b"/watch/" in receiving.decrypt_with_ad(b"", client.ask(create))
    client.ask(create)
    client.wait_closed()
    assert client.reason_text == "bad_key" and not client.inbox


def test_websockets_count_as_game_connections_and_not_as_requests(start_server):
    server = start_server("--http-address-connections-max", 2, "--address-connections-max", 5)
    ann = create(server)
    for _ in range(4):
        join(server, ann.joined["watch_code"])
    assert fetch(server.web, "/healthz").status == 200
    late = WebClient(server.web)
    assert late.refused("join", code=ann.joined["watch_code"])["code"] == "rate_limited"


def test_websockets_and_viewers_leave_files_for_the_rest(start_server):
    server = start_server(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (96, 96)))
    ann = create(server, rules=AT_ONCE)
    code = ann.joined["watch_code"]
    viewer = Stream(server.web, code)
    fans = [join(server, code) for _ in range(34)]
    late = WebClient(server.web)
    late.has_closed = True  # A full server awaits no answer to its close, so one may be reset.
    assert (late.wait_closed(), late.reason_text) == (4007, "server_full")
    assert (viewer.status, Stream(server.web, code).status) == (200, 503)
    ann.swing(ann.start()["next"]["turn"])
    fans[0].hang_up()
    wait_for(lambda: metrics(server)["websockets"] == 34, "the place to be free")
    join(server, code)


def test_a_connection_costs_under_8_kb_even_in_the_middle_of_a_frame(start_server):
    server, count = start_server("--trust", "127.0.0.1", bin=FAST_BIN), 800
    request = frame(TEXT, b'{"type":"join","protocol":1,"code":"%s"}'
                    % server.create().joined["watch_code"].encode())

    def add_fans(count):
        links = [open_websocket(server.web) for _ in range(count)]
        for link in links:
            link.sendall(request)
            link.recv(1)
        return links
    first = add_fans(50)
    before = metrics(server)["resident_memory_bytes"]
    links = add_fans(count)
    quiet = metrics(server)
    unfinished = frame(BINARY, bytes(1100))[:-1]
    for link in links:
        link.sendall(unfinished)
    total = quiet["websocket_received_bytes_total"] + count * len(unfinished)
    wait_for(lambda: metrics(server)["websocket_received_bytes_total"] >= total, "the bytes")
    costs = [(seen["resident_memory_bytes"] - before) / count for seen in (quiet, metrics(server))]
    print("bytes a connection, quiet and in a frame:", costs)
    assert quiet["spectators"] == count + len(first) and costs[0] < 2000 and costs[1] < 8000
