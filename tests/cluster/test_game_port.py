"""Playing and watching across nodes, while brokers and nodes come and go."""
import json
import random
import shutil
import signal
import socketserver
import subprocess
import threading
import urllib.request

from harness import AT_ONCE, BIN, free_port, frozen, wait_for
from http_harness import ask_admin, fetch, metrics
from nodes import exchange, match_on, wait_until_acquainted, wait_until_agreed
from storage_helpers import readiness

LONG_MATCH = {"outs": 100, "turns_max": 1000, "turn_ms": 600000, **AT_ONCE}


def play(client, turns):
    """Plays on as the only batter, and returns the last result."""
    for _ in range(turns):
        turn = next(event["next"] for event in reversed(client.events) if event.get("next"))
        result = client.swing(turn["turn"])
    return result


def watchers_on(nodes, run, host):
    watchers = [run("watch", host.joined["watch_code"], "--server", node.game, "--json")
                for node in nodes]
    for watcher in watchers:
        watcher.wait_for_seq(host.joined["seq"])
    return watchers


def assert_all_saw(watchers, events):
    for watcher in watchers:
        watcher.wait_for_seq(events[-1]["seq"])
        assert watcher.events() == events


def test_a_player_at_the_wrong_node_is_sent_to_the_right_one(nodes, run):
    ann = nodes[0].create(rules=LONG_MATCH)
    for type, fields in (("join", {"code": ann.joined["code"], "name": "Bo"}),
                         ("resume", {"token": ann.joined["token"]})):
        lost = nodes[1].client()
        lost.send(type, **fields)
        redirect = lost.expect("redirect")
        assert (redirect["address"], redirect["key"]) == (nodes[0].game, nodes[0].key)
    run("bots", ann.joined["code"], "--server", nodes[2].game, "--pin", nodes[2].key,
        "--count", "1")
    assert len(ann.expect("roster")["players"]) == 2
    run("bots", ann.joined["code"], "--server", nodes[1].game, "--count", "1",
        "--transport", "websocket", "--websocket-url", f"ws://{nodes[1].web}")
    ann.wait(lambda: len(ann.events[-1].get("players", ())) == 3, "the second bot")

    for wrong in (ann.joined["code"][:2] + "00000000", "no such code"):
        assert nodes[1].client().refused("join", code=wrong, name="Bo")["code"] == "no_such_room"


def test_every_node_shows_the_same_match_over_enet_and_the_web(nodes, run):
    ann = nodes[0].create(park="moon", rules=LONG_MATCH, room_data="final")
    watchers = watchers_on(nodes, run, ann)
    ann.start()
    hit = play(ann, 1)
    # A newcomer's snapshot is that of its node's mirror, which may be behind the owner.
    assert_all_saw(watchers, ann.events)
    fan = nodes[1].join(ann.joined["watch_code"])
    assert fan.joined["hit"]["path"] == hit["path"] and fan.joined["room_data"] == "final"
    assert "code" not in fan.joined

    url = f"http://{nodes[2].web}/api/watch/{ann.joined['watch_code']}/events"
    with urllib.request.urlopen(url, timeout=30) as stream:
        messages = (json.loads(line[5:]) for line in stream if line.startswith(b"data:"))
        assert next(messages)["seq"] == hit["seq"]
        play(ann, 10)
        assert [next(messages) for _ in range(10)] == ann.events[-10:]
    assert_all_saw(watchers, ann.events)

    ann.send("emote", data="wave")
    assert fan.expect("emote")["data"] == "wave"
    ann.send("leave")
    assert fan.expect("ended")["reason"] == "abandoned"
    assert fan.expect("error")["code"] == "room_closed"


def test_the_owner_publishes_each_event_once_however_many_watch(nodes, broker):
    ann = nodes[0].create(rules=LONG_MATCH)
    fans = [node.join(ann.joined["watch_code"]) for node in nodes[1:] for _ in range(4)]
    tap = broker.connect()
    exchange(tap, b"SUB dinger.1.room.* 1\r\n")
    ann.start()
    last = play(ann, 5)
    for fan in fans:
        fan.expect("result", seq=last["seq"])
    subjects = [subject.decode() for subject, _ in exchange(tap)]
    assert len(subjects) == len(ann.events) and ann.joined["watch_code"] not in subjects[0]


def test_rooms_play_on_without_the_broker_and_spectators_catch_up(nodes, broker, run):
    ann = nodes[0].create(rules=LONG_MATCH)
    watchers = watchers_on(nodes[1:], run, ann)
    ann.start()
    watchers[0].wait_for_seq(play(ann, 3)["seq"])
    broker.kill()
    play(ann, 20)
    refusal = nodes[1].client().refused("join", code=ann.joined["code"], name="Bo")
    assert refusal["code"] == "room_unavailable"
    broker.start()
    # No event follows, so only the repair can bring these.
    assert_all_saw(watchers, ann.events)
    play(ann, 3)
    assert_all_saw(watchers, ann.events)


def test_a_frozen_broker_delays_no_swing(nodes, broker, run):
    ann = nodes[0].create(rules=LONG_MATCH)
    watchers = watchers_on(nodes[1:2], run, ann)
    watchers[0].wait_for_seq(ann.start()["seq"])
    with frozen(broker.process):
        # A swing that waited for the broker would end only once the node had given up on it.
        play(ann, 10)
        assert metrics(nodes[0])["cluster_connected"] and "nats_lost" not in nodes[0].log()
        ann.wait(lambda: "nats_lost" in nodes[0].log(), "the node to give up on the broker")
        play(ann, 40)
        assert watchers[0].events() == ann.events[:1]
    assert_all_saw(watchers, ann.events)


def test_a_spectator_whose_node_dies_moves_to_another(nodes, run):
    ann = nodes[0].create(rules=LONG_MATCH)
    watchers = watchers_on(nodes[1:2], run, ann)
    ann.start()
    watchers[0].wait_for_seq(play(ann, 3)["seq"])
    nodes[1].kill()
    play(ann, 10)
    ann.wait(lambda: len(watchers[0].events()) == len(ann.events), "the move", timeout_s=60)
    assert_all_saw(watchers, ann.events)


def test_a_dead_owners_room_is_unavailable_and_then_resumes(nodes, run):
    ann = nodes[0].create(rules=LONG_MATCH, public=True)
    watchers = watchers_on(nodes[1:], run, ann)
    ann.start()
    last = play(ann, 5)
    nodes[0].kill()
    ann.vanish()
    stranger = nodes[1].client()
    refusal = stranger.refused("join", code=ann.joined["code"], name="Bo")
    assert refusal["code"] == "room_unavailable"
    assert stranger.refused("resume", token=ann.joined["token"])["code"] == "room_unavailable"
    stranger.send("list")
    assert stranger.expect("rooms")["nodes_silent"] == 1

    nodes[0].start()
    back = nodes[0].client().enter("resume", token=ann.joined["token"], epoch=ann.joined["epoch"],
                                   seq=last["seq"])
    assert back.expect("roster")["next"]["turn"] == last["next"]["turn"]
    play(back, 5)
    assert_all_saw(watchers, ann.events + back.events)


def test_a_draining_node_finishes_its_match_and_sends_new_rooms_elsewhere(nodes, run):
    ann = nodes[0].create(rules={**LONG_MATCH, "turns_max": 6})
    watchers = watchers_on(nodes[1:], run, ann)
    ann.start()
    nodes[0].process.send_signal(signal.SIGTERM)
    wait_for(lambda: metrics(nodes[0])["draining"], "the drain")
    newcomer = nodes[0].client()
    newcomer.send("create", name="Bo")
    assert newcomer.expect("redirect")["address"] in (nodes[1].game, nodes[2].game)
    play(ann, 6)
    ann.expect("ended")
    assert ann.expect("error")["code"] == "shutting_down"
    assert nodes[0].process.wait(30) == 0
    assert_all_saw(watchers, ann.events)
    wait_for(lambda: metrics(nodes[1])["cluster_nodes"] == 1, "the goodbye")
    lister = nodes[1].client()
    lister.send("list")
    assert "nodes_silent" not in lister.expect("rooms")


def test_bots_lose_nothing_while_the_broker_and_their_owner_are_killed(nodes, broker, run):
    load = run("load", "--server", nodes[0].game, "--spectator-server", nodes[1].game, "--rooms", 3,
               "--players", 2, "--spectators", 2, "--swing-every-ms", 300, "--seconds", 600,
               "--grace-ms", 40000, "--max-lag-ms", 10000, "--json")

    def wait_for_more(node, name, count):
        wanted = metrics(node)[name] + count
        wait_for(lambda: metrics(node)[name] >= wanted, f"more {name}")
    wait_for_more(nodes[0], "swings_total", 6)
    broker.kill()
    wait_for(lambda: not metrics(nodes[0])["cluster_connected"], "the broker to be missed")
    wait_for_more(nodes[0], "swings_total", 6)
    broker.start()
    wait_for_more(nodes[1], "deliveries_total", 12)
    nodes[0].kill()
    nodes[0].start()
    wait_for_more(nodes[0], "swings_total", 6)
    load.process.send_signal(signal.SIGINT)
    load.process.wait(90)
    report = load.messages()[-1]
    assert (report["lost"], report["desyncs"], load.process.returncode) == (0, 0, 0)
    assert report["deliveries"] == 4 * report["swings"] > 0 and report["reconnects"] > 0


def test_new_rooms_go_to_a_lighter_node(nodes):
    ann = nodes[0].create()
    for _ in range(24):
        nodes[0].join(ann.joined["watch_code"])
    newcomer = nodes[0].client()
    newcomer.send("create", name="Bo")
    address = newcomer.expect("redirect")["address"]
    assert next(node for node in nodes[1:] if node.game == address).create()


def test_lists_and_quick_join_cover_every_node(nodes):
    hosts = [node.create(public=True, park=park)
             for node, park in zip(nodes[1:], ("moon", "windy"))]
    seeker = nodes[0].client()
    seeker.send("list")
    rooms = seeker.expect("rooms")["rooms"]
    assert {room["watch_code"] for room in rooms} == {host.joined["watch_code"] for host in hosts}
    seeker.send("quick_join", name="Bo", park="windy")
    assert seeker.expect("redirect")["address"] == nodes[2].game
    seeker.send("quick_join", name="Bo", room=next(r["id"] for r in rooms if r["park"] == "moon"))
    assert seeker.expect("redirect")["address"] == nodes[1].game
    assert seeker.enter("quick_join", name="Bo", game="passing", stay=True).joined["public"]


def test_quick_joiners_who_arrive_together_on_empty_nodes_meet(nodes):
    def seat(client, **fields):
        answer = client.expect("joined", "redirect")
        if answer["type"] == "redirect":
            [node] = [node for node in nodes if node.game == answer["address"]]
            answer = node.client().enter("quick_join", stay=True, **fields).joined
        return answer["watch_code"]

    for tag in "abcd":
        clients = [node.client() for node in nodes]
        # They have all asked before any node hears of another's question.
        with frozen(nodes[0].process), frozen(nodes[1].process), frozen(nodes[2].process):
            for n, client in enumerate(clients):
                client.send("quick_join", name=f"P{n}", tag=tag)
        assert len({seat(client, name=f"P{n}", tag=tag) for n, client in enumerate(clients)}) == 1


def test_a_lobby_on_another_node_beats_a_match_here_and_pages_span_the_nodes(nodes):
    nodes[0].create(public=True, tag="eu", stay=True).start()
    nodes[2].create(public=True, tag="eu", stay=True)
    seeker = nodes[0].client()
    seeker.send("quick_join", name="Bo", tag="eu")
    assert seeker.expect("redirect")["address"] == nodes[2].game

    for node in nodes:
        prefix = node.create(stay=True).joined["code"][:2]
        for _ in range(20):
            ask_admin(node, f"/admin/rooms?node={prefix}", "POST", {"public": True})
    seeker.send("list")
    first = seeker.expect("rooms")
    rest = fetch(nodes[1].web, f"/api/rooms?after={first['cursor']}").json
    assert [room["phase"] for room in first["rooms"][:2]] == ["lobby", "playing"]
    assert len({room["id"] for room in first["rooms"] + rest["rooms"]}) == rest["total"] == 62
    assert (first["more"], rest["more"]) == (True, False)
    assert fetch(nodes[1].web, "/api/rooms?tag=eu").json["total"] == 2


def test_a_list_that_is_still_awaited_does_not_hold_up_a_join(nodes):
    nodes[1].kill()
    client = nodes[0].client()
    client.send("list")
    client.send("create", name="Ann", stay=True)
    client.wait(lambda: len(client.inbox) == 2, "both answers")
    assert {answer["type"] for answer in client.inbox} == {"joined", "rooms"}


def test_a_long_absence_of_the_broker_leaves_no_gap(broker, start_server):
    # Unless someone may return for them, an owner drops events after absent_ms and 10 s more.
    owner, other = (start_server("--nats", broker.url, "--absent-ms", 3000) for _ in range(2))
    wait_until_acquainted([owner, other])
    host = owner.create(rules=LONG_MATCH, stay=True)
    fan = other.join(host.joined["watch_code"])
    host.start()
    fan.expect("started")
    broker.kill()
    play(host, 6)
    owner.run_timers_for(13500)
    last = play(host, 6)
    broker.start()
    assert fan.expect("result", "joined")["seq"] == host.events[1]["seq"]
    fan.expect("result", seq=last["seq"])
    assert fan.events == host.events


def refusal_to_start(folder, *flags):
    done = subprocess.run([BIN / "dingerd", "--listen", "127.0.0.1:0", "--data", folder,
                           *map(str, flags)], capture_output=True, text=True, timeout=60)
    assert done.returncode in (1, 2), done.stderr
    return done.stderr


def test_a_prefix_is_kept_and_never_shared(broker, start_server, tmp_path):
    first = start_server("--nats", broker.url)
    prefix = first.create().joined["code"][:2]
    first.stop()
    shutil.copytree(first.data, tmp_path / "copy")
    first.start()
    assert prefix in refusal_to_start(tmp_path / "copy", "--nats", broker.url)

    first.stop()
    broker.kill()
    assert "broker" in refusal_to_start(tmp_path / "new", "--nats", broker.url)
    assert first.start().create().joined["code"][:2] == prefix
    broker.start()
    # Otherwise the newcomer would not be told that this prefix is taken.
    wait_for(lambda: metrics(first)["cluster_connected"], "the broker")
    wait_until_acquainted([first, start_server("--nats", broker.url)])


def test_a_password_and_tls_work_and_wrong_ones_stop_a_node(start_broker, start_server, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:prime256v1", "-nodes", "-subj", "/CN=localhost", "-addext",
                    "subjectAltName=DNS:localhost", "-keyout", key, "-out", certificate],
                   check=True, capture_output=True)
    broker = start_broker("--user", "dinger", "--pass", "sesame,open", "--tlsverify", "--tlscert",
                          certificate, "--tlskey", key, "--tlscacert", certificate)
    url = ",".join(f"tls://dinger:sesame,open@localhost:{port}"
                   for port in (free_port(), broker.port))
    identity = ["--nats-certificate", certificate, "--nats-key", key]
    flags = ["--nats-ca", certificate, *identity]
    started = [start_server("--nats", url, *flags) for _ in range(2)]
    wait_until_acquainted(started)
    refusals = [refusal_to_start(tmp_path / "a", "--nats", url.replace("sesame", "sesami"), *flags),
                refusal_to_start(tmp_path / "b", "--nats", url, *identity)]
    assert all("--nats" in text for text in refusals)
    assert "sesam" not in "".join(refusals) + started[0].log()


def test_a_broker_that_will_not_do_stops_a_node_and_says_why(start_broker, tmp_path):
    def refusal(name, settings="", **options):
        (tmp_path / f"{name}.conf").write_text(settings)
        broker = start_broker("--config", tmp_path / f"{name}.conf", **options)
        return refusal_to_start(tmp_path / name, "--nats", broker.url.replace("//", "//u:p@"))

    def user(permissions):
        return "authorization {users: [{user: u, password: p, permissions: {%s}}]}" % permissions

    assert "--jetstream" in refusal("plain", jetstream=False)
    assert "account" in refusal("account", "accounts {A: {users: [{user: u, password: p}]}}")
    assert "max_payload" in refusal("small", "max_payload: 65536")
    for name, permissions, subject in (
            ("api", 'publish: "dinger.>"', "$JS."),
            ("rooms", 'subscribe: {deny: "dinger.1.room.>"}', "dinger.1.room."),
            ("history", 'publish: {deny: "dinger.1.matches.>"}', "dinger.1.matches.")):
        text = refusal(name, user(permissions))
        assert subject in text and "let this NATS user" in text


def test_every_broker_in_a_long_list_is_tried(start_broker, start_server):
    away = [f"nats://127.0.0.1:{free_port()}" for _ in range(20)]
    node = start_server("--nats", ",".join([*away, start_broker().url]))
    assert metrics(node)["cluster_connected"]


def test_a_running_node_says_that_its_login_is_refused(start_broker, start_server):
    broker = start_broker("--user", "u", "--pass", "sesame")
    node = start_server("--nats", broker.url.replace("//", "//u:sesame@"))
    broker.kill()
    broker.flags[broker.flags.index("sesame")] = "changed"
    broker.start()
    wait_for(lambda: "nats_refused" in node.log(), "the refusal to be logged")
    assert "sesame" not in node.log() and node.create().joined["code"]
    broker.kill()
    broker.flags[broker.flags.index("changed")] = "sesame"
    broker.start()
    wait_for(lambda: metrics(node)["cluster_connected"], "the broker")


def test_the_documented_permissions_are_enough(start_broker, start_server, tmp_path):
    (tmp_path / "nats.conf").write_text(
        'authorization {users: [{user: u, password: p, permissions: {'
        'publish: ["dinger.>", "$JS.>"], subscribe: ["dinger.>", "_INBOX.>"]}}]}')
    url = start_broker("--config", tmp_path / "nats.conf").url.replace("//", "//u:p@")
    first, second = (start_server("--nats", url) for _ in range(2))
    wait_until_agreed([first, second], [match_on(first)])
    assert "nats_refused" not in first.log() + second.log()


def test_a_proxy_with_no_broker_behind_it_does_not_stop_a_restart(broker, start_server):
    node = start_server("--nats", broker.url)
    node.stop()
    broker.kill()
    with socketserver.TCPServer(("127.0.0.1", 0), socketserver.BaseRequestHandler) as proxy:
        threading.Thread(target=proxy.serve_forever).start()
        try:
            node.flags = ["--nats", f"nats://127.0.0.1:{proxy.server_address[1]}"]
            assert node.start().create().start() and readiness(node) == 200
        finally:
            proxy.shutdown()


def test_damaged_messages_on_the_broker_harm_nobody(nodes, broker):
    ann = nodes[0].create(rules=LONG_MATCH)
    tap = broker.connect()
    exchange(tap, b"SUB dinger.> 1\r\n")
    fan = nodes[1].join(ann.joined["watch_code"])
    ann.start()
    fan.expect("result", seq=play(ann, 3)["seq"])

    chance = random.Random(1)
    for subject, payload in exchange(tap, b"UNSUB 1\r\n"):
        for _ in range(30):
            damaged = payload[:chance.randrange(len(payload))]
            for body in (damaged, chance.randbytes(len(damaged))):
                tap.write(b"PUB %s %d\r\n%s\r\n" % (subject, len(body), body))
    tap.flush()
    wait_for(lambda: "malformed" in nodes[1].log(), "the refusal")
    fan.expect("result", seq=play(ann, 3)["seq"])
    assert fan.events == ann.events
