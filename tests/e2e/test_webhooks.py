"""Webhooks reach a backend at least once, whatever it or the server does meanwhile."""
import base64
import json
import signal
import ssl
import subprocess
import threading
from datetime import datetime

import pytest

from harness import BIN, PATIENCE_S, wait_for
from http_harness import admin, ask_admin, metrics, play_match
from moderation_helpers import erase
from storage_helpers import sql
from webhook_harness import KEY, receiver, secret_text
from write_stored_data import WITH_TICKETS, ticket

__all__ = ["receiver"]


def close_a_room(server, **fields):
    room = ask_admin(server, "/admin/rooms", "POST", fields).json["id"]
    assert ask_admin(server, f"/admin/rooms/{room}/close", "POST").status == 200
    return room


def wait_for_metric(server, name, least):
    wait_for(lambda: metrics(server)["webhooks_" + name] >= least, name)


def wait_for_pending(server, count):
    wait_for(lambda: metrics(server)["webhooks_pending"] == count, f"{count} pending")


def test_a_match_and_a_room_are_sent_and_a_load_tests_are_not(start_server, receiver):
    receiver.listen()
    receiver.secret_file.write_bytes(f"\ufeff{secret_text()}\r\n".encode())
    server = start_server(*receiver.flags, **WITH_TICKETS)
    bot = play_match(server, ticket=ticket("Bot"), load=True)
    bot.send("leave")
    bot.wait_closed()
    wait_for(lambda: sql(server.data, "SELECT * FROM rooms") == [], "the room to close")
    host = play_match(server, ticket=ticket("Åsa"), room_data='"cup"\n')
    host.send("leave")
    host.wait_closed()

    ended, closed = receiver.expect("match.ended"), receiver.expect("room.closed")
    [summary] = ask_admin(server, "/admin/matches").json["matches"]
    assert ended["body"]["data"] == summary and summary["players"][0]["account"] == "id-Åsa"
    assert ended["id"] == "match_ended_" + summary["match"]
    assert ended["headers"]["Content-Type"] == "application/json"
    ended_s = datetime.fromisoformat(ended["body"]["timestamp"]).timestamp()
    assert round(ended_s * 1000) == summary["ended_ms"]
    assert closed["body"]["data"] == {"room": summary["room"], "room_data": '"cup"\n'}
    wait_for_metric(server, "delivered_total", 2)
    wait_for_pending(server, 0)
    assert len(receiver.attempts) == 2


def test_an_unranking_is_sent_once_however_often_it_is_asked_for(start_server, receiver):
    receiver.listen()
    server = start_server(*receiver.flags)
    match = play_match(server, public=True).events[-1]["match"]
    for _ in range(3):
        assert ask_admin(server, f"/admin/matches/{match}/unrank", "POST").status == 200
    hook = receiver.expect("match.unranked", match=match, unranked="admin", ranked=False)
    assert hook["id"] == "match_unranked_" + match
    wait_for(lambda: sql(server.data, "SELECT * FROM webhooks") == [], "delivery")
    assert len(receiver.attempts) == 2


def test_an_account_erased_before_delivery_is_not_sent(start_server, receiver):
    server = start_server(*receiver.flags, **WITH_TICKETS)
    play_match(server, ticket=ticket("Zebulon"), data="Zebulon's hat")
    wait_for_metric(server, "failures_total", 1)
    # An erasure that takes over a second is answered before it is done.
    wait_for(lambda: erase(server, "id-Zebulon")["done"], "the erasure")
    receiver.listen()
    admin(server, "reload")
    body = receiver.expect("match.ended")["body"]
    assert len(body["data"]["players"]) == 1 and "Zebulon" not in json.dumps(body)


def test_they_outlast_a_dead_backend_and_a_kill(start_server, receiver):
    url = receiver.url.replace("//", "//dinger:hunter2@") + "?token=sesame"
    server = start_server(*receiver.flags, "--webhook", url, "--log-level", "debug")
    match = play_match(server).events[-1]["match"]
    wait_for_metric(server, "failures_total", 1)
    rooms = [close_a_room(server) for _ in range(40)]
    wait_for_pending(server, 41)
    now = metrics(server)
    assert now["webhooks_oldest_seconds"] > 0 and now["webhooks_failures_total"] < 10
    server.kill()
    server.start().stop()
    assert "41 webhooks are not delivered" in server.log()

    receiver.listen()
    server.start()
    hook = receiver.expect("match.ended", match=match)
    assert len({receiver.expect("room.closed", room=room)["id"] for room in rooms}) == 40
    login = base64.b64encode(b"dinger:hunter2").decode()
    assert hook["headers"]["Authorization"] == "Basic " + login
    for secret in ("hunter2", "sesame", secret_text()[6:], match):
        assert secret not in server.log()


def test_a_refused_or_hanging_one_holds_up_neither_play_nor_the_rest(start_server, receiver):
    release = threading.Event()

    def answer(hook):
        kind = hook["body"]["data"]["room_data"]
        if kind == "hangs":
            release.wait(PATIENCE_S)
        return 307 if kind == "moved" else 200

    receiver.answer, receiver.headers = answer, {"Location": "/elsewhere"}
    receiver.listen()
    server = start_server(*receiver.flags)
    hanging, moved = (close_a_room(server, room_data=kind) for kind in ("hangs", "moved"))
    play_match(server)
    receiver.expect("match.ended")
    assert len(receiver.taken) == 1
    release.set()
    receiver.expect("room.closed", room=hanging)

    wait_for_metric(server, "failures_total", 2)
    first, second, *_ = (hook for hook in receiver.attempts if moved + "_" in hook["id"])
    assert (first["id"], first["body"]) == (second["id"], second["body"])
    assert second["at"] - first["at"] > 0.7
    assert {hook["path"] for hook in receiver.attempts} == {"/hook"}
    assert "redirects are not followed" in server.log()


@pytest.mark.parametrize("status, headers", [(410, {}), (429, {"Retry-After": "3000"})])
def test_a_backend_can_ask_for_quiet_until_a_reload(start_server, receiver, status, headers):
    receiver.answer, receiver.headers = lambda hook: status, headers
    receiver.listen()
    server = start_server(*receiver.flags)
    rooms = [close_a_room(server)]
    wait_for_metric(server, "failures_total", 1)
    rooms.append(close_a_room(server))
    server.run_timers_for(1200)
    assert len(receiver.attempts) == 1

    receiver.answer, receiver.key = lambda hook: 200, KEY[::-1]
    receiver.secret_file.write_text(secret_text(receiver.key))
    admin(server, "reload")
    for room in rooms:
        receiver.expect("room.closed", room=room)


def test_a_certificate_that_nobody_vouches_for_gets_nothing(start_server, receiver, tmp_path):
    pem = tmp_path / "backend.pem"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-noenc", "-keyout", pem,
                    "-out", pem, "-subj", "/CN=backend", "-addext", "subjectAltName=IP:127.0.0.1"],
                   check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    receiver.socket = context.wrap_socket(receiver.socket, server_side=True)
    receiver.listen()
    server = start_server(*receiver.flags, "--webhook", receiver.url.replace("http", "https"))
    close_a_room(server)
    wait_for(lambda: "SSL peer certificate" in server.log(), "the refusal")
    assert receiver.attempts == []


def test_a_drain_waits_for_them(start_server, receiver):
    receiver.answer = lambda hook: 200 if len(receiver.attempts) > 2 else 500
    receiver.listen()
    server = start_server(*receiver.flags)
    close_a_room(server)
    server.process.send_signal(signal.SIGTERM)
    assert server.process.wait(PATIENCE_S) == 0
    assert len(receiver.taken) == 1 and "webhooks_left" not in server.log()


def test_old_and_obsolete_ones_are_given_up_aloud(start_server, receiver):
    server = start_server(*receiver.flags)
    close_a_room(server, room_data="old")
    play_match(server)
    kept = close_a_room(server)
    server.stop()
    sql(server.data, "UPDATE webhooks SET running_ms = running_ms - ? WHERE room_data = 'old'",
        7 * 86400000)
    sql(server.data, "DELETE FROM matches")
    receiver.listen()
    server.start()
    wait_for_metric(server, "dropped_total", 2)
    assert receiver.expect("room.closed", room=kept) and len(receiver.attempts) == 1
    server.stop()  # Each is counted before it is logged.
    assert server.log().count("webhook_dropped") == 2


def test_beyond_a_million_the_oldest_go(start_server, receiver):
    server = start_server(*receiver.flags)
    server.stop()
    sql(server.data, "INSERT INTO webhooks SELECT n, 2, n, '', 0, running_ms, 0, 0 FROM node,"
        " (WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r LIMIT 1000300)"
        " SELECT n FROM r)")
    server.start()
    wait_for_pending(server, 1000000)
    wait_for_metric(server, "dropped_total", 300)
    assert metrics(server)["webhooks_dropped_total"] == 300
    assert sql(server.data, "SELECT min(number) FROM webhooks") == [(301,)]


def test_the_count_recovers_from_a_backlog_that_was_deleted_by_hand(start_server, receiver):
    server = start_server(*receiver.flags)
    for _ in range(3):
        close_a_room(server)
    wait_for_pending(server, 3)
    sql(server.data, "DELETE FROM webhooks")
    receiver.listen()
    receiver.expect("room.closed", room=close_a_room(server))
    wait_for_pending(server, 0)


def test_a_server_without_a_webhook_keeps_none(server):
    play_match(server)
    close_a_room(server)
    assert sql(server.data, "SELECT * FROM webhooks") == []


@pytest.mark.parametrize("url, secret, cause", [
    ("http://127.0.0.1/", None, "set both"),
    (None, secret_text(), "set both"),
    ("ftp://ann:hunter2@127.0.0.1/", secret_text(), "must begin with http"),
    ("http://ann:hunter2@127.0.0.1:port/", secret_text(), "is not a URL"),
    ("http://127.0.0.1/", secret_text()[6:], "secret: must hold whsec_"),
    ("http://127.0.0.1/", secret_text(KEY[:23]), "24 to 64 bytes"),
    ("http://127.0.0.1/", secret_text(KEY * 3), "24 to 64 bytes"),
    ("http://127.0.0.1/", secret_text() + "hunter2", "in base64"),
])
def test_wrong_settings_are_refused_and_never_quoted(tmp_path, url, secret, cause):
    (tmp_path / "secret").write_text(secret or "")
    settings = {"webhook": url, "webhook_secret_file": secret and "secret"}
    (tmp_path / "c.json").write_text(json.dumps({k: v for k, v in settings.items() if v}))
    done = subprocess.run([BIN / "dingerd", "--check", "--config", tmp_path / "c.json"],
                          capture_output=True, text=True)
    assert done.returncode == 2 and cause in done.stderr
    assert "hunter2" not in done.stderr and secret_text()[6:30] not in done.stderr
