"""A studio's own physics, walls and stated values, from its files to history."""
import json

import pytest

import own_games
from harness import dinger
from storage_helpers import stored_events, verified


@pytest.mark.parametrize("name", own_games.GAMES)
def test_history_flies_the_same_ball(name, start_server, tmp_path):
    server, host = own_games.serve(start_server, tmp_path, name)
    started = own_games.play(host, name)
    place, rules, turns = own_games.GAMES[name]
    assert started["park"].get("wall") == place.get("wall")
    assert rules.get("physics", {}).items() <= started["rules"]["physics"].items()
    server.stop()

    assert stored_events(server.data, started["match"])[0] == started
    assert verified(server.data)["turns"] == len(turns)
    export = tmp_path / "match.jsonl"
    assert not dinger("replay", started["match"], "--data", server.data, "--export",
                      export).returncode
    assert dinger("verify", export).returncode == 0

    lines = [json.loads(line) for line in export.read_text().splitlines()]
    next(line for line in lines if line["type"] == "started")["rules"]["physics"][
        "drag_per_m"] += 0.00001
    export.write_text("".join(json.dumps(line) + "\n" for line in lines))
    assert dinger("verify", export).returncode == 1


def test_a_stated_release_needs_the_rule_and_a_pocket(server):
    host = server.create(game="passing")
    host.start()
    for stated, reason in (({"velocity_m_s": {"x": 0, "y": 9, "z": 20}}, "rule contact"),
                           ({"passer_dx_m": 1}, "pocket")):
        assert reason in host.refused(**own_games.THROW, **stated, turn=1)["message"]


def test_verify_finds_a_release_that_the_rules_did_not_allow(start_server, tmp_path):
    server, host = own_games.serve(start_server, tmp_path, "passing")
    match = own_games.play(host, "passing")["match"]
    server.stop()
    export = tmp_path / "match.jsonl"
    dinger("replay", match, "--data", server.data, "--export", export)
    export.write_text(export.read_text().replace('"pocket_width_m":6', '"pocket_width_m":5'))
    verify = dinger("verify", export)
    assert verify.returncode == 1 and "pocket" in verify.stdout + verify.stderr
