"""The web and admin APIs of a cluster, asked through a node that does not hold the answer."""
import json
import re
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import BIN, FAST_BIN, PATIENCE_S, ROOT, dinger, frozen, wait_for
from http_harness import SHORT_MATCH, admin, ask_admin, fetch, metrics, short_rules
from long_matches import (ask_without_reading, fetch_when_available, head_of, read_pages,
                          store_long_match)
from storage_helpers import sql


@pytest.fixture
def start_nodes(broker, start_server):
    def start(*flags):
        nodes = [start_server("--nats", broker.url, *flags) for _ in range(3)]
        wait_for(lambda: all(metrics(node)["cluster_nodes"] == 2 for node in nodes), "every node")
        return nodes
    return start


def prefix(node):
    return ask_admin(node, "/admin/status").json["node"]


def room_on(node, **plan):
    return ask_admin(node, f"/admin/rooms?node={prefix(node)}", "POST", plan).json


def match_on(node, name, **plan):
    host = node.join(room_on(node, rules=SHORT_MATCH, **plan)["code"], name=name)
    host.swing(host.swing(host.start()["next"]["turn"])["next"]["turn"])
    return host.expect("ended")["match"]


def test_public_lists_and_replays_cover_every_node(start_nodes, tmp_path):
    front, *others = nodes = start_nodes(*short_rules(tmp_path))
    matches = [match_on(node, f"P{n}", public=True) for n, node in enumerate(nodes)]
    private = match_on(others[0], "Private")

    assert fetch(front.web, "/api/rooms").json["total"] == 3
    boards = fetch(front.web, "/api/leaderboard").json
    assert {team["match"] for team in boards["teams"]} == set(matches)
    assert boards["nodes_silent"] == 0
    recent = fetch(front.web, "/api/matches?limit=2").json["matches"]
    assert [match["match"] for match in recent] == [matches[2], matches[1]]
    path = "/api/matches/" + private
    assert fetch(front.web, path).body == fetch(others[0].web, path).body
    assert fetch(front.web, "/api/matches/" + "0" * 32).status == 404
    for wrong in ("/api/matches?limit=0", "/api/matches/%ff", "/api/leaderboard?park=%ff"):
        assert fetch(front.web, wrong).status == 400, wrong
    assert fetch(front.web, f"/admin/rooms?node={prefix(others[0])}").status == 404


def is_late(answer):
    """History is read at a low priority, so on a busy machine its owner can miss the 1.5 s that
    another node waits. For the same reason, the owners of long matches here are not sanitized."""
    return answer.status == 503 and json.load(answer)["code"] == "room_unavailable"


def test_a_long_match_comes_in_pages_through_another_node(start_nodes):
    front, owner, _ = start_nodes()
    owner.bin = FAST_BIN
    path, events, _ = store_long_match(owner, 1200)
    assert fetch_when_available(front.web, path).status == 413
    assert read_pages(front.web, path) == events


def test_public_queries_through_other_nodes_leave_the_admin_its_share(start_nodes):
    *fronts, owner = start_nodes("--http-request-s", 600)
    owner.bin = FAST_BIN
    path, _, cursors = store_long_match(owner, 50)

    def ask_all_at_once():
        for front in fronts:
            assert fetch_when_available(front.web, path).status == 200
        # Thawed, they meet more queries at once than the owner's queue holds.
        with frozen(fronts[0].process), frozen(fronts[1].process):
            links = [ask_without_reading(front.web, f"{path}?before={cursor}", f"127.0.1.{n + 1}")
                     for n, cursor in enumerate(cursors) for front in fronts]
        matches = ask_admin(fronts[0], "/admin/matches").json
        answers = [head_of(link) for link in links]
        return not any(map(is_late, answers)) and not matches["silent"] and (matches, answers)
    matches, answers = wait_for(ask_all_at_once, "a round in which the owner is never late")
    assert len(matches["matches"]) == 1
    assert [answer.status for answer in answers] == [200] * 100


def test_watch_fails_if_the_room_closes_without_the_end_of_its_match(start_nodes):
    front, owner, _ = start_nodes()
    host = owner.join(room_on(owner)["code"])
    host.start()
    with subprocess.Popen([BIN / "dinger", "watch", host.joined["watch_code"], "--server",
                           front.game], stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          text=True) as watch:
        try:
            assert "Room:" in watch.stdout.readline()
            owner.stop()
            sql(owner.data, "DELETE FROM rooms")
            owner.start()
            complaint = watch.communicate(timeout=PATIENCE_S)[1]
        finally:
            watch.kill()
    assert watch.returncode == 1 and "room_closed" in complaint and "not be the final" in complaint


def test_an_admin_reaches_every_node_from_one(start_nodes):
    front, owner, third = start_nodes()
    rooms = [room_on(node) for node in (owner, owner, third)]
    host = owner.join(rooms[0]["code"], name="Ann")
    guest = owner.client(source="127.0.0.5").enter("join", code=rooms[0]["code"], name="Bo")

    page = ask_admin(front, "/admin/rooms?limit=1").json
    rest = ask_admin(third, "/admin/rooms?limit=1&after=" + page["cursor"]).json
    assert (page["more"], rest["more"]) == (True, False)
    assert sorted(room["id"] for room in page["rooms"] + rest["rooms"]) == sorted(
        room["id"] for room in rooms)
    assert all(room["id"] in admin(front, "list") for room in rooms)
    assert "Ann (host)" in admin(front, "inspect", rooms[0]["watch_code"].lower())
    admin(front, "announce", "Hello", rooms[0]["id"])
    assert host.expect("notice")["message"] == "Hello"
    assert ask_admin(front, "/admin/announce", "POST", {"text": "x", "room": "y"}).status == 404

    admin(front, "ban", "127.0.0.5")
    guest.expect("error", code="banned")
    [ban] = ask_admin(third, "/admin/bans").json["bans"]
    assert len(ban["nodes"]) == 3
    admin(third, "unban", "127.0.0.5")
    assert "No address" in admin(owner, "bans")
    admin(front, "close", rooms[0]["id"])
    host.expect("error", code="room_closed")

    assert prefix(third) in dinger("top", "--data", front.data).stdout
    admin(front, "drain", "--node", prefix(third))
    assert third.process.wait(PATIENCE_S) == 0
    assert metrics(front)["draining"] == 0


def test_a_silent_node_is_named_and_its_matches_come_later(start_nodes):
    front, away, _ = start_nodes()
    name, room = prefix(away), room_on(away)
    first = {match_on(front, "Ann"), match_on(away, "Bo")}
    page = ask_admin(front, "/admin/matches?after=0").json
    assert {match["match"] for match in page["matches"]} == first
    missed = match_on(away, "Cy")

    away.kill()
    page = ask_admin(front, "/admin/matches?after=" + page["cursor"]).json
    assert (page["matches"], page["silent"]) == ([], [name])
    for path in ("/admin/rooms/" + room["id"], "/api/matches/" + missed):
        assert ask_admin(front, path).json["code"] == "room_unavailable"
    done = dinger("admin", "ban", "192.0.2.1", "--data", front.data)
    assert done.returncode == 1 and f"did not answer: {name}" in done.stderr

    away.start()
    wait_for(lambda: not ask_admin(front, "/admin/nodes").json["silent"], "the node to be heard")
    page = ask_admin(front, "/admin/matches?after=" + page["cursor"]).json
    assert [match["match"] for match in page["matches"]] == [missed]
    assert name not in ask_admin(front, "/admin/bans").json["bans"][0]["nodes"]


def test_a_key_works_once_through_any_node(start_nodes):
    nodes = start_nodes()
    host = nodes[1].create(stay=True)

    def post(turn):
        node = nodes[turn % 3]
        assert ask_admin(node, "/admin/announce", "POST", {"text": "one"}, "notice").status == 200
        return ask_admin(node, "/admin/rooms", "POST", {}, f"room {turn // 6}").json["id"]
    with ThreadPoolExecutor(6) as pool:
        rooms = list(pool.map(post, range(30)))
    assert len(set(rooms)) == 5 == sum(metrics(node)["rooms"] for node in nodes) - 1
    assert ask_admin(nodes[2], "/admin/rooms", "POST", {"public": True}, "room 0").status == 422
    admin(nodes[0], "announce", "two")
    assert [host.expect("notice")["message"] for _ in range(2)] == ["one", "two"]


def test_a_draining_node_passes_on_a_backends_new_room(start_nodes):
    front, *_ = start_nodes()
    front.join(room_on(front)["code"]).start()
    admin(front, "drain")
    made = ask_admin(front, "/admin/rooms", "POST", {"public": True}).json
    assert made["public"] and not made["id"].startswith(prefix(front))


def test_the_local_cluster_starts_and_stops_with_one_command(tmp_path):
    with subprocess.Popen([ROOT / "deploy/local-cluster.sh", BIN, tmp_path, "2", "0"],
                          stdout=subprocess.PIPE, text=True) as script:
        try:
            assert any("The cluster is up" in line for line in script.stdout)
            wait_for(lambda: len(json.loads(dinger(
                "admin", "nodes", "--json", "--data", tmp_path / "node0").stdout)["nodes"]) == 2,
                "both nodes")
            facts = json.loads((tmp_path / "node0/server.json").read_text())
            text = fetch(facts["admin"], "/metrics").body.decode()
            for name in re.findall(r"dinger_\w+", (ROOT / "deploy/alerts.yml").read_text()):
                assert re.search(rf"^{name}\b", text, re.M), name
        finally:
            script.send_signal(signal.SIGINT)
    assert not list(tmp_path.glob("*/server.json")) and not list(tmp_path.glob("*.ports"))
