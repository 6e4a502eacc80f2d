"""What a finished match's summary and the boards say about it and its players."""
import json
import sqlite3
from contextlib import closing

from harness import AT_ONCE, dinger
from http_harness import ask_admin, fetch, play_match
from write_stored_data import STORED, WITH_TICKETS, ticket


def swing(watcher, *players):
    """Whoever is due hits a home run."""
    turn = next(event["next"] for event in reversed(watcher.events) if event.get("next"))
    [batter] = [player for player in players if player.joined["player"] == turn["player"]]
    result = batter.swing(turn["turn"])
    watcher.wait(lambda: result in watcher.events, "the result")
    return result


def test_a_closed_match_names_its_room_and_has_one_row_for_each_person(start_server, tmp_path):
    (tmp_path / "rules.json").write_text(json.dumps(AT_ONCE))
    server = start_server("--rules", tmp_path / "rules.json", **WITH_TICKETS)
    room = ask_admin(server, "/admin/rooms", "POST", {"public": True, "room_data": "cup\n"}).json
    ann = server.join(room["code"], ticket=ticket("Ann"))
    twin = server.join(room["code"], ticket=ticket("ANN"))
    ann.start()
    results = [swing(ann, ann, twin) for _ in range(2)]
    twin.send("leave")
    ann.wait(lambda: len(ann.events[-1].get("players", ())) == 1, "the leave")
    twin = server.join(room["code"], ticket=ticket("ANN"))
    ann.wait(lambda: len(ann.events[-1]["players"]) == 2, "the return")
    results += [swing(ann, ann, twin) for _ in range(2)]
    ask_admin(server, f"/admin/rooms/{room['id']}/close", "POST")

    [match] = ask_admin(server, "/admin/matches").json["matches"]
    assert (match["room"], match["room_data"], match["reason"]) == (room["id"], "cup\n", "closed")
    assert "unranked" not in match
    assert [(row["score"], row["turns"], row["left"], row.get("namesake"))
            for row in match["players"]] == [
        (sum(result["score"] for result in results if result["player"] == id), 2, False, namesake)
        for id, namesake in ((1, None), (2, 2))]
    boards = fetch(server.web, "/api/leaderboard").json
    [team] = boards["teams"]
    assert dict(zip(team["players"], team["namesakes"])) == {"Ann": 0, "ANN": 2}
    assert all(row["reason"] == "closed" for row in [team, *boards["longest"]])
    assert all(row.get("namesake") == {"ANN": 2}.get(row["name"]) for row in boards["longest"])
    for command in ("matches", "leaders"):
        listing = dinger(command, "--data", server.data).stdout
        assert "ANN (2)" in listing and "[closed]" in listing


def test_a_summary_says_why_its_match_is_unranked(server):
    play_match(server)
    play_match(server, ranked=True)
    matches = ask_admin(server, "/admin/matches").json["matches"]
    assert [match["unranked"] for match in matches] == ["private", "rules"]
    assert "[unranked: rules]" in dinger("matches", "--data", server.data).stdout


def test_format_1_gets_reasons_and_one_row_for_each_account(start_server, tmp_path):
    data = tmp_path / "server0/data"
    data.mkdir(parents=True)
    with closing(sqlite3.connect(data / "dinger.db")) as database:
        database.executescript((STORED / "0.1.0.sql").read_text("utf-8"))
        [(match, score, turn)] = database.execute(
            "SELECT match, score, turn FROM longest JOIN players USING (match, player)")
        database.executescript(f"""
            INSERT INTO players SELECT match, 5, 'Back', '', account, 7, 1, 1, 9, 0 FROM players
                WHERE match = {match};
            INSERT INTO longest SELECT match, 5, game, park, ended_ms, 9, 3 FROM longest""")
    assert "[unranked: private]" in dinger("matches", "--data", data).stdout
    assert "Back" in dinger("leaders", "--data", data).stdout

    server = start_server(**WITH_TICKETS)
    ranked, *others = ask_admin(server, "/admin/matches").json["matches"]
    assert [other["unranked"] for other in others] == ["private"] * 3
    [row] = ranked["players"]
    assert (row["id"], row["score"], row["turns"]) == (5, score + 7, 3)
    [hit] = fetch(server.web, "/api/leaderboard").json["longest"]
    assert (hit["name"], hit["distance_ft"], hit["turn"]) == ("Back", row["longest_ft"], turn)
    assert ranked["room"] == ask_admin(server, "/admin/status").json["node"] + "-1"
