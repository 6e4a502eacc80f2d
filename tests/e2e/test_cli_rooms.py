"""Pools, parties, tickets, idleness and a backend's terms, as the `dinger` command offers them."""
import json
import re
import time

import jwt

from harness import AT_ONCE, BIN, FAST_BIN, dinger, wait_for
from http_harness import admin, fetch
from terminal import Terminal
from test_wall_clock import DAY_S, Clock

SECRET = "a secret of at least thirty-two bytes"


def ticket(account, life_s=600):
    return jwt.encode({"sub": account, "name": account, "exp": int(time.time()) + life_s}, SECRET)


def ticket_server(start_server, tmp_path, *flags, **options):
    (tmp_path / "secret").write_text(SECRET)
    return start_server("--ticket-secret-file", tmp_path / "secret", *flags, **options)


def rooms(server, *options):
    done = dinger("rooms", "--server", server.game, "--json", *options)
    return [json.loads(line) for line in done.stdout.splitlines()], done.stderr


def play(server, *options):
    return Terminal(BIN / "dinger", "play", "--server", server.game, *options)


def test_rooms_filters_and_pages(start_server):
    server = start_server("--trust", "127.0.0.1")
    for _ in range(50):
        server.create(public=True, rules={"seats": 1})
    wanted = server.create(public=True, tag="eu", park="moon").joined["watch_code"]
    passing = server.create(public=True, game="passing", rules={"seats": 1}).joined["watch_code"]
    for options, code in ((["--tag", "eu"], wanted), (["--park", "moon"], wanted),
                          (["--open"], wanted), (["--game", "passing"], passing)):
        assert [room["watch_code"] for room in rooms(server, *options)[0]] == [code]
    assert ", tag eu" in dinger("rooms", "--server", server.game).stdout
    first, hint = rooms(server)
    second, silence = rooms(server, *re.search(r"--after \d+", hint)[0].split())
    assert len({room["id"] for room in first + second}) == 52 and not silence
    assert "not the cursor" in rooms(server, "--after", "x")[1]


def test_a_party_finds_a_room_in_its_pool_and_sees_the_countdown(server):
    server.create(public=True, tag="eu", rules={"seats": 2})
    server.create(public=True)
    ann = server.create(public=True, tag="eu", rules={"seats": 6})
    with play(server, "--quick", "--tag", "eu", "--seats", 3, "--name", "Ann") as terminal:
        terminal.expect(ann.joined["code"])
        terminal.expect(r"Ann \(2\) 0")
        terminal.press("\r")
        terminal.expect(r"Starting the match in \d+ s")
        terminal.expect("starts by itself in 30 s")
        with Terminal(BIN / "dinger", "bots", "--server", server.game, "--quick", "--tag", "eu",
                      "--count", 2) as bots:
            assert bots.expect(r"play (\w{10})") == ann.joined["code"]
            bots.expect(r"starts by itself in \d+ s, if nobody starts it sooner")
            terminal.expect("Lefty joins")
            assert "Ann (2)" in admin(server, "inspect", ann.joined["code"])


def test_watch_tells_a_countdown_again_when_it_shortens(server):
    ann = server.create(public=True)
    bo, cy = (server.join(ann.joined["code"], name) for name in ("Bo", "Cy"))
    with Terminal(BIN / "dinger", "watch", ann.joined["watch_code"],
                  "--server", server.game) as terminal:
        terminal.expect("has not started")
        for guest, seconds in ((bo, 120), (cy, 30)):
            guest.send("ready", ready=True)
            terminal.expect(f"starts by itself in {seconds} s")


def test_play_opens_a_room_on_its_own_terms(server):
    with play(server, "--public", "--tag", "eu", "--seats", 7,
              "--seat-hold-ms", 300000) as terminal:
        terminal.expect("Enter starts")
        [room], _ = rooms(server, "--tag", "eu")
        rules = server.join(room["watch_code"]).joined["rules"]
        assert (rules["seats"], rules["seat_hold_ms"]) == (7, 300000)


def await_idleness(ann, idle):
    """Ann takes her turns until a roster says so of player 2."""
    while True:
        event = ann.expect("started", "result", "roster")
        if event.get("next") and event["next"]["player"] == 1 and idle:
            ann.send("swing", turn=event["next"]["turn"], zone="perfect")
        if event["type"] == "roster" and event["players"][-1]["idle"] == idle:
            return


SHORT_TURNS = {**AT_ONCE, "turn_ms": 500, "outs": 100}


def test_an_idle_player_is_told_how_to_come_back(server):
    ann = server.create(rules=SHORT_TURNS)
    with play(server, ann.joined["code"]) as terminal:
        terminal.expect("you are ready")
        ann.send("start")
        await_idleness(ann, True)
        ann.send("ready", ready=True)
        terminal.expect("Unranked: the room is private")
        terminal.expect("You are idle.*Enter brings you back")
        terminal.press("\r")
        await_idleness(ann, False)


def test_an_idle_bot_comes_back(server):
    ann = server.create(rules=SHORT_TURNS)
    with Terminal(BIN / "dinger", "bots", ann.joined["code"], "--server", server.game,
                  "--count", 1, "--think-ms", 60000) as terminal:
        terminal.expect("Slugger is ready")
        ann.send("start")
        await_idleness(ann, True)
        await_idleness(ann, False)


def start_until(ann, terminal, unranked):
    """Plays matches of one turn until one starts with this standing."""
    def has_it():
        terminal.read()
        ann.send("start")
        answer = ann.expect("started", "error")
        if answer["type"] == "error":
            assert answer["code"] == "rate_limited"
            return False
        ann.swing(answer["next"]["turn"])
        return answer.get("unranked") == unranked
    wait_for(lambda: has_it() or time.sleep(0.3), f"a match whose `unranked` is {unranked}")


def test_fresh_tickets_keep_matches_ranked(start_server, tmp_path):
    (tmp_path / "rules.json").write_text(json.dumps({**AT_ONCE, "turns_max": 1}))
    clock = Clock(tmp_path, 0)
    server = ticket_server(start_server, tmp_path, "--rules", tmp_path / "rules.json",
                           **clock.options)
    ann = server.create(ticket=ticket("ann", 100 * DAY_S), ranked=True)
    faked = [f"{key}={value}" for key, value in clock.options["env"].items()
             if key.startswith(("FAKETIME", "LD_PRELOAD"))]
    path = tmp_path / "ticket"
    path.write_text(ticket("bo") + "\n")
    with play(server, ann.joined["code"], "--ticket-file", path) as terminal, Terminal(
            "env", *faked, FAST_BIN / "dinger", "bots", ann.joined["code"], "--server", server.game,
            "--count", 1, "--ticket-secret", tmp_path / "secret"):
        ann.wait(lambda: ann.events and len(ann.events[-1]["players"]) == 3, "the team")
        clock.set(20 * DAY_S)
        start_until(ann, terminal, "ticket_expired")
        terminal.expect("a player's ticket has expired")
        path.write_text(ticket("bo", 100 * DAY_S))
        start_until(ann, terminal, None)


def test_admin_creates_a_tournaments_room_and_starts_it(start_server, tmp_path):
    server = ticket_server(start_server, tmp_path)
    seeds = set()
    for _ in range(2):
        room = json.loads(admin(server, "create", "derby", "moon", "--account", "ann", "--account",
                                "bo", "--host", "bo", "--matches-max", "1", "--tag", "cup",
                                "--seed", "0123456789abcdef", "--seat-hold-ms", "300000",
                                "--ranked", "--json"))
        stranger = server.client().refused("join", code=room["code"], ticket=ticket("cy"))
        assert stranger["code"] == "room_locked"
        ann, bo = (server.join(room["code"], ticket=ticket(name)) for name in ("ann", "bo"))
        assert bo.joined["host"] == bo.joined["player"]
        assert bo.joined["rules"]["seat_hold_ms"] == 300000
        assert "tag    cup" in admin(server, "inspect", room["id"])
        assert admin(server, "start", room["id"]) == "Started.\n"
        turn = ann.expect("started")["next"]
        assert turn["sealed"]
        seeds.add(turn["seed"])
    assert len(seeds) == 1
    stray = dinger("admin", "list", "--tag", "cup", "--data", server.data)
    assert stray.returncode == 2 and "go with create" in stray.stderr


def test_the_bots_of_make_run_fill_the_boards(start_server, tmp_path):
    (tmp_path / "rules.json").write_text(json.dumps({**AT_ONCE, "turns_max": 30}))
    server = start_server("--rules", tmp_path / "rules.json")
    bots = dinger("bots", "--server", server.game, "--public", "--matches", 1, "--think-ms", 0)
    assert "Final score" in bots.stdout and "Unranked" not in bots.stdout
    wait_for(lambda: "Slugger" in json.dumps(fetch(server.web, "/api/leaderboard").json), "a row")
