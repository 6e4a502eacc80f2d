"""What a cluster adds to its answers is in the OpenAPI document too."""
from http_harness import play_match, short_rules
from nodes import wait_until_agreed
from openapi_harness import Api
from write_stored_data import WITH_TICKETS, ticket


def test_a_clusters_answers_are_as_described(start_nodes, tmp_path):
    nodes = start_nodes(*short_rules(tmp_path), count=2, **WITH_TICKETS)
    match = play_match(nodes[1], ticket=ticket("Ed"), public=True, stay=True).events[-1]["match"]
    wait_until_agreed(nodes, [match])
    api = Api(nodes[0])
    for path in ("/api/rooms", "/api/matches", "/api/leaderboard", "/admin/status", "/admin/nodes",
                 "/admin/matches", "/admin/bans", "/admin/perfects"):
        api.ask("GET", path)
    api.ask("GET", "/api/matches/{id}", match)
    api.ask("GET", "/admin/accounts/{account}", "id-Ed")
    api.ask("GET", "/admin/rooms", after=api.ask("GET", "/admin/rooms")["cursor"])
    api.ask("POST", "/admin/rooms", body={})
    assert api.ask("POST", "/admin/reload")["silent"] == []
