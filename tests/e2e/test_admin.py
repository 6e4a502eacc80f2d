"""The admin port, and the commands that use it."""
import json
import os
import sqlite3
import time
from contextlib import closing

import jwt

from harness import AT_ONCE, PATIENCE_S, dinger, wait_for
from http_harness import Stream, admin, ask_admin, bearer, fetch, metrics, play_match
from storage_helpers import sql


def test_everything_but_metrics_and_health_needs_the_token(server):
    right = bearer(server)["Authorization"]
    for wrong in ({}, {"Authorization": right[:-1]}, {"Authorization": right + "0"},
                  {"Authorization": "Bearer "}):
        for method, path in (("GET", "/admin/rooms"), ("POST", "/admin/drain"), ("GET", "/x")):
            assert fetch(server.admin, path, method, headers=wrong).status == 401
    assert fetch(server.web, "/admin/rooms", headers=bearer(server)).status == 404
    assert ask_admin(server, "/admin/drain").status == 405
    assert fetch(server.admin, "/readyz").status == 200


def test_a_backend_creates_a_room_and_reads_its_match_once(start_server):
    secret = "a secret of at least thirty-two bytes"
    server = start_server(env={**os.environ, "DINGER_TICKET_SECRET": secret})
    slip = ask_admin(server, "/admin/rooms", "POST", {"prak": "classic"})
    assert slip.status == 400 and '"park"' in slip.json["message"]
    room = ask_admin(server, "/admin/rooms", "POST", {"rules": {"turns_max": 1, **AT_ONCE}}).json
    ticket = jwt.encode({"sub": "user-7", "name": "Ann", "room": room["code"],
                         "exp": int(time.time()) + 600}, secret)
    host = server.join(room["code"], ticket=ticket)
    host.swing(host.start()["next"]["turn"])
    ended = host.expect("ended")

    page = ask_admin(server, "/admin/matches?after=0").json
    [match] = page["matches"]
    assert (match["match"], match["reason"]) == (ended["match"], "turns")
    assert match["rules"]["turns_max"] == 1 and "classic" in json.dumps(match["park"])
    assert [player["account"] for player in match["players"]] == ["user-7"]
    assert json.loads(admin(server, "matches", page["cursor"]))["matches"] == []
    assert ask_admin(server, "/admin/matches?cursor=1").status == 400
    assert b"user-7" not in fetch(server.web, "/api/matches/" + ended["match"]).body


def test_rooms_come_by_the_page(server):
    made = [ask_admin(server, "/admin/rooms", "POST").json["id"] for _ in range(3)]
    first = ask_admin(server, "/admin/rooms?limit=2").json
    rest = ask_admin(server, f"/admin/rooms?limit=2&after={first['cursor']}").json
    assert [room["id"] for room in first["rooms"] + rest["rooms"]] == made
    assert (first["more"], rest["more"]) == (True, False)


def test_a_page_follows_a_room_that_has_closed(server):
    made = [ask_admin(server, "/admin/rooms", "POST").json["number"] for _ in range(12)]
    kept = [made[i] for i in (3, 4, 5, 7, 10)]
    node = ask_admin(server, "/admin/status").json["node"]
    for number in set(made) - set(kept):
        assert ask_admin(server, f"/admin/rooms/{node}-{number}/close", "POST").status == 200
    for after in (0, *made):
        rooms = ask_admin(server, f"/admin/rooms?after={after}").json["rooms"]
        assert [room["number"] for room in rooms] == [number for number in kept if number > after]


def test_an_operator_inspects_announces_kicks_and_closes(server):
    host = server.create()
    guest = server.join(host.joined["code"], name="<Bo>")
    [room] = json.loads(admin(server, "list", "--json"))["rooms"]
    shown = admin(server, "inspect", room["id"])
    assert host.joined["code"] in shown and "Ann (host)" in shown and "<Bo>" in shown
    assert "127.0.0.1:" in shown and host.joined["token"] not in shown

    admin(server, "announce", 'Back in "5" & more')
    assert guest.expect("notice")["message"] == 'Back in "5" & more'
    admin(server, "kick", room["id"], guest.joined["player"])
    guest.expect("error", code="kicked")
    assert ask_admin(server, f"/admin/rooms/{room['id']}/kick", "POST", {"player": 9}).status == 404
    admin(server, "close", host.joined["watch_code"])
    host.expect("error", code="room_closed")
    gone = dinger("admin", "inspect", room["id"], "--data", server.data)
    assert gone.returncode == 1 and "No room" in gone.stderr


def test_a_backend_collects_the_last_match_of_a_drain(server):
    assert ask_admin(server, "/admin/matches").json["matches"] == []
    host = server.create(rules={"turns_max": 1})
    turn = host.start()["next"]["turn"]
    admin(server, "drain")
    host.swing(turn)
    match = host.expect("ended")["match"]
    wait_for(lambda: "waiting up to 20 s for a backend" in server.log(), "the log to say why")
    page = ask_admin(server, "/admin/matches").json
    assert [each["match"] for each in page["matches"]] == [match]
    assert "stopping" not in server.log()
    assert ask_admin(server, f"/admin/matches?after={page['cursor']}").json["matches"] == []
    host.expect("error", code="shutting_down")
    assert server.process.wait(10) == 0


def test_a_ban_holds_while_it_cannot_be_stored_and_is_stored_later(server):
    with closing(sqlite3.connect(server.data / "dinger.db")) as database:
        database.execute("BEGIN IMMEDIATE")
        answer = ask_admin(server, "/admin/bans", "POST", {"address": "127.0.0.5"})
        assert answer.status == 503 and "not saved yet" in answer.json["message"]
        assert fetch(server.web, "/api/parks", source="127.0.0.5").status == 403
    wait_for(lambda: sql(server.data, "SELECT address FROM bans") == [("127.0.0.5",)], "the retry")


def test_a_ban_acts_at_once_on_both_ports_and_outlives_a_crash(server):
    host = server.create()
    code = host.joined["watch_code"]
    pest = server.client(source="127.0.0.5").enter("join", code=host.joined["code"], name="Pest")
    viewer = Stream(server.web, code, source="127.0.0.6")
    assert ask_admin(server, "/admin/bans", "POST", {"address": "nonsense"}).status == 400
    admin(server, "ban", "127.0.0.4/30", "spam")
    pest.expect("error", code="banned")
    assert viewer.expect("error")["code"] == "banned"

    server.kill()
    server.start()
    assert "spam" in admin(server, "bans")
    assert fetch(server.web, "/", source="127.0.0.6").status == 403
    assert Stream(server.web, code, source="127.0.0.6").status == 403
    assert Stream(server.web, code).status == 200
    assert ask_admin(server, "/admin/bans?address=127.0.0.5", "DELETE").status == 404
    admin(server, "unban", "127.0.0.4/30")
    assert Stream(server.web, code, source="127.0.0.6").status == 200


def test_each_ban_acts_among_others_and_when_it_is_made_again(server):
    for address in ("127.0.0.4", "127.0.0.5", "127.0.0.6"):
        admin(server, "ban", address)
    for address in ("127.0.0.5", "127.0.0.4"):
        admin(server, "unban", address)
        pest = server.client(source=address).enter("create", name="Pest")
        admin(server, "ban", address)
        pest.expect("error", code="banned")


def test_a_reload_reaches_new_matches_only_and_a_bad_file_changes_nothing(start_server, tmp_path):
    rules = tmp_path / "rules.json"
    rules.write_text(json.dumps({"outs": 5, "turns_max": 1, **AT_ONCE}))
    server = start_server("--rules", rules)
    host = server.create()
    turn = host.start()["next"]["turn"]

    rules.write_text('{"outs": 7, "turns_mxa": 2}')
    refused = dinger("admin", "reload", "--data", server.data)
    assert refused.returncode == 2 and "rules.json" in refused.stderr
    assert metrics(server)["reload_failed"] == 1
    assert server.create().joined["rules"]["outs"] == 5

    rules.write_text('{"outs": 7}')
    admin(server, "reload")
    assert server.create().joined["rules"]["outs"] == 7
    host.swing(turn)
    assert host.expect("ended")["reason"] == "turns"
    assert host.start()["rules"]["outs"] == 7


def test_only_a_near_miss_is_suggested(server):
    for path, body, hint in (("/admin/rooms", {"luck": 1}, "the choices are game, park, rules"),
                             ("/admin/rooms", {"prak": 1}, 'did you mean "park"?'),
                             ("/admin/rooms?limt=1", None, 'did you mean "limit"?'),
                             ("/admin/rooms?page=1", None, "the choices are after, limit")):
        assert hint in ask_admin(server, path, "POST" if body else "GET", body).json["message"]


def test_metrics_and_top_count_what_happened(server):
    host = play_match(server)
    host.refused("kick", player=9)
    values = metrics(server)
    assert (values["rooms"], values["members"], values["swings_total"]) == (1, 1, 2)
    assert values['refusals_total{code="no_such_player"}'] == 1
    assert values["swing_to_send_seconds_count"] == 2
    assert values["commit_seconds_count"] > 0 and values["loop_lag_seconds_count"] > 0
    top = dinger("top", "--data", server.data).stdout
    assert "1 rooms" in top and "1 no_such_player" in top and "classic" in top
    assert "\x1b" not in top


def test_the_command_says_why_it_cannot_reach_a_server(server, tmp_path):
    (tmp_path / "token").write_text("not the server's token\n")
    done = dinger("admin", "list", "--admin", server.admin, "--token-file", tmp_path / "token")
    assert done.returncode == 1 and "does not accept" in done.stderr
    assert "Draining" in admin(server, "drain")
    assert server.process.wait(PATIENCE_S) == 0
    done = dinger("admin", "list", "--data", server.data)
    assert done.returncode == 1 and "no server is running" in done.stderr


def test_a_page_of_rooms_ends_early_when_their_data_is_long(server):
    for _ in range(1000):
        assert ask_admin(server, "/admin/rooms", "POST", {"room_data": "\x01" * 128}).status == 200
    first = ask_admin(server, "/admin/rooms?limit=1000").json
    rest = ask_admin(server, f"/admin/rooms?limit=1000&after={first['cursor']}").json
    assert (first["more"], rest["more"]) == (True, False)
    assert len({room["id"] for room in first["rooms"] + rest["rooms"]}) == 1000
