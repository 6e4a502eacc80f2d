"""`dinger replay`, `verify`, `matches` and `leaders`, on matches that a real server stored."""
import json
import math
import shutil
from types import SimpleNamespace

import pytest

from harness import AT_ONCE, Client, Server, dinger
from http_harness import SHORT_WALL
from storage_helpers import Player, sql, stored_events, verified


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """A stopped server's folder. Its rules are the operator's own, so its matches are ranked."""
    folder = tmp_path_factory.mktemp("history")
    (folder / "rules.json").write_text(json.dumps({**AT_ONCE, "outs": 3}))
    # So near that every perfect swing is a home run, whatever its seed.
    (folder / "park.json").write_text(json.dumps({"name": "classic", "wall": SHORT_WALL}))
    server = Server(folder, "--rules", folder / "rules.json", "--park", folder / "park.json")
    server.start()
    try:
        players = {"public": Player(server, rules={}, public=True),
                   "private": Player(server, rules={}),
                   "own rules": Player(server, rules={"outs": 4}, public=True),
                   "passing": Player(server, "passing", {**AT_ONCE, "outs": 2})}
        ended = {name: player.finish() for name, player in players.items()}
        players["private"].play(3)
    finally:
        server.stop()
        Client.live.clear()
    return SimpleNamespace(data=server.data, players=players, ended=ended)


@pytest.fixture
def data(played, tmp_path):
    return shutil.copytree(played.data, tmp_path / "data")


def export(played, name="public"):
    return [{"type": "replay", "format": 1}, *played.players[name].events[:]]


def save(tmp_path, lines):
    path = tmp_path / "match.jsonl"
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def test_last_is_the_newest_listed_match_and_never_a_load_test(played, data):
    sql(data, "UPDATE matches SET load = 1 WHERE finish IS NULL")
    started = stored_events(data, "last")[0]
    assert started["match"] == played.ended["passing"]["match"]


def test_matches_and_leaders_list_what_was_played(played, data):
    listed = dinger("matches", "--data", data).stdout
    assert all(ended["match"] in listed for ended in played.ended.values())
    assert "(running)" in listed.splitlines()[1]
    rows = dinger("matches", "--data", data, "--json", "--limit", 2).stdout.splitlines()
    assert json.loads(rows[1])["team_score"] == played.ended["passing"]["team_score"]

    ended = played.ended["public"]
    boards = json.loads(dinger("leaders", "--data", data, "--json").stdout)
    assert [(team["match"], team["team_score"]) for team in boards["teams"]] == [
        (ended["match"], ended["team_score"])]
    assert [row["distance_ft"] for row in boards["longest"]] == [ended["players"][0]["longest_ft"]]
    assert ended["match"] in dinger("leaders", "--data", data).stdout


@pytest.mark.parametrize("name", ["public", "passing"])
def test_an_export_replays_with_no_data_folder(played, data, tmp_path, name):
    ended, file = played.ended[name], tmp_path / "match.jsonl"
    assert stored_events(data, ended["match"]) == played.players[name].matches()[ended["match"]]
    told = dinger("replay", ended["match"][:8].upper(), "--data", data)
    assert f"Final score {ended['team_score']}" in told.stdout and not told.stderr
    assert dinger("replay", ended["match"], "--data", data, "--export", file).returncode == 0

    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n\r\n"))
    again = dinger("replay", file)
    assert (again.stdout, again.stderr) == (told.stdout, "")
    assert dinger("verify", file).returncode == 0


def test_another_simulation_version_plays_the_recorded_paths(played, tmp_path):
    def flights(lines):
        replay = dinger("replay", save(tmp_path, lines), "--paths")
        printed = map(json.loads, replay.stdout.splitlines())
        return [line for line in printed if line["type"] == "flight"], replay.stderr

    simulated, _ = flights(export(played))
    # Under other physics the same launch flew elsewhere; here, other launches flew the same.
    other = [{**line, "sim_version": 2, **({"exit_mph": 50} if "path" in line else {})}
             if line["type"] == "result" else line for line in export(played)]
    recorded, notice = flights(other)
    assert "simulation version 2" in notice and len(notice.splitlines()) == 1
    assert len(recorded) == len(simulated) > 0
    for old, new in zip(recorded, simulated):
        assert (old["source"], new["source"]) == ("recorded", "simulated")
        assert max(map(math.dist, old["points"], new["points"])) < 0.052
    totals = json.loads(dinger("verify", save(tmp_path, other), "--json").stdout)
    assert totals["turns"] == totals["faults"] == 0 and totals["skipped"] > 0


@pytest.mark.parametrize("key, words", [("score", '"score"'), ("exit_mph", "exit_mph: did not"),
                                        ("distance_ft", "the simulation gives"),
                                        ("team_score", "team_score is"), ("outs", "outs is"),
                                        ("player", "player is")])
def test_verify_names_an_altered_turn(played, tmp_path, key, words):
    lines = export(played)
    index = next(i for i, line in enumerate(lines) if line.get("outcome") == "home_run")
    lines[index] = {**lines[index], key: lines[index][key] + 1}
    verify = dinger("verify", save(tmp_path, lines))
    assert verify.returncode == 1
    first = verify.stdout.splitlines()[0]
    assert f"turn {lines[index]['turn']}:" in first and words in first


def first_fault(tmp_path, lines):
    verify = dinger("verify", save(tmp_path, lines))
    assert verify.returncode == 1
    return verify.stdout.splitlines()[0]


def first_hit(lines):
    """Copies the first home run, so that it can be altered. Returns it and the turn it settles."""
    index = next(i for i, line in enumerate(lines) if line.get("outcome") == "home_run")
    lines[index - 1:index + 1] = json.loads(json.dumps(lines[index - 1:index + 1]))
    return lines[index], lines[index - 1]["next"]


@pytest.mark.parametrize("name, words", [("public", "committed to"), ("private", "announced")])
def test_verify_holds_a_turn_to_its_seed(played, tmp_path, name, words):
    lines = export(played, name)
    lines = lines[:next(i for i, line in enumerate(lines) if line["type"] == "ended") + 1]
    hit, turn = first_hit(lines)
    hit["seed"] = "0123456789abcdef"
    assert f"its seed is not the one that was {words}" in first_fault(tmp_path, lines)
    turn["seed"] = "9f9f5111f7b27a78" if turn["sealed"] else hit["seed"]
    assert "did not come from the turn's seed" in first_fault(tmp_path, lines)
    del hit["seed"]
    assert (words if turn["sealed"] else "did not come from") in first_fault(tmp_path, lines)


@pytest.mark.parametrize("changes, words", [
    ({"launch_deg": 0.01}, "launch_deg: did not come from"),
    ({"spray_deg": 0.01}, "spray_deg: did not come from"),
    ({"deflection_deg": 0.01}, "spray_deg: did not come from"),
    ({"spray_deg": 36, "deflection_deg": 36}, "than a bat can turn it"),
    ({"gravity": -0.1}, "gravity: is beyond"), ({"curve": 5}, "curve: is beyond")])
def test_verify_finds_a_launch_that_no_swing_gives(played, tmp_path, changes, words):
    lines = export(played)
    hit, _ = first_hit(lines)
    hit.update({key: round(hit.get(key, 0) + change, 2) for key, change in changes.items()})
    assert words in first_fault(tmp_path, lines)


@pytest.mark.parametrize("contact, stated", [
    ("server", {}), ("client", {"exit_mph": 111, "spray_deg": 3})])
def test_verify_allows_for_bats_and_leavers(start_server, tmp_path, contact, stated):
    (tmp_path / "rules.json").write_text(json.dumps({"contact": contact}))
    server = start_server("--rules", tmp_path / "rules.json")
    ann = server.create(rules={**AT_ONCE, "turns_max": 6})
    bo = server.join(ann.joined["code"])
    turn = ann.start()["next"]["turn"]
    for bat in ([0.9, 0.71, 0.33], [-1], []):
        ann.swing(turn, "perfect", bat=bat, curve=9, **stated)
        turn += 1
        if bo:
            ann.send("leave")
            bo.wait(lambda: len(bo.events[-1].get("players", [])) == 1, "Ann to leave")
            ann, bo = bo, None
    for turn in range(turn, turn + 3):
        ann.swing(turn)
    ended = ann.expect("ended")
    first = next(i for i, event in enumerate(ann.events) if event["type"] == "started")
    lines = [{"type": "replay", "format": 1}, *ann.events[first:-1]]
    deflections = [line.get("deflection_deg") for line in lines if line["type"] == "result"]
    assert deflections[:3] == [-17.33, 35, None]
    assert verified(server.data)["turns"] == 6
    assert "Ann (left)" in dinger("replay", save(tmp_path, [*lines, ended])).stdout

    stayed, left = ended["players"]
    for rows, words in (([stayed], "the sum of the rows'"), ([stayed, left, left], "two rows")):
        assert words in first_fault(tmp_path, [*lines, {**ended, "players": rows}])
    unrevealed = [{key: value for key, value in line.items()
                   if key not in ("seed", "deflection_deg")} for line in lines]
    as_released = save(tmp_path, [*unrevealed, {**ended, "players": [stayed]}])
    assert dinger("verify", as_released).returncode == 0


SECOND_RESULT = "(SELECT id FROM events WHERE substr(bytes, 1, 1) = x'82' LIMIT 1 OFFSET 1)"


@pytest.mark.parametrize("damage, words", [
    (f"DELETE FROM events WHERE id = {SECOND_RESULT}", "events are missing"),
    (f"UPDATE events SET bytes = substr(bytes, 1, 20) WHERE id = {SECOND_RESULT}", "damaged"),
    ("INSERT INTO events SELECT NULL, room, previous, seq, at_ms, epoch, bytes, checksum"
     f" FROM events WHERE id = {SECOND_RESULT}", "does not follow"),
    ("UPDATE matches SET team_score = team_score + 1", "history lists"),
])
def test_verify_finds_damage_in_the_store(played, data, damage, words):
    assert verified(data)["turns"] == sum(
        event["type"] == "result" for player in played.players.values() for event in player.events)
    sql(data, damage)
    verify = dinger("verify", "--data", data)
    assert verify.returncode == 1 and words in verify.stdout


def test_bad_input_is_refused_with_its_place(played, data, tmp_path):
    def refusal(*arguments):
        replay = dinger("replay", *arguments)
        assert replay.returncode == 2 and not replay.stdout
        return replay.stderr

    lines = export(played)
    assert "line 3: seq is" in refusal(save(tmp_path, lines[:2] + lines[3:]))
    assert "line 1: the file's format is newer" in refusal(
        save(tmp_path, [{"type": "replay", "format": 2}] + lines[1:]))
    assert "holds no match" in refusal(save(tmp_path, lines[:1]))
    assert "dinger matches" in refusal("f" * 32, "--data", data)
    assert "--data" in refusal("last", "--data", tmp_path / "nowhere")
    assert not (tmp_path / "nowhere").exists()
    assert "stops before the end" in dinger("replay", "last", "--data", data).stderr
