"""What a backend can state about a room, and the public list, through the real ports.

The rules themselves are tested in both dialects on the simulated network.
"""
import hashlib
import os
import time

import jwt

from harness import wait_for
from http_harness import ask_admin, fetch

SECRET = "a secret of at least thirty-two bytes"


def ticket(account):
    return jwt.encode({"sub": account, "name": account, "exp": int(time.time()) + 600}, SECRET)


def test_a_tournaments_rooms_have_one_luck_and_end_after_one_match(start_server):
    server = start_server(env={**os.environ, "DINGER_TICKET_SECRET": SECRET})
    seeds = []
    for account in ("ann", "bo"):
        room = ask_admin(server, "/admin/rooms", "POST", {
            "park": "tower", "ranked": True, "accounts": [account], "matches_max": 1,
            "seed": "5BE0c1d27a9e4f38"}).json
        start = f"/admin/rooms/{room['id']}/start"
        assert ask_admin(server, start, "POST").json["code"] == "wrong_phase"
        stranger = server.client().refused("join", code=room["code"], ticket=ticket("cy"))
        assert stranger["code"] == "room_locked"
        player = server.join(room["code"], ticket=ticket(account))
        assert player.refused("start", park="moon")["code"] == "terms_fixed"
        assert ask_admin(server, start, "POST").status == 200
        turn = player.expect("started")["next"]
        seeds.append(player.swing(turn["turn"])["seed"])
        assert turn["sealed"]
        assert hashlib.sha256(seeds[-1].encode()).hexdigest()[:16] == turn["seed"]
        player.send("leave")
        player.wait_closed()
        wait_for(lambda: ask_admin(server, f"/admin/rooms/{room['id']}").status == 404, "its close")
    assert seeds[0] == seeds[1]


REFUSED_TERMS = [
    (False, {"accounts": ["a"]}, "accounts: this server knows no accounts"),
    (False, {"host": "a"}, "host: this server knows no accounts"),
    (True, {"accounts": ["a", "b", "a"]}, "accounts[2]: is there twice"),
    (True, {"accounts": ["a"], "host": "b"}, "host: is not one of the accounts"),
    (True, {"accounts": ["a", "b"], "rules": {"seats": 1}}, "rules.seats: 1 is fewer"),
    (True, {"accounts": []}, "accounts: "),
    (True, {"accounts": [42]}, "accounts[0]: "),
    (True, {"matches_max": 0}, "matches_max: "),
    (True, {"seed": "abc"}, "seed: must be a string of 16 hex digits"),
]


def test_terms_that_cannot_be_met_are_refused(start_server):
    servers = [start_server(), start_server(env={**os.environ, "DINGER_TICKET_SECRET": SECRET})]
    for has_tickets, body, cause in REFUSED_TERMS:
        refusal = ask_admin(servers[has_tickets], "/admin/rooms", "POST", body)
        assert refusal.status == 400 and cause in refusal.json["message"]


def test_the_public_list_has_filters_and_pages(server):
    for _ in range(51):
        ask_admin(server, "/admin/rooms", "POST", {"public": True, "tag": "eu"})
    ask_admin(server, "/admin/rooms", "POST", {"public": True, "game": "passing"})
    server.create(public=True, rules={"seats": 1})
    lobby = server.create(public=True, park="moon")

    def page(query):
        return fetch(server.web, "/api/rooms?" + query).json

    first = page("")
    rest = page(f"after={first['cursor']}")
    assert first["rooms"][0]["watch_code"] == lobby.joined["watch_code"]
    assert (first["more"], rest["more"], rest["rooms"][-1]["open"]) == (True, False, False)
    assert len({room["id"] for room in first["rooms"] + rest["rooms"]}) == 54
    assert "cursor" not in page(f"after={rest['cursor']}")
    queries = ("tag=eu", "game=derby", "park=moon", "open=true", "open=1")
    assert [page(query)["total"] for query in queries] == [51, 53, 1, 53, 53]
    assert "game: " in page("game=chess")["message"]
