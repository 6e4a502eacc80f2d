"""Every route is described, and really answers as its description says.

`make test-npm` checks the document itself against the OpenAPI specification.
"""
import re

import pytest
from jsonschema import ValidationError

from harness import ROOT
from http_harness import Stream, play_match, short_rules
from openapi_harness import Api
from storage_helpers import sql
from webhook_harness import receiver
from websocket_harness import open_websocket
from write_stored_data import WITH_TICKETS, finish_matches, ticket

__all__ = ["receiver"]


def test_every_row_of_the_route_table_is_there(server):
    table = (ROOT / "server/http/routes.c").read_text()
    rows = re.findall(r'^ +\{"([A-Z]+)", "(.*?)"', table, re.M)
    assert {(method, path.replace("...", "")) for method, path in rows} == {
        (method, path) for method, path in Api(server).unchecked if path.startswith("/")}


def ask_for_pages(api, code):
    for path in api.document["paths"]:
        if path == "/" or re.match(r"/(index|watch|replay|play)", path):
            api.ask("GET", path, code)
    api.ask("GET", "/static/{name}", "watch.js")
    stream = Stream(api.server.web, code)
    line = stream.response.readline().decode()
    api.check("GET", "/api/watch/{code}/events", stream.response, line)
    stream.close()
    open_websocket(api.server.web).close()
    assert "101" in api.document["paths"]["/api/play"]["get"]["responses"]
    api.unchecked.remove(("GET", "/api/play"))


def ask_about_a_room(api, game):
    room = api.ask("POST", "/admin/rooms", body={
        "game": game, "public": True, "accounts": ["id-Cy", "id-Di"], "host": "id-Cy", "tag": "eu",
        "matches_max": 2, "seed": "5be0c1d27a9e4f38", "rules": {"turns_max": 5}, "board": "cup"})
    api.ask("GET", "/admin/rooms/{room}", room["id"])
    match = api.server.join(room["code"], ticket=ticket("Cy"))
    api.ask("POST", "/admin/rooms/{room}/start", room["id"])
    api.ask("GET", "/api/matches/{id}", match.expect("started")["match"])
    assert api.ask("GET", "/admin/rooms/{room}", room["id"])["connections"]
    assert api.ask("GET", "/api/rooms", game=game, tag="eu")["rooms"]
    assert api.ask("GET", "/admin/rooms", limit=10)["rooms"]
    api.ask("POST", "/admin/announce", body={"text": "Last orders", "room": room["id"]})
    api.ask("POST", "/admin/rooms/{room}/kick", room["id"], {"player": match.joined["player"]})
    api.ask("POST", "/admin/rooms/{room}/close", room["id"])
    api.ask("GET", "/admin/rooms/{room}", room["id"], status=404)


def ask_about_history(api):
    matches = api.ask("GET", "/admin/matches", after=0, limit=100)["matches"]
    assert {match["game"] for match in matches} == {"derby", "passing"}
    for match in matches:
        api.ask("GET", "/api/matches/{id}", match["match"])
    assert "more" in api.ask("GET", "/api/matches/{id}", matches[0]["match"], before=0)
    assert api.ask("GET", "/api/matches", limit=5)["matches"]
    assert api.ask("GET", "/api/leaderboard", period="all", limit=3)["teams"]
    assert api.ask("GET", "/admin/accounts/{account}", "id-Ed")["games"][0]["team"]
    sql(api.server.data, "UPDATE account_totals SET ranked_turns = 200, perfects = 150")
    assert api.ask("GET", "/admin/perfects")["accounts"]
    api.ask("POST", "/admin/matches/{id}/unrank", matches[0]["match"])


def test_every_route_answers_as_described(start_server, receiver, tmp_path):
    receiver.listen()
    server = start_server(*short_rules(tmp_path), *receiver.flags, **WITH_TICKETS)
    api = Api(server)
    ask_for_pages(api, play_match(server, ticket=ticket("Ed"), public=True).joined["watch_code"])
    finish_matches(server)
    for game in ("derby", "passing"):
        ask_about_a_room(api, game)
    ask_about_history(api)
    for path in ("/healthz", "/readyz", "/api/parks", "/api/openapi.json", "/metrics",
                 "/admin/status", "/admin/nodes"):
        api.ask("GET", path)
    for body in ({"matches_max": 0}, {"seed": "abc"}, {"prak": "moon"}, {"game": "golf"}):
        api.ask("POST", "/admin/rooms", body=body, status=400)
    api.ask("POST", "/admin/bans", body={"address": "192.0.2.0/24", "reason": "floods"})
    api.ask("POST", "/admin/bans", body={"account": "id-Ed", "seconds": 600})
    api.ask("POST", "/admin/bans", body={"account": "id-Cy"})
    api.ask("DELETE", "/admin/accounts/{account}", "id-Cy")
    assert len(api.ask("GET", "/admin/bans")["bans"]) == 3
    api.ask("DELETE", "/admin/bans", address="192.0.2.0/24")
    api.ask("POST", "/admin/reload")
    for type in api.document["webhooks"]:
        api.check_webhook(receiver.expect(type))
    api.ask("POST", "/admin/drain")
    assert api.unchecked == set()


@pytest.mark.parametrize("spoil", [lambda room: room.update(surprise=1),
                                   lambda room: room.pop("code"),
                                   lambda room: room.update(number="1")])
def test_an_answer_that_strays_is_noticed(server, spoil):
    api = Api(server)
    room = api.ask("POST", "/admin/rooms", body={})
    spoil(room)
    with pytest.raises(ValidationError):
        api.validator({"$ref": "#/components/schemas/Room"}).validate(room)
