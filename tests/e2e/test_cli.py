"""The `dinger` command as a player or spectator meets it."""
import json
import os
import re
import socket
import subprocess
import time
from pathlib import Path

import jwt
import pytest

from harness import AT_ONCE, BIN, ROOT, Client, dinger, wait_for
from terminal import Terminal

OTHER_KEY = "ab" * 32
YELLOW_DOTS = "\x1b\\[0;33m(?!▓)[^\x1b ]"  # The preview, as against the timing bar.


@pytest.mark.parametrize("arguments, complaint", [
    (["wach"], "did you mean watch?"),
    (["tip"], "did you mean top?"),
    (["stop2"], "the choices are play, "),
    (["admin", "run"], "the choices are "),
    (["watch", "--jsno"], "did you mean --json?"),
    (["watch", "--on"], "the choices are --server, "),
    (["sim", "--park", "mars"], "the choices are classic, "),
    (["watch"], "CODE is missing"),
    (["watch", "A", "B"], 'unexpected argument "B"'),
    (["load", "--room", "2"], "did you mean --rooms?"),
    (["load", "--rooms"], "--rooms needs a value"),
    (["load", "--rooms=0"], "--rooms: 0 is outside 1 to"),
    (["load", "--rooms", "1.5"], "not a whole number"),
    (["load", "--loss", "nan"], "not a number"),
    (["load", "--game", "golf"], '"golf" is not derby or passing'),
    (["load", "--json=1"], "--json takes no value"),
    (["rooms", "--server", "127.0.0.1:99999"], "not from 1 to 65535"),
    (["rooms", "--server", "127.0.0.1:1", "--pin", "abc"], "--pin: key 1 is not"),
    (["watch", "A", "--ticket-file", "/dev/null"], "holds no ticket"),
    (["play"], "needs a terminal"),
    (["\x1b[2Jx"], "unknown command ?[2Jx"),
])
def test_bad_usage_names_its_cause(arguments, complaint):
    done = dinger(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert complaint in done.stderr


def test_every_command_has_help():
    commands = re.findall(r"^  (\w+)  ", dinger("--help").stdout, re.MULTILINE)
    assert {"play", "watch", "load"} <= set(commands)
    for command in commands:
        done = dinger(command, "--help")
        assert done.returncode == 0 and done.stdout.startswith(f"Usage: dinger {command}")


def start_watching(server, code, *options):
    process = subprocess.Popen([BIN / "dinger", "watch", code, "--server", server.game, "--once",
                                *options], stdout=subprocess.PIPE, text=True)
    return process, process.stdout.readline()


def play_to_the_end(player, zone="sour"):
    turn = player.start()["next"]
    while turn:
        turn = player.swing(turn["turn"], zone)["next"]
    return player.expect("ended")


def test_watch_tells_a_match_in_text_and_in_json(server):
    ann = server.create(name="Ännie", rules={**AT_ONCE, "outs": 2})
    text, greeting = start_watching(server, ann.joined["watch_code"].lower())
    lines, snapshot = start_watching(server, ann.joined["watch_code"], "--json")
    ended = play_to_the_end(ann)

    assert "Ännie" in greeting and json.loads(snapshot)["players"][0]["name"] == "Ännie"
    assert ann.joined["code"] not in snapshot
    assert [json.loads(line) for line in lines.communicate(timeout=30)[0].splitlines()] == [
        event for event in ann.events if event["seq"] > json.loads(snapshot)["seq"]]
    story = text.communicate(timeout=30)[0]
    for result in (event for event in ann.events if event["type"] == "result"):
        assert re.search(f"{result['turn']}  Ännie .*, {int(result['distance_ft'])} ft", story)
    assert f"Final score {ended['team_score']}" in story and "\x1b" not in story
    assert text.returncode == lines.returncode == 0


def test_on_a_terminal_the_verdict_and_the_end_wait_for_the_ball(server):
    ann = server.create(rules={**AT_ONCE, "turns_max": 1})
    with Terminal(BIN / "dinger", "watch", ann.joined["watch_code"], "--server", server.game,
                  "--once") as terminal:
        terminal.expect("has not started")
        turn = ann.start()["next"]["turn"]
        swung = time.monotonic()
        result = ann.swing(turn)
        terminal.expect(" mph")
        terminal.expect("HOME RUN|out,|Final")
        assert time.monotonic() - swung > result["landing_s"] - 0.1
        terminal.expect("Final score")
        assert terminal.wait() == 0


def test_watch_with_a_wrong_code_fails_and_takes_no_seat(server):
    ann = server.create()
    done = dinger("watch", ann.joined["code"], "--server", server.game)
    assert done.returncode == 2 and "watch code" in done.stderr
    assert len(server.join(ann.joined["watch_code"]).joined["players"]) == 1
    done = dinger("watch", "2222222222", "--server", server.game)
    assert done.returncode == 1 and "no_such_room" in done.stderr


@pytest.mark.parametrize("game, verb", [("derby", "swing"), ("passing", "throw")])
def test_play_aims_plays_a_rematch_and_restores_the_terminal(server, game, verb):
    ann = server.create(game=game, rules={**AT_ONCE, "turns_max": 1})
    with Terminal(BIN / "dinger", "play", ann.joined["code"], "--server", server.game,
                  "--name", "Bo") as terminal:
        terminal.expect("you are ready")
        terminal.press("\r")
        ann.wait(lambda: ann.events and ann.events[-1]["players"][-1]["ready"], "Bo to be ready")
        ann.send("leave")
        terminal.expect("Enter starts the match")
        spectator = server.join(ann.joined["watch_code"])
        terminal.press("\x1b[D\x1b[DA")
        for _ in range(2):
            terminal.press("\r")
            spectator.expect("started")
            terminal.expect(f"Space to {verb}")
            terminal.expect(YELLOW_DOTS)
            terminal.expect("aim -0.3")
            terminal.press(" ")
            result = spectator.expect("result")
            assert not result.get("timed_out")
            if game == "passing":
                assert result["tilt"] == pytest.approx(-0.3, abs=0.01)
            elif result["outcome"] != "strike":
                assert result["aim"] == -0.3
            spectator.expect("ended")
            terminal.expect("starts a rematch")
        assert terminal.modes() != terminal.modes_before
        terminal.press("q" if game == "derby" else "\x03")
        terminal.expect("\x1b\\[\\?1049l")
        assert terminal.wait() == 0
        assert terminal.modes() == terminal.modes_before


def test_play_says_why_it_was_put_out(server):
    ann = server.create()
    with Terminal(BIN / "dinger", "play", ann.joined["code"], "--server", server.game) as terminal:
        terminal.expect("you are ready")
        ann.send("kick", player=2)
        terminal.expect("\x1b\\[\\?1049l")
        terminal.expect("kicked")
        assert terminal.wait() == 1
        assert terminal.modes() == terminal.modes_before


def test_bots_fill_the_free_seats_of_a_room_and_play(server):
    ann = server.create(rules={**AT_ONCE, "turns_max": 4, "seats": 3})
    with Terminal(BIN / "dinger", "bots", ann.joined["code"], "--server", server.game,
                  "--count", 5, "--think-ms", 0, "--matches", 1) as terminal:
        terminal.expect("room_full")
        ann.swing(ann.start()["next"]["turn"])
        ann.wait(lambda: any(event.get("player") == 2 for event in ann.events), "a bot's turn")
        terminal.press("\x03")
        assert terminal.wait() == 0
    ann.wait(lambda: len(ann.events[-1].get("players", [])) == 1, "the bots to leave")


def test_rooms_lists_only_public_rooms(server):
    hidden, listed = server.create(), server.create(public=True, park="moon")
    table = dinger("rooms", "--server", server.game).stdout
    assert re.search(listed.joined["watch_code"] + " +derby +moon +lobby +1/4", table)
    assert hidden.joined["watch_code"] not in table and listed.joined["code"] not in table
    room = json.loads(dinger("rooms", "--server", server.game, "--json").stdout)
    assert room["watch_code"] == listed.joined["watch_code"]


def test_a_key_from_keygen_can_be_pinned_and_no_other(start_server, tmp_path):
    path = tmp_path / "server.key"
    key = dinger("keygen", path).stdout.strip()
    assert path.stat().st_mode & 0o777 == 0o600
    assert dinger("keygen", path).returncode == 2
    assert dinger("keygen", path, "--show").stdout.strip() == key
    rooms = ["rooms", "--server", start_server("--key", path).game]
    assert dinger(*rooms, "--pin", OTHER_KEY, "--pin", key).returncode == 0
    refused = dinger(*rooms, "--pin", OTHER_KEY)
    assert refused.returncode == 1 and "bad_key" in refused.stderr


def test_a_key_is_remembered_on_first_use_and_a_changed_one_refused(server, tmp_path):
    known = tmp_path / "new folder/known"
    rooms = ["rooms", "--server", server.game, "--known-servers", known]
    assert server.key in dinger(*rooms).stderr
    assert known.read_text() == f"{server.game} {server.key}\n"

    edited = f"\ufeff# ours\r\n\r\n {server.game}\t{server.key.upper()} "
    known.write_text(edited, newline="")
    again = dinger(*rooms)
    assert again.returncode == 0 and "first contact" not in again.stderr

    known.write_text(f"{server.game} {OTHER_KEY}\n")
    refused = dinger(*rooms)
    assert refused.returncode == 1 and str(known) in refused.stderr
    assert known.read_text() == f"{server.game} {OTHER_KEY}\n"

    known.write_text(f"\n{server.game} {server.key[:-1]}\n")
    damaged = dinger(*rooms)
    assert damaged.returncode == 2 and "line 2" in damaged.stderr


def test_loopback_remembers_no_key(server):
    assert dinger("rooms", "--server", server.game).returncode == 0
    assert not Path(os.environ["XDG_CONFIG_HOME"]).exists()


def test_a_minted_ticket_is_a_standard_jwt_that_opens_a_seat(start_server, tmp_path):
    secret = tmp_path / "secret"
    secret.write_text("s" * 32 + "\r\n")
    ticket = dinger("ticket", "--secret", secret, "--player", "u-17", "--name", "Zoë",
                    "--role", "player").stdout.strip()
    claims = jwt.decode(ticket, "s" * 32, algorithms=["HS256"])
    assert (claims["sub"], claims["role"]) == ("u-17", "player")
    server = start_server("--ticket-secret-file", secret)
    assert server.create(ticket=ticket).joined["players"][0]["name"] == "Zoë"
    bots = dinger("bots", "--server", server.game, "--ticket-secret", secret, "--count", 1,
                  "--matches", 1, "--outs", 1, "--brisk", "--think-ms", 0)
    assert bots.returncode == 0 and "Final score" in bots.stdout


def processes_naming(text):
    def names(path):
        try:
            return text.encode() in path.read_bytes()
        except OSError:
            return False
    return [path for path in Path("/proc").glob("[0-9]*/cmdline") if names(path)]


@pytest.fixture
def taken_port(tmp_path, monkeypatch):
    """Stands in for the default port, which a test must leave alone."""
    with socket.socket(type=socket.SOCK_DGRAM) as holder:
        holder.bind(("127.0.0.1", 0))
        address = "127.0.0.1:%d" % holder.getsockname()[1]
        for setting, value in (("LISTEN", address), ("HTTP", "127.0.0.1:0"),
                               ("ADMIN", "127.0.0.1:0")):
            monkeypatch.setenv("DINGER_" + setting, value)
        monkeypatch.setenv("TMPDIR", str(tmp_path))
        yield address


def test_make_run_plays_one_match_without_a_terminal(taken_port, tmp_path):
    done = subprocess.run(["make", "run"], cwd=ROOT, stdin=subprocess.DEVNULL, text=True,
                          capture_output=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert "ports are taken" in done.stdout and taken_port not in done.stdout
    assert re.search(r"dinger play \w{10} --server .*\n.*dinger watch .*\n.*http://", done.stdout)
    assert re.search(r"dinger play (\w{10}) .*\n.*\n.*\nJoin in:  http://\S+/play/\1\n\n",
                     done.stdout)
    assert " mph" in done.stdout and done.stdout.count("Final score") == 1
    assert "Lefty is ready" in done.stdout and "by itself" not in done.stdout
    assert not processes_naming(f"{tmp_path}/dinger-run") and not list(tmp_path.glob("dinger-*"))


@pytest.mark.parametrize("stop", ["ctrl-c", "kill"])
def test_a_stopped_run_leaves_no_process(taken_port, tmp_path, stop):
    with Terminal(ROOT / "client-stub/cli/run.sh", BIN) as terminal:
        address = terminal.expect(r"dingerd is at (\S+)\. Join")
        code = terminal.expect(r"/play/(\w{10})")
        terminal.expect("New match")
        # A server that drained would wait for this player's match to end.
        Client(int(address.rpartition(":")[2])).enter("join", code=code, name="Maya")
        if stop == "kill":
            terminal.process.kill()
        else:
            terminal.press("\x03")
            assert terminal.wait() == 0
        wait_for(lambda: not processes_naming(f"{tmp_path}/dinger-run")
                 and not processes_naming(f"bots\0--server\0{address}\0"), "its processes to end")
