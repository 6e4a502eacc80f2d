"""The sample backend, set up by the commands in its manual, and the OpenAPI document."""
import json
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from urllib.parse import quote

import pytest

from harness import AT_ONCE, ROOT, free_port, frozen, wait_for
from http_harness import ask_admin, fetch, metrics
from moderation_helpers import erase, wait_until_erased
from outside_programs import EXAMPLES, environment, run
from packages import NODE, TOOLS, check_types
from storage_helpers import back_up, restore, sql

TEAMS = [["ann", "bo"], ["cy"], ["Åsa"], ["di"]]
COINS_FOR_PLAYING = 10


@pytest.fixture
def folder(tmp_path):
    copy = shutil.copytree(EXAMPLES / "backend", tmp_path / "backend",
                           ignore=shutil.ignore_patterns("node_modules", "*.secret", "*.db"))
    run("npm", "ci", "--ignore-scripts", "--no-audit", "--prefer-offline", cwd=copy)
    manual = (ROOT / "docs/backends.md").read_text().partition("## A sample backend")[2]
    run("sh", "-ec", "\n".join(re.findall(r"^ +(.*openssl rand.*)$", manual, re.M)), cwd=copy)
    return copy


class Backend:
    def __init__(self, folder):
        self.folder, self.port, self.process = folder, free_port(), None
        self.address = f"127.0.0.1:{self.port}"

    def start(self, server):
        self.process = subprocess.Popen(
            [NODE, "backend.js"], cwd=self.folder, stdout=subprocess.PIPE,
            env=environment(PORT=self.port, ADMIN_URL=f"http://{server.admin}"))
        assert b"Listening" in self.process.stdout.readline()

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.communicate()
        self.process = None

    def get(self, path, account):
        return fetch(self.address, f"{path}?cup=spring&account={quote(account)}")

    def open_cup(self):
        return fetch(self.address, "/cups", "POST", {"cup": "spring", "teams": TEAMS}).status

    def coins(self):
        return {account: self.get("/coins", account).json["coins"]
                for team in TEAMS for account in team}


@pytest.fixture
def backend(folder):
    started = Backend(folder)
    yield started
    started.kill()


def play(server, seats):
    """Plays a team's match to its end, and returns its id."""
    players = [server.client().enter("join", name="x", **seat) for seat in seats]
    turn = players[0].start()["next"]
    while turn:
        batter = next(each for each in players if each.joined["player"] == turn["player"])
        turn = batter.swing(turn["turn"])["next"]
    return players[0].expect("ended")["match"]


def owed(server):
    coins = {account: 0 for team in TEAMS for account in team}
    for match in ask_admin(server, "/admin/matches").json["matches"]:
        for player in match["players"] if match["ranked"] else ():
            coins[player["account"]] += COINS_FOR_PLAYING + player["score"]
    return coins


def wait_until_delivered(server):
    wait_for(lambda: sql(server.data, "SELECT * FROM webhooks") == [], "every webhook")


@pytest.fixture
def cup_server(folder, backend, start_server):
    (folder / "rules.json").write_text(json.dumps({"turns_max": 4, **AT_ONCE}))
    server = start_server("--rules", folder / "rules.json",
                          "--ticket-secret-file", folder / "ticket.secret",
                          "--admin-token-file", folder / "admin.token",
                          "--webhook", f"http://{backend.address}/webhook",
                          "--webhook-secret-file", folder / "webhook.secret")
    shutil.copy(folder / "admin.token", server.data)
    return server


def test_it_pays_each_player_once_across_kills_of_either_side(folder, backend, cup_server):
    server = cup_server
    # The backend dies when the server has made its rooms, and before it has noted them.
    backend.start(server)
    assert backend.open_cup() == 200
    backend.kill()
    with closing(sqlite3.connect(folder / "backend.db")) as database, database:
        database.execute("DELETE FROM seats")
    server.kill()
    backend.start(server)
    assert backend.open_cup() == 500
    server.start()
    assert backend.open_cup() == 200 and metrics(server)["rooms"] == len(TEAMS)
    seats = [[backend.get("/ticket", account).json for account in team] for team in TEAMS]
    assert backend.get("/ticket", "stranger").status == 404

    # It is dead while a match ends, and the server dies before it can tell.
    backend.kill()
    play(server, seats[0])
    server.kill()
    backend.start(server)
    wait_until_delivered(server.start())
    assert backend.coins() == owed(server) and backend.coins()["bo"] > 0

    # It dies with a request unread.
    with frozen(backend.process):
        cheated = play(server, seats[1])
        backend.process.kill()
    backend.kill()

    # It pays, but the server never learns that, and sends the same again.
    play(server, seats[2])
    back_up(server, folder / "undelivered.db")
    backend.start(server)
    wait_until_delivered(server)
    paid = backend.coins()
    server.kill()
    restore(server, folder / "undelivered.db")
    wait_until_delivered(server.start())
    assert metrics(server)["webhooks_delivered_total"] == 4
    assert backend.coins() == paid == owed(server) and paid["cy"] > 0 and paid["Åsa"] > 0

    play(server, seats[3])
    assert ask_admin(server, f"/admin/matches/{cheated}/unrank", "POST").status == 200
    wait_until_delivered(server)
    forged = {"type": "match.unranked", "data": {"match": cheated}}
    assert fetch(backend.address, "/webhook", "POST", forged).status == 401
    assert backend.coins() == owed(server) == {**paid, "cy": 0, "di": owed(server)["di"]}
    board = ask_admin(server, "/api/leaderboard?board=spring").json
    assert sorted(sorted(team["accounts"]) for team in board["teams"]) == sorted(
        team for team in TEAMS if team != ["cy"])


def test_it_shows_no_account_and_pays_an_erased_players_team_mate(backend, cup_server):
    backend.start(cup_server)
    assert backend.open_cup() == 200
    seats = [backend.get("/ticket", account).json for account in TEAMS[0]]
    backend.kill()
    play(cup_server, seats)
    [team] = fetch(cup_server.web, "/api/leaderboard?board=spring").json["teams"]
    assert not set(team["players"]) & set(TEAMS[0])
    erase(cup_server, "ann")
    wait_until_erased(cup_server)
    backend.start(cup_server)
    wait_until_delivered(cup_server)
    assert backend.coins()["ann"] == 0 < backend.coins()["bo"]


def test_its_types_are_right(folder):
    check_types(folder, "--allowJs", "--checkJs", "--skipLibCheck", "backend.js")


def test_the_openapi_document_is_valid(server, tmp_path):
    (tmp_path / "openapi.json").write_bytes(fetch(server.web, "/api/openapi.json").body)
    verdict = json.loads(run(NODE, TOOLS / ".bin/validate-api", tmp_path / "openapi.json"))
    assert verdict == {"valid": True}
