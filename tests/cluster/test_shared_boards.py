"""Every node gives the same boards, ranks and accounts."""
from harness import wait_for
from http_harness import ask_admin, metrics, play_match, short_rules
from moderation_helpers import copy_match_into_backlog, play_together, team_total
from nodes import is_settled, wait_until_agreed
from storage_helpers import sql
from write_stored_data import WITH_TICKETS, ticket

PATHS = ["/api/leaderboard?limit=100", "/api/leaderboard?limit=1&after=1&park=classic",
         "/api/leaderboard?board=cup", "/api/leaderboard?around=id-Bo&limit=1",
         "/admin/accounts/id-Ann?limit=2", "/admin/perfects", "/api/matches"]


def answers(node):
    return [ask_admin(node, path).json | {"stale_ms": 0, "nodes_silent": 0} for path in PATHS]


def ranked_ids(node):
    return [team["match"] for team in ask_admin(node, PATHS[0]).json["teams"]]


def test_all_nodes_agree_through_unranking_and_a_late_node_too(start_server, broker, tmp_path):
    flags = ("--nats", broker.url, *short_rules(tmp_path))
    first, second = nodes = [start_server(*flags, **WITH_TICKETS) for _ in range(2)]
    wait_for(lambda: all(metrics(node)["cluster_nodes"] == 1 for node in nodes), "both nodes")
    hosts = [play_match(nodes[i % 2], ticket=ticket(name), public=True, stay=True)
             for i, name in enumerate(("Ann", "Ann", "Bo", "Ann", "Cy"))]
    matches = [host.events[-1]["match"] for host in hosts]
    room = ask_admin(first, "/admin/rooms", "POST", {"board": "cup"}).json
    [owner] = [node for node in nodes
               if ask_admin(node, "/admin/status").json["node"] == room["code"][:2]]
    player = owner.join(room["code"], ticket=ticket("Ann"))
    player.swing(player.swing(player.start()["next"]["turn"])["next"]["turn"])
    matches.append(player.expect("ended")["match"])

    # Only its own node knows a running match.
    host = second.create(ticket=ticket("Di"), public=True, stay=True)
    started = host.start()
    assert ask_admin(first, f"/admin/matches/{started['match']}/unrank", "POST").status == 200
    host.swing(host.swing(started["next"]["turn"])["next"]["turn"])
    matches.append(host.expect("ended")["match"])
    wait_until_agreed(nodes, matches)
    assert len(ranked_ids(first)) == 3 and answers(first) == answers(second)

    [best] = set(ranked_ids(first)) & {matches[0], matches[1], matches[3]}
    assert ask_admin(second, f"/admin/matches/{best}/unrank", "POST", key="once").status == 200
    wait_for(lambda: best not in ranked_ids(first), "the unranking")
    late = start_server(*flags, **WITH_TICKETS)
    wait_until_agreed([first, second, late], matches)
    assert answers(first) == answers(second) == answers(late)
    assert len(ranked_ids(late)) == 3 and answers(late)[2]["teams"][0]["match"] == matches[5]


def test_a_node_that_was_far_behind_has_the_boards_once_it_is_current(start_server, broker,
                                                                      tmp_path):
    flags = ("--nats", broker.url, *short_rules(tmp_path))
    first = start_server(*flags, **WITH_TICKETS)
    wait_until_agreed([first], [play_together(first)])
    first.stop()
    copy_match_into_backlog(first.data, 600)
    sql(first.data, "INSERT INTO outbox (stream, kind, id)"
                    " SELECT 1, 2, id FROM matches WHERE first_event < 0")
    first.start()
    wait_for(lambda: is_settled(first) and not sql(first.data, "SELECT 1 FROM outbox"),
             "publishing")
    late = start_server(*flags, **WITH_TICKETS)
    wait_for(lambda: is_settled(late), "catching up")
    assert team_total(late) == team_total(first) == 601
    assert answers(late) == answers(first)


def test_a_record_that_no_node_would_read_is_not_sent(start_server, broker):
    node = start_server("--nats", broker.url)
    wait_until_agreed([node], [])
    node.stop()
    sql(node.data, "INSERT INTO unrankings (id) VALUES ('damaged')")
    sql(node.data, "INSERT INTO outbox (stream, kind, id) VALUES (0, 4, 'damaged')")
    node.start()
    wait_for(lambda: not sql(node.data, "SELECT * FROM outbox"), "an empty outbox")
    assert "its id is damaged" in node.log()
