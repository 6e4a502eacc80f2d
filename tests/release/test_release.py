"""Each release's programs and data against this tree. If this fails, mend the code."""
import json
import os
import subprocess

import pytest

import own_games
from harness import AT_ONCE, BIN, PATIENCE_S, ROOT
from http_harness import metrics
from outside_programs import environment, run
from storage_helpers import Player, assert_includes, stored_events, verified

# Enough that each player hits a ball in each half, although the bot misses and fouls at random.
TURNS = 24
RULES = {**AT_ONCE, "outs": 100, "turns_max": TURNS, "turn_ms": 600000}
INPUTS = {"derby": {"type": "swing", "zone": "perfect"},
          "passing": {"type": "throw", "dx_px": 20, "dy_px": -300, "duration_ms": 180}}


@pytest.fixture(params=os.environ["RELEASES"].split())
def release(request):
    return ROOT / "build/release" / request.param


@pytest.fixture
def launch(tmp_path):
    """Starts a program. Its `output` is the file that it prints to."""
    processes = []

    def start(*command, **options):
        output = tmp_path / f"output{len(processes)}"
        with open(output, "w") as file:
            processes.append(subprocess.Popen(command, stdout=file, **options))
        processes[-1].output = output
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()


def build_member(tree, folder):
    member = folder / "member"
    run("cc", ROOT / "tests/release/member.c", f"-I{tree}/shared/include", "-o", member,
        f"-I{tree}/client-stub/lib/include", f"-L{tree}/build/lib", "-ldinger")
    return member


def story(events):
    """What every member must agree on."""
    return ([(event["turn"], event["score"]) for event in events if event["type"] == "result"],
            [event["team_score"] for event in events if event["type"] == "ended"])


def printed(process):
    return [json.loads(line) for line in process.output.read_text().split("\n")[:-1]]


def play_until(host, game, last_turn):
    """Takes the host's turns. Returns at its first after `last_turn`, or when none is left."""
    def due():
        return next(event["next"] for event in reversed(host.events) if "next" in event)

    def waits_for_host():
        return not due() or due()["player"] == host.joined["player"]

    while host.wait(waits_for_host, "its turn") and due() and (turn := due()["turn"]) <= last_turn:
        host.send(**INPUTS[game], turn=turn)
        host.expect("result", turn=turn)


def come_back(server, host):
    """Returns a new connection to the host's seat, which adds to the same events."""
    host.vanish()
    back = server.client()
    back.joined, back.events = host.joined, host.events
    return back.enter("resume", token=host.joined["token"], epoch=host.joined["epoch"],
                      seq=host.events[-1]["seq"])


@pytest.mark.parametrize("game", INPUTS)
@pytest.mark.parametrize("first_server, library", [("this", "released"), ("released", "released"),
                                                   ("this", "this")])
def test_a_match_goes_on_through_a_crash(release, first_server, library, game, start_server,
                                         launch, tmp_path):
    """The release's command, and a game built on its library or recompiled for this one, play and
    watch. Halfway, the first server is killed, and this tree's starts on its data."""
    tree = ROOT if library == "this" else release
    member, command = build_member(tree, tmp_path), release / "build/bin/dinger"
    env = environment(LD_LIBRARY_PATH=tree / "build/lib")
    server = start_server(bin=BIN if first_server == "this" else command.parent)
    earlier = Player(server, game, RULES)
    earlier.finish()

    host = server.create(game=game, rules=RULES)
    code, watch_code = host.joined["code"], host.joined["watch_code"]
    dial = ["--server", server.game, "--pin", server.key]
    bot = launch(command, "bots", code, *dial, "--count", "1", "--matches", "1", "--think-ms", "0")
    followers = [launch(command, "watch", watch_code, *dial, "--json", "--once"),
                 launch(member, watch_code, server.game, server.key, env=env),
                 launch(member, code, server.game, server.key, env=env)]
    host.wait(lambda: all(map(printed, followers)), "everyone to join")
    while len(host.expect("roster")["players"]) < 3:
        pass
    match = host.start()["match"]
    play_until(host, game, TURNS // 2)
    host.wait(lambda: all(story(printed(each)) == story(host.events) for each in followers),
              "everyone to see the first half")

    server.kill()
    assert (server.data / "dinger.db-wal").stat().st_size > 0
    server.bin = BIN
    host = come_back(server.start(), host)
    play_until(host, game, TURNS)
    ended = host.expect("ended")

    results = [event for event in host.events if event["type"] == "result"]
    assert [result["turn"] for result in results] == list(range(1, TURNS + 1))
    assert {result["player"] for result in results[TURNS // 2:] if "path" in result} == {1, 2, 3}
    for process in (bot, *followers):
        assert process.wait(PATIENCE_S) == 0
    assert f"Final score {ended['team_score']} " in bot.output.read_text()
    for follower in followers:
        assert story(printed(follower)) == story(host.events)
    assert [printed(game)[-1]["desyncs"] for game in followers[1:]] == [0, 0]
    assert story(stored_events(server.data, match)) == story(host.events)
    if first_server == "this":
        earlier.assert_all_it_saw_is_stored(lambda match: stored_events(server.data, match))
    else:
        [(earlier_match, seen)] = earlier.matches().items()
        assert_includes(stored_events(server.data, earlier_match), seen, "events")
    assert verified(server.data)["turns"] == 2 * TURNS


@pytest.mark.parametrize("name", own_games.GAMES)
def test_a_studios_own_game_falls_back_to_the_compact_path(release, name, start_server, launch,
                                                           tmp_path):
    """The release's command and library watch physics, walls and inputs that they do not know."""
    server, host = own_games.serve(start_server, tmp_path, name)
    code = host.joined["watch_code"]
    watcher = launch(release / "build/bin/dinger", "watch", code, "--server", server.game,
                     "--pin", server.key, "--json", "--once")
    game = launch(build_member(release, tmp_path), code, server.game, server.key,
                  env=environment(LD_LIBRARY_PATH=release / "build/lib"))
    host.wait(lambda: printed(watcher) and printed(game), "both to join")
    own_games.play(host, name)
    for follower in (watcher, game):
        assert follower.wait(PATIENCE_S) == 0
        assert story(printed(follower)) == story(host.events)
    assert all(line["compact"] for line in printed(game) if line["type"] == "result")


@pytest.mark.parametrize("name", ["physics", "stepped", "passing"])
def test_a_released_game_takes_its_turn_in_a_studios_own(release, name, start_server, launch,
                                                         tmp_path):
    server, host = own_games.serve(start_server, tmp_path, name)
    game = launch(build_member(release, tmp_path), host.joined["code"], server.game, server.key,
                  env=environment(LD_LIBRARY_PATH=release / "build/lib"))
    host.wait(lambda: printed(game), "it to join")
    host.start(rules={"turns_max": 4})
    play_until(host, host.joined["game"], 4)
    host.expect("ended")
    assert game.wait(PATIENCE_S) == 0 and story(printed(game)) == story(host.events)
    assert any(event.get("player") == 2 and "path" in event for event in host.events)


def test_released_programs_play_among_relays_and_changed_data(release, server, launch, tmp_path):
    host = server.create(rules={**RULES, "turns_max": 6})
    game = launch(build_member(release, tmp_path), host.joined["code"], server.game, server.key,
                  env=environment(LD_LIBRARY_PATH=release / "build/lib"))
    host.wait(lambda: printed(game), "it to join")
    host.send("set_data", data="fox", room_data="night")
    host.expect("roster", room_data="night")
    host.start()
    for last_turn in (2, 4, 6):
        for _ in range(15):
            host.send("relay", data='{"aim":0.5}')
        play_until(host, "derby", last_turn)
    host.expect("ended")
    assert metrics(server)["relay_deliveries_total"] == 45
    assert game.wait(PATIENCE_S) == 0 and story(printed(game)) == story(host.events)
    assert [event["player"] for event in host.events if event["type"] == "result"] == [1, 2] * 3
    assert printed(game)[-1]["desyncs"] == 0
