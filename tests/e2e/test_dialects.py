"""A JSON client that shares no code with libdinger, in one room with encrypted binary ones."""
import json
import subprocess

import pytest

from harness import AT_ONCE, BIN

INPUTS = {
    "derby": lambda turn: {"type": "swing", "zone": ("perfect", "nice", "sour")[turn % 3],
                           "aim": turn % 5 / 2 - 1},
    "passing": lambda turn: {"type": "throw", "dx_px": turn % 7 * 20 - 60, "dy_px": -300,
                             "duration_ms": 150 + turn % 4 * 30},
}


@pytest.mark.parametrize("game", INPUTS)
def test_json_and_binary_members_agree_on_a_whole_match(server, game):
    ann = server.create(game=game, rules={"outs": 100, "turns_max": 24, **AT_ONCE})
    where = ["--server", server.game]
    watch = [BIN / "dinger", "watch", ann.joined["watch_code"], "--json", "--once", *where]
    bots = [BIN / "dinger", "bots", ann.joined["code"], "--count", "2", "--think-ms", "0",
            "--matches", "1", *where]
    with subprocess.Popen(watch, stdout=subprocess.PIPE, text=True) as watcher:
        assert json.loads(watcher.stdout.readline())["type"] == "joined"
        with subprocess.Popen(bots, stdout=subprocess.DEVNULL) as team:
            try:
                while len(ann.expect("roster")["players"]) < 3:
                    pass
                event = ann.start()
                while event["type"] != "ended":
                    turn = event.get("next")
                    if turn and turn["player"] == ann.joined["player"]:
                        ann.send(turn=turn["turn"], **INPUTS[game](turn["turn"]))
                    event = ann.expect("result", "ended")
                seen = [json.loads(line) for line in watcher.stdout]
                assert team.wait(30) == watcher.wait(30) == 0
            finally:
                team.kill()
                watcher.kill()

    results = [event for event in ann.events if event["type"] == "result"]
    assert len(results) == 24 and {result["player"] for result in results} == {1, 2, 3}
    assert seen == ann.events[:len(seen)] and seen[-1] == event
