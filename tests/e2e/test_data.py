"""Changing a player's or a room's data, and what a ticket or a backend fixes."""
import json
import time

import jwt
import pytest

from harness import dinger
from http_harness import ask_admin, fetch, metrics

SECRET = "a secret that the tests share with their server"


def ticket(account="ann", **claims):
    return jwt.encode({"sub": account, "name": account, "exp": int(time.time()) + 600, **claims},
                      SECRET)


@pytest.fixture
def ticket_server(start_server, tmp_path):
    (tmp_path / "secret").write_text(SECRET)
    (tmp_path / "rules.json").write_text('{"batter_curve_max": 1.8}')
    return start_server("--ticket-secret-file", tmp_path / "secret",
                        "--rules", tmp_path / "rules.json")


def stated(message, index=-1):
    player = message["players"][index]
    return player["data"], player["batter_curve"]


def test_in_the_lobby_everyone_hears_of_a_change_and_it_outlives_a_crash(server):
    ann = server.create(public=True, room_data="day", rules={"turns_max": 1})
    bo, fan = server.join(ann.joined["code"], data="cat"), server.join(ann.joined["watch_code"])
    assert bo.refused("set_data", data="fox", room_data="night")["code"] == "not_host"
    assert fan.refused("set_data", data="fox")["code"] == "not_player"
    bo.send("set_data", data="fox")
    roster = fan.expect("roster")
    assert roster["players"][1]["data"] == "fox" and "room_data" not in roster
    ann.send("set_data", room_data="night")
    for member in (ann, bo, fan):
        member.expect("roster", room_data="night")

    events = metrics(server)["events_total"]
    ann.send("set_data", data="", room_data="night")
    ann.send("set_data")
    started = ann.start()
    assert metrics(server)["events_total"] == events + 1
    assert ann.refused("set_data", data="owl")["code"] == "wrong_phase"
    ann.swing(started["next"]["turn"])
    ann.send("set_data", room_data="dawn")
    ann.expect("roster", room_data="dawn")

    server.kill()
    joined = server.start().join(ann.joined["watch_code"]).joined
    assert (joined["room_data"], joined["players"][1]["data"]) == ("dawn", "fox")
    assert fetch(server.web, "/api/rooms").json["rooms"][0]["room_data"] == "dawn"
    assert fetch(server.web, f"/api/matches/{started['match']}").json["room_data"] == "night"


def test_changes_stop_at_the_rooms_quota_and_leave_space_for_a_newcomer(start_server):
    server = start_server("--room-bytes-burst", 4000, "--room-bytes-per-second", 1)
    ann = server.create()
    for count in range(30):
        ann.send("set_data", data=f"{count:<128}")
        if (answer := ann.expect("roster", "error"))["type"] == "error":
            break
    assert answer["code"] == "rate_limited" and count > 5
    server.join(ann.joined["code"])


def test_what_a_backend_states_is_fixed(server):
    fixed, free = (ask_admin(server, "/admin/rooms", "POST", plan).json["code"]
                   for plan in ({"room_data": "cup"}, {}))
    server.kill()
    server.start()
    assert server.join(fixed).refused("set_data", room_data="mine")["code"] == "terms_fixed"
    host = server.join(free)
    host.send("set_data", room_data="mine")
    host.expect("roster", room_data="mine")


def test_a_tickets_claims_win_on_every_way_in(ticket_server):
    server, own = ticket_server, {"data": "gold", "batter_curve": 2}
    ann = server.create(ticket=ticket(data="tin", batter_curve=1), public=True, **own)
    bo = server.join(ann.joined["code"], ticket=ticket("bo", data="", batter_curve=1.234), **own)
    cy = server.client().enter("quick_join", ticket=ticket("cy", batter_curve=1), **own)
    assert [stated(each.joined) for each in (ann, bo, cy)] == [("tin", 1), ("", 1.23), ("gold", 1)]
    assert ann.refused("set_data", data="gold")["code"] == "terms_fixed"
    cy.send("set_data", data="lead")
    assert stated(cy.expect("roster")) == ("lead", 1)

    ann = server.join(ann.joined["code"], ticket=ticket(data="iron", batter_curve=1.5), **own)
    assert stated(ann.expect("roster"), 0) == ("iron", 1.5)
    ann = server.client().enter("resume", token=ann.joined["token"], ticket=ticket(data="zinc"))
    assert stated(ann.expect("roster"), 0) == ("zinc", 1.5)
    ann.send("ticket", ticket=ticket(data="clay", batter_curve=1))
    assert stated(ann.expect("roster"), 0) == ("clay", 1)

    server.kill()
    ann = server.start().client().enter("resume", token=ann.joined["token"])
    assert stated(ann.joined, 0) == ("clay", 1)
    assert ann.refused("set_data", data="gold")["code"] == "terms_fixed"

    ann.send("ticket", ticket=ticket())
    ann.send("set_data", data="gold")
    while stated(ann.expect("roster"), 0) != ("gold", 1):
        pass


@pytest.mark.parametrize("claims", [{"data": {"skin": 1}}, {"data": "x" * 129},
                                    {"batter_curve": "1"}, {"batter_curve": 0.5},
                                    {"batter_curve": 1.9}])
def test_a_claim_that_cannot_be_used_is_refused(ticket_server, claims):
    ann = ticket_server.create(ticket=ticket())
    for refusal in (ann.refused("ticket", ticket=ticket(**claims)),
                    ticket_server.client().refused("create", ticket=ticket(**claims))):
        assert refusal["code"] == "bad_ticket" and [*claims][0] in refusal["message"]


def test_the_command_mints_them(ticket_server, tmp_path):
    data = json.dumps({"skin": "fox"})
    minted = dinger("ticket", "--secret", tmp_path / "secret", "--player", "ann", "--data", data,
                    "--batter-curve", 1.25).stdout.strip()
    assert stated(ticket_server.create(ticket=minted, data="gold").joined) == (data, 1.25)
