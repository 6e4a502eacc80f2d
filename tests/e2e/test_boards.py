"""Boards, events, accounts and unranking, through the real ports and commands.

tests/unit/test_boards.c compares every rank with a recomputation.
"""
import json
import time
from urllib.parse import quote

import pytest

from harness import ROOT, dinger
from http_harness import SHORT_MATCH, admin, ask_admin, fetch, play_match, short_rules
from outside_programs import run
from write_stored_data import WITH_TICKETS, ticket

LONG_NAME = "a/b ?%" + "é" * 25


@pytest.fixture
def server(start_server, tmp_path):
    return start_server(*short_rules(tmp_path), **WITH_TICKETS)


def play(server, name, **fields):
    host = play_match(server, ticket=ticket(name), **({"public": True} | fields))
    return next(event for event in host.events if event["type"] == "ended")


def board(server, query=""):
    return fetch(server.web, "/api/leaderboard?" + query).json


def test_an_account_has_one_row_and_only_admins_see_whose(server):
    ended = [(play(server, name), name) for name in ("Ann", "Bo", "Ann", "Cy", "Ann")]
    best = {}
    for match, name in sorted(ended, key=lambda each: -each[0]["team_score"]):
        best.setdefault(name, match["team_score"])
    top = board(server)
    assert {row["players"][0]: row["team_score"] for row in top["teams"]} == best
    assert [row["rank"] for row in top["teams"]] == [1, 2, 3]
    assert "id-" not in json.dumps(top)

    first = board(server, "limit=2")
    rest = board(server, f"limit=2&after={first['cursor']}")
    assert (first["more"], rest["more"]) == (True, False)
    assert first["teams"] + rest["teams"] == top["teams"]

    last = top["teams"][2]
    day = time.strftime("%F", time.gmtime(last["ended_ms"] / 1000))
    for period in ("day", "week", "month"):
        answer = board(server, f"period={period}&date={day}")
        assert answer["from_ms"] <= last["ended_ms"] < answer["until_ms"] and answer["teams"]
        assert board(server, f"period={period}&date=2020-02-29")["teams"] == []

    account = "id-" + last["players"][0]
    around = ask_admin(server, f"/api/leaderboard?around={account}&limit=1").json
    assert (around["team_rank"], around["teams"]) == (3, [last | {"accounts": [account]}])
    local = dinger("leaders", "--data", server.data, "--around", account, "--limit", "1", "--json")
    assert json.loads(local.stdout) == around


def test_bad_questions_name_their_fault(server):
    for query, cause in [("around=id-Ann", "around:"), ("period=year", "period:"),
                         ("date=2027-01-01", "date:"), ("period=day&date=2027-02-30", "date:"),
                         ("period=day&date=today", "date:"), ("limit=101", "limit:")]:
        assert board(server, query)["message"].startswith(cause), query
    assert ask_admin(server, "/api/leaderboard?around=a&after=1").status == 400
    assert ask_admin(server, "/admin/accounts/nobody").status == 404
    assert ask_admin(server, f"/admin/matches/{'0' * 32}/unrank", "POST").status == 404
    assert fetch(server.admin, "/admin/perfects").status == 401


def test_an_event_ranks_on_its_own_board_with_its_own_rules(server):
    room = ask_admin(server, "/admin/rooms", "POST", {
        "board": "Cup 1", "park": "moon", "rules": {"turns_max": 1}}).json
    server.kill()
    player = server.start().join(room["code"], ticket=ticket("Ann"))
    assert player.refused("start", rules={"outs": 99})["code"] == "terms_fixed"
    started = player.start(rules={"seats": 2})
    assert "unranked" not in started
    player.swing(started["next"]["turn"])
    ended = player.expect("ended")
    server.create(ticket=ticket("Bo"), board="Cup 1", rules=SHORT_MATCH)

    cup = board(server, "board=Cup%201")
    assert [(row["park"], row["team_score"]) for row in cup["teams"]] == [
        ("moon", ended["team_score"])]
    assert (cup["parks"], board(server)["parks"], board(server)["teams"]) == (["moon"], [], [])
    assert ask_admin(server, "/admin/matches").json["matches"][0]["board"] == "Cup 1"


def test_an_account_has_totals_and_pages_of_matches(server):
    ended = [play(server, LONG_NAME, public=public) for public in (True, False, True)]
    path = "/admin/accounts/" + quote("id-" + LONG_NAME, safe="")
    answer = ask_admin(server, path).json
    [derby] = answer["games"]
    assert (derby["matches"], derby["turns"], derby["ranked_turns"]) == (3, 6, 4)
    assert derby["score"] == sum(match["team_score"] for match in ended)
    assert derby["team"]["team_score"] == max(match["team_score"] for match in ended[::2])
    ids, page = [], {"cursor": 0, "more": True}
    while page["more"]:
        page = ask_admin(server, f"{path}?limit=2&after={page['cursor']}").json
        ids += [match["match"] for match in page["matches"]]
    assert ids == [match["match"] for match in reversed(ended)]


def test_an_unranked_match_gives_way_to_the_next_best(server):
    ids = {play(server, "Ann")["match"] for _ in range(2)}
    [best] = (row["match"] for row in board(server)["teams"])
    refusal = ask_admin(server, f"/admin/matches/{best}/unrank?dry_run=1", "POST")
    assert refusal.status == 400 and "dry_run" in refusal.body.decode()
    assert board(server)["teams"][0]["match"] == best
    for _ in range(2):
        assert ask_admin(server, f"/admin/matches/{best}/unrank", "POST").status == 200
    assert {row["match"] for row in board(server)["teams"]} == ids - {best}
    assert best not in fetch(server.web, "/api/matches").body.decode()
    assert fetch(server.web, f"/api/matches/{best}").json["unranked"] == "admin"
    assert dinger("verify", "--data", server.data).returncode == 0


def test_a_match_that_is_unranked_as_it_runs_never_reaches_a_board(server):
    host = server.create(ticket=ticket("Ann"), public=True, rules=SHORT_MATCH)
    started = host.start()
    turn = host.swing(started["next"]["turn"])["next"]["turn"]
    admin(server, "unrank", started["match"])
    server.kill()
    host = server.start().client().enter("resume", token=host.joined["token"])
    host.swing(turn)
    host.expect("ended")
    assert board(server)["teams"] == fetch(server.web, "/api/matches").json["matches"] == []
    [summary] = ask_admin(server, "/admin/matches").json["matches"]
    assert (summary["turns"], summary["unranked"]) == (2, "admin")


def test_a_private_matchs_id_is_on_no_public_board(server):
    room = ask_admin(server, "/admin/rooms", "POST", {"board": "cup"}).json
    player = server.join(room["code"], ticket=ticket("Ann"))
    player.swing(player.swing(player.start()["next"]["turn"])["next"]["turn"])
    match = player.expect("ended")["match"]
    stranger = server.client()
    stranger.send("board", protocol=1, board="cup")
    for answer in (board(server, "board=cup"), stranger.expect("board")):
        assert answer["teams"] and match not in json.dumps(answer)


def test_a_game_asks_for_a_board_and_its_players_own_rank(server, tmp_path):
    for name in ("Ann", "Bo", "Cy"):
        play(server, name)
    teams = board(server)["teams"]
    last = teams[2]["players"][0]
    run("cc", "tests/bindings/own_rank.c", "-Ishared/include", "-Iclient-stub/lib/include",
        "-Lbuild/lib", "-ldinger", f"-Wl,-rpath,{ROOT}/build/lib", "-o", tmp_path / "own", cwd=ROOT)
    for dialect in ((), ("json",)):
        printed = run(tmp_path / "own", server.game, ticket(last), *dialect)
        assert printed.split() == ["3", last, str(teams[2]["team_score"])]

    outsider, seated = server.client(), server.create(ticket=ticket(last))
    for client, fields in ((outsider, {"ticket": ticket(last)}), (seated, {})):
        client.send("board", protocol=1, around=True, **fields)
        answer = client.expect("board")
        assert (answer["team_rank"], answer["team_total"]) == (3, 3)
        assert [row["match"] for row in answer["teams"]] == [row["match"] for row in teams]
        assert "id-" not in json.dumps(answer)
    outsider.send("board", protocol=1, name=last)
    assert "team_rank" not in outsider.expect("board")
    assert outsider.refused("board", protocol=1, ticket="forged")["code"] == "bad_ticket"
    assert seated.refused("board", protocol=1, date="2027-01-01")["code"] == "bad_message"
    for _ in range(20):
        seated.send("board", protocol=1)
    seated.expect("error", code="rate_limited", request="board")


def test_dinger_admin_shows_boards_and_accounts_and_unranks(server):
    match = play(server, LONG_NAME)["match"]
    account = "id-" + LONG_NAME
    assert f"<{account}>" in admin(server, "leaders", "derby", "classic", "--around", account)
    assert "No rows" in admin(server, "leaders", "--period", "day", "--date", "2020-01-01")
    assert "rank 1" in admin(server, "account", account, "--limit", "1")
    assert "No account" in admin(server, "perfects")
    admin(server, "unrank", match)
    assert "[unranked: admin]" in admin(server, "account", account)
    assert dinger("admin", "bans", "--period", "day", "--data", server.data).returncode == 2

    room = json.loads(admin(server, "create", "--board", "cup", "--json"))
    player = server.join(room["code"], ticket=ticket("Bo"))
    player.swing(player.swing(player.start()["next"]["turn"])["next"]["turn"])
    assert player.expect("ended")["match"] in admin(server, "leaders", "--board", "cup")
