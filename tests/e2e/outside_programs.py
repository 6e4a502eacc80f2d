"""Builds and runs programs that stand outside the project: examples, bindings, other platforms."""
import json
import os
import re
import subprocess

from harness import AT_ONCE, ROOT

EXAMPLES = ROOT / "client-stub/examples"
VECTORS = ROOT / "proto/vectors"


def run(*command, status=0, **options):
    """Returns all that the command printed."""
    done = subprocess.run([str(word) for word in command], stdout=subprocess.PIPE, text=True,
                          stderr=subprocess.STDOUT, timeout=120, **options)
    assert done.returncode == status, done.stdout[-4000:]
    return done.stdout


def make(*words, **options):
    return run("make", "-s", "-C", ROOT, *words, **options)


def environment(**changes):
    return {**os.environ, **{name: str(value) for name, value in changes.items()}}


def vectors(name):
    return [json.loads(line) for line in (VECTORS / f"{name}.jsonl").read_text().splitlines()]


def start_hurried_server(start_server, folder):
    """A server whose rooms, by default, do not wait for the ball to land."""
    (folder / "rules.json").write_text(json.dumps(AT_ONCE))
    return start_server("--rules", folder / "rules.json")


def check_json_example(server, *command):
    """The example plays a match alone, joins a friend's room, and reports a wrong code."""
    alone = run(*command, server.game)
    assert "Watch at http" in alone and "Turn 3: " in alone and "Final score: " in alone

    ann = server.create(rules={"turns_max": 8, "outs": 8})
    with subprocess.Popen([*command, server.game, ann.joined["code"]], stdout=subprocess.PIPE,
                          text=True) as guest:
        try:
            ann.expect("roster")
            due = ann.start()["next"]
            while due:
                if due["player"] == ann.joined["player"]:
                    ann.send("swing", turn=due["turn"], zone="perfect")
                due = ann.expect("result")["next"]
            ended = ann.expect("ended")
            assert f"Final score: {ended['team_score']}" in guest.communicate(timeout=30)[0]
        finally:
            guest.kill()
    assert any(event.get("player") == 2 and "path" in event for event in ann.events)

    assert "no_such_room" in run(*command, server.game, "00000AAAAA", status=1)


def check_c_spectator(server, command, turns, game="derby", env=None, **room):
    """The C example must fly every ball of a live match itself, to the server's bits."""
    ann = server.create(game=game, rules={"outs": 100, "turns_max": turns, **AT_ONCE}, **room)
    with subprocess.Popen([*command, ann.joined["watch_code"], server.game, server.key], env=env,
                          stdout=subprocess.PIPE, text=True) as spectator:
        try:
            assert spectator.stdout.readline() == f"Watching at {ann.joined['park']['name']}\n"
            results = play_out(ann, game)
            output = spectator.communicate(timeout=30)[0]
        finally:
            spectator.kill()
    scores = re.findall(r"scores (\d+), .* \(flown here\)", output)
    assert len(results) == turns and scores == [str(result["score"]) for result in results]
    assert f"Final score: {results[-1]['team_score']}, desyncs: 0" in output


def play_out(player, game="derby"):
    """Starts a match, plays it alone with varied inputs, and returns its results."""
    results, due = [], player.start()["next"]
    while due:
        turn, lean = due["turn"], due["turn"] % 21 / 10 - 1
        if game == "derby":
            player.send("swing", turn=turn, zone=("perfect", "nice", "sour")[turn % 3], aim=lean)
        else:
            player.send("throw", turn=turn, dx_px=100 * lean, dy_px=-300, duration_ms=150 + turn)
        results.append(player.expect("result"))
        due = results[-1]["next"]
    return results
