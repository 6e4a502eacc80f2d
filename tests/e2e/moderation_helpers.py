"""What the tests of banning and erasing accounts share."""
import time
from urllib.parse import quote

import jwt

from harness import wait_for
from http_harness import SHORT_MATCH, ask_admin, fetch, metrics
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
