"""The web and admin APIs of a cluster, asked through a node that does not hold the answer."""
import json
import re
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

from harness import BIN, FAST_BIN, PATIENCE_S, ROOT, dinger, free_port, frozen, wait_for
from http_harness import admin, ask_admin, fetch, metrics, short_rules
from long_matches import (ask_without_reading, fetch_when_available, head_of, read_pages,
                          store_long_match)
from nodes import banned, match_on, play_in_order, prefix, room_on, wait_until_agreed
from storage_helpers import sql


def test_public_lists_and_replays_cover_every_node(start_nodes, tmp_path):
    front, *others = nodes = start_nodes(*short_rules(tmp_path))
    matches = play_in_order(nodes, lambda node: match_on(node, prefix(node), public=True))
    private = match_on(others[0], "Private")
    wait_until_agreed(nodes, [*matches, private])

    assert fetch(front.web, "/api/rooms").json["total"] == 3
    boards = fetch(front.web, "/api/leaderboard").json
    assert {team["match"] for team in boards["teams"]} == set(matches)
    assert boards["nodes_silent"] == boards["stale_ms"] == 0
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


def test_a_long_match_comes_in_the_same_pages_after_its_node_has_gone(broker, start_server):
    owner = start_server(bin=FAST_BIN)
    path, events, cursors = store_long_match(owner, 1200)
    paths = [f"{path}?before={cursor}" for cursor in (0, cursors[600], cursors[0], 1, 10**9)]
    pages = [fetch(owner.web, each).body for each in paths]
    owner.stop()
    owner.flags += ["--nats", broker.url]
    owner.start().process.send_signal(signal.SIGTERM)
    assert owner.process.wait(PATIENCE_S) == 0

    front = start_server("--nats", broker.url)
    wait_until_agreed([front], [path.rsplit("/", 1)[1]])
    assert fetch(front.web, path).status == 413
    assert read_pages(front.web, path) == events
    assert [fetch(front.web, each).body for each in paths] == pages


def test_public_queries_through_other_nodes_leave_the_admin_its_share(start_nodes):
    *fronts, owner = start_nodes("--http-request-s", 600)
    owner.bin = FAST_BIN
    path, _, cursors = store_long_match(owner, 50)
    # Only its own node has a load test's match.
    sql(owner.data, "UPDATE matches SET id = ?, load = 1", "f" * 32)
    path = "/api/matches/" + "f" * 32
    own_feed = f"/admin/matches?node={prefix(owner)}"

    def ask_all_at_once():
        for front in fronts:
            assert fetch_when_available(front.web, path).status == 200
        # Thawed, they meet more queries at once than the owner's queue holds.
        with frozen(fronts[0].process), frozen(fronts[1].process):
            links = [ask_without_reading(front.web, f"{path}?before={cursor}", f"127.0.1.{n + 1}")
                     for n, cursor in enumerate(cursors) for front in fronts]
        matches = ask_admin(fronts[0], own_feed).json
        answers = [head_of(link) for link in links]
        return not any(map(is_late, answers)) and matches.get("code") != "room_unavailable" and (
            matches, answers)
    matches, answers = wait_for(ask_all_at_once, "a round in which the owner is never late")
    assert "cursor" in matches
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
    wait_for(lambda: banned(third) == ["127.0.0.5"], "the ban")
    admin(third, "unban", "127.0.0.5")
    wait_for(lambda: "No address" in admin(owner, "bans"), "the ban to be lifted")
    admin(front, "close", rooms[0]["id"])
    host.expect("error", code="room_closed")

    assert prefix(third) in dinger("top", "--data", front.data).stdout
    admin(front, "drain", "--node", prefix(third))
    assert third.process.wait(PATIENCE_S) == 0
    assert metrics(front)["draining"] == 0


def test_a_silent_node_is_named_and_its_running_match_is_unavailable(start_nodes):
    front, away, _ = start_nodes()
    name, room = prefix(away), room_on(away)
    running = "/api/matches/" + away.join(room["code"]).start()["match"]
    assert fetch_when_available(front.web, running).status == 200

    away.kill()
    assert ask_admin(front, "/admin/rooms").json["silent"] == [name]
    for path in ("/admin/rooms/" + room["id"], running):
        assert ask_admin(front, path).json["code"] == "room_unavailable"
    done = dinger("admin", "announce", "Hello", "--data", front.data)
    assert done.returncode == 1 and f"did not answer: {name}" in done.stderr


def test_a_command_that_was_reported_as_failed_never_runs(start_nodes):
    front, lighter = start_nodes(count=2)
    name, room = prefix(lighter), room_on(lighter)
    host = front.create(stay=True)
    for _ in range(24):
        front.join(host.joined["watch_code"])
    with frozen(lighter.process), ThreadPoolExecutor(4) as pool:
        paths = ["/admin/rooms", f"/admin/rooms?node={name}", f"/admin/rooms/{room['id']}/close",
                 f"/admin/drain?node={name}"]
        answers = list(pool.map(lambda path: ask_admin(front, path, "POST"), paths))
    assert [answer.status for answer in answers] == [200, 503, 503, 503]
    wait_for(lambda: ask_admin(front, f"/admin/status?node={name}").status == 200, "the thaw")
    assert (metrics(front)["rooms"], metrics(lighter)["rooms"]) == (2, 1)
    assert not metrics(lighter)["draining"]
    wait_for(lambda: ask_admin(front, "/admin/rooms", "POST").json["id"].startswith(name),
             "a room on the lighter node")


def test_a_key_outlives_its_node_and_needs_the_broker(start_nodes, broker):
    first, second = start_nodes(count=2)
    made = ask_admin(first, "/admin/rooms", "POST", {}, "one").json
    first.process.send_signal(signal.SIGTERM)
    assert first.process.wait(PATIENCE_S) == 0
    wait_for(lambda: ask_admin(second, "/admin/rooms", "POST", {}, "one").json == made,
             "the answer")

    broker.kill()
    assert ask_admin(second, "/admin/rooms", "POST", {}, "two").json["code"] == "broker_unavailable"
    assert ask_admin(second, "/admin/rooms", "POST", {}, "one").json == made
    admin(second, "create")
    broker.start()
    wait_for(lambda: ask_admin(second, "/admin/rooms", "POST", {}, "two").status == 200, "a retry")
    assert metrics(second)["rooms"] == 2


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


def test_the_local_cluster_starts_and_stops_with_one_command(tmp_path, monkeypatch):
    # Some of the alerts' metrics exist only with a webhook. No match ends, so none is sent.
    monkeypatch.setenv("DINGER_WEBHOOK", f"http://127.0.0.1:{free_port()}/")
    monkeypatch.setenv("DINGER_WEBHOOK_SECRET", "whsec_" + "A" * 44)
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
