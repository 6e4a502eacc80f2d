"""Live messages over real sockets. tests/simnet/test_relays.c has their limits and timing."""
import json

import enet

from harness import AT_ONCE, BIN, Client, dinger
from http_harness import Stream, metrics
from terminal import Terminal
from websocket_harness import WebClient


def test_everyone_who_should_gets_one_and_nothing_is_stored(server):
    ann = server.create(rules={"turns_max": 1})
    code, watch_code = ann.joined["code"], ann.joined["watch_code"]
    takers = [server.join(code), WebClient(server.web).enter("join", code=code, name="Cy"),
              server.join(watch_code, relays=True)]
    deaf_fan, viewer = server.join(watch_code), Stream(server.web, watch_code, "?relays=1")
    deaf_viewers = [Stream(server.web, watch_code, query)
                    for query in ("", "?relays=0", "?relays=false")]
    for each in viewer, *deaf_viewers:
        each.expect("joined")
    turn = ann.start()["next"]["turn"]

    # The second is too long for a datagram once it is escaped.
    for data in ("never-stored \n \u674e" + "x" * 494, "\x01" * 190):
        ann.send("relay", data=data)
        sent = {"type": "relay", "player": 1, "data": data}
        assert [taker.expect("relay") for taker in takers] + [viewer.expect("relay")] == [sent] * 4
    assert "512" in ann.refused("relay", data="x" * 513)["message"]
    assert deaf_fan.refused("relay", data="x")["code"] == "not_player"
    assert server.client().refused("relay", data="x")["code"] == "not_joined"
    ann.swing(turn)
    for each in deaf_viewers:
        assert [each.next()["type"] for _ in range(2)] == ["started", "result"]
    assert metrics(server)["relay_deliveries_total"] == 8
    server.stop()
    assert not any(b"never-stored" in path.read_bytes() for path in server.data.glob("dinger.db*"))


def test_stock_enet_sends_and_gets_them_unreliably(server):
    ann = server.create()
    bo = server.join(ann.joined["code"])
    ann.expect("roster")
    Client.live.remove(bo)
    ann.peer.send(0, enet.Packet(b'{"type":"relay","data":"up"}', 0))
    event = ann.wait(lambda: (got := bo.host.service(0)).type == enet.EVENT_TYPE_RECEIVE and got,
                     "the relay")
    assert json.loads(event.packet.data)["data"] == "up"
    assert not event.packet.flags & enet.PACKET_FLAG_RELIABLE


def test_a_stalled_links_backlog_costs_no_swing_and_a_flood_is_still_cut_off(server):
    ann = WebClient(server.web).enter("create", name="Ann")
    turn = ann.start()["next"]["turn"]
    for _ in range(15 * 60):
        ann.send("relay", data="aim")
    ann.send("swing", turn=turn, zone="perfect")
    assert ann.expect("error")["code"] == "rate_limited"
    ann.expect("result", turn=turn)

    bo = server.create()
    for _ in range(3000):
        bo.send("relay", data="aim")
    assert bo.wait_closed()


def test_a_flood_that_comes_steadily_is_cut_off_too(server):
    bo = server.create()

    def send_some():
        if bo.connected:
            for _ in range(10):
                bo.send("relay", data="aim")
        return bo.reason
    bo.wait(send_some, "a disconnect")


def test_slow_streams_get_the_newest_and_their_result(start_server):
    server = start_server("--trust", "127.0.0.1", "--relays-burst", 10000,
                          "--room-relays-burst", 10000)
    ann = server.create()
    bo = WebClient(server.web, receive_bytes=4096).enter("join", code=ann.joined["code"], name="Bo")
    viewer = Stream(server.web, ann.joined["watch_code"], "?relays=1", receive_bytes=4096)
    viewer.expect("joined")
    turn = ann.start()["next"]["turn"]
    Client.live.remove(bo)
    for count in range(2000):
        ann.send("relay", data=f"{count:<512}")
        ann.service()
    ann.swing(turn)

    heard_by_viewer = [viewer.next()]
    while heard_by_viewer[-1].get("data", "").strip() != "1999":
        heard_by_viewer.append(viewer.next())
    Client.live.append(bo)
    bo.wait(lambda: bo.inbox and bo.inbox[-1].get("data", "").strip() == "1999", "the newest")
    for heard in (bo.inbox, heard_by_viewer):
        assert heard[-2]["type"] == "result" and len(heard) < 50


def test_play_shares_its_aim_and_shows_the_batters(server):
    ann = server.create(rules=AT_ONCE)
    with Terminal(BIN / "dinger", "play", ann.joined["code"], "--server", server.game) as terminal:
        terminal.expect("you are ready")
        turn = ann.start()["next"]["turn"]
        terminal.expect(r"Ann is up\.")
        for data in ("a game's own", '{"aim":7}', '{"aim":-0.4}'):
            ann.send("relay", data=data)
        assert terminal.expect(r"Ann is up, aiming (\S+)\.") == "-0.4"
        assert b"own" not in terminal.output
        ann.swing(turn)
        terminal.press("dd")
        ann.wait(lambda: terminal.read() or any(
            message.get("data") == '{"aim":0.20}' for message in ann.inbox), "the aim")


def test_the_load_tool_sends_them(server):
    done = dinger("load", "--server", server.game, "--rooms", 2, "--spectators", 1, "--relays", 20,
                  "--seconds", 1, "--max-lag-ms", 10000, "--json")
    report = json.loads(done.stdout)
    assert report["passed"] and 0 < report["relays"] <= 40
    assert report["relays"] < report["relay_deliveries"] <= 4 * report["relays"]
