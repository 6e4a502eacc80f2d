"""What the tests of banning and erasing accounts share."""
import time
from urllib.parse import quote

import jwt

from harness import wait_for
from http_harness import SHORT_MATCH, ask_admin, fetch, metrics
from storage_helpers import sql
from write_stored_data import SECRET

# Each of the person's strings has this in it, and nothing else does.
TRACE = b"zebedee"
ACCOUNT = "steam/zebedee 76561198000000000-and-longer-than-any-code"
ERASED = "Erased player"


def person(account=ACCOUNT, name="zebedee", data="hat-of-zebedee"):
    """The fields with which to enter a room."""
    claims = {"sub": account, "name": name, "exp": int(time.time()) + 600}
    return {"ticket": jwt.encode(claims, SECRET), "data": data}


def mate(name="Ann"):
    return person(f"id-{name}", name, "")


def play_together(server, **plan):
    """A ranked match of Ann and the person, whose room then closes. Returns its id."""
    ann = server.create(**mate(), public=True, stay=True, rules=SHORT_MATCH, **plan)
    zebedee = server.join(ann.joined["code"], **person())
    turn = ann.swing(ann.start()["next"]["turn"])["next"]["turn"]
    zebedee.swing(turn, data="swing-of-zebedee")
    match = ann.expect("ended")["match"]
    leave(zebedee, ann)
    return match


def leave(*clients):
    for client in clients:
        client.send("leave")
        client.wait_closed()


def erase(server, account=ACCOUNT):
    answer = ask_admin(server, "/admin/accounts/" + quote(account, safe=""), "DELETE")
    assert answer.status == 200
    return answer.json


def wait_until_erased(*servers):
    wait_for(lambda: not any(metrics(each)["erasures_pending"] for each in servers), "erasure")


def traces(folder, text=TRACE):
    """The names of the files in which the text is."""
    def has_it(path):
        try:
            return text in path.read_bytes()
        except (FileNotFoundError, IsADirectoryError):
            return False
    return [str(path.relative_to(folder)) for path in folder.rglob("*") if has_it(path)]


def teams(server):
    return [sorted(team["players"]) for team in fetch(server.web, "/api/leaderboard").json["teams"]]


def replay(server, match):
    return fetch(server.web, "/api/matches/" + match)


def copy_match_into_backlog(data, count):
    """Copies the one stored match as another node's, each time with a stranger in place of Ann.

    The server is stopped, and is left as a node that stopped while it was catching up.
    """
    copies = f"(SELECT value AS i FROM json_each('{list(range(1, count + 1))}'))"
    sql(data, f"""
        INSERT INTO matches (first_event, id, node, room, started_ms, game, park, rules, public,
                             ranked, load, client_judged, finish, ended_ms, reason, team_score,
                             turns, placed)
        SELECT -i, printf('%012x%020x', i, 0), 'ZZ', room, started_ms, game, park, rules, 1, 1, 0,
               0, i, ended_ms, reason, i % 7, turns, 1 FROM matches, {copies}""")
    sql(data, f"""
        INSERT INTO players (match, player, name, data, account, score, turns, successes,
                             longest_ft, left_early)
        SELECT -i, player, name, '', iif(name = 'Ann', 'id-' || i, account), 0, 1, 0, 0, 0
        FROM players, {copies}""")
    sql(data, "INSERT INTO board_backlog SELECT first_event FROM matches WHERE first_event < 0")
    sql(data, "UPDATE node SET clustered = 1")


def team_total(server):
    return fetch(server.web, "/api/leaderboard").json["team_total"]
