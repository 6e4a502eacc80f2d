"""The server under load, beside Bun, plain ENet, the kernel's own cost and another commit."""

import itertools
import os
import pathlib
import subprocess
import time

from rig import BUILD, DINGERD, LOAD_CPU, SERVER_CPU, Figure, Rig, faults, row

SMALL_ROOM = {"players": 4, "spectators": 4}
# On loopback a sender pays to find and wake each receiver's socket. The baselines' members have a
# socket each, so in rows that have a baseline Dinger's do too.
COOP = {"rooms": 500, "swing_every_ms": 5000, "own_sockets": True, **SMALL_ROOM}
BUSY = {**COOP, "swing_every_ms": 200}
STADIUM = {**BUSY, "rooms": 1, "spectators": 4000}
CROWD = {"rooms": 12500, "swing_every_ms": 5000, **SMALL_ROOM}
# Where pings are much of the work, members join over a whole number of ping intervals, so that the
# pings come evenly as real members' would, and not in cheap bunches.
KEEP_ALIVE_S = 9
# What encryption adds to a spectator's result, and what it and ENet's framing add.
SEAL_BYTES = 16
DATAGRAM_OVERHEAD_BYTES = 22
# How long a busy dingerd lets work gather.
BATCHING_US = 2000
# Linux acknowledges a connection's first 16 segments at once, which on loopback costs their sender.
# A warm-up leaves those out, except at the coop pace, whose pauses bring them back. It also lets
# Bun compile its handler.
TCP_WARM_UP_S = 4


def baseline(relay_command, members, mode, load, seconds, ramp_seconds=0, warm_up_seconds=0):
    """Puts a relay under the same `load` as Dinger's."""
    with Rig() as own:
        relay = own.start(SERVER_CPU, *relay_command, stdout=subprocess.PIPE)
        command = [BUILD / "bench" / members, int(relay.stdout.readline()), load["rooms"],
                   load["players"] + load["spectators"], load["swing_every_ms"], seconds, mode,
                   ramp_seconds, warm_up_seconds]
        return own.measure(relay.pid, lambda: own.start_load(*command), seconds)


def plain_enet(like, load, pings, ramp_seconds):
    """For as long as `like`, and with results of its size."""
    return baseline([BUILD / "bench/plain_relay", like.report["result_bytes"], pings],
                    "plain_members", pings, load, like.seconds, ramp_seconds)


def against_bun(rig, dinger, load, ramp_seconds=0, of_bare_at_most=None, gather_us=0):
    """Runs both Bun relays, Dinger over WebSocket and the kernel's part, as `dinger` was run."""
    folder = rig.folder()
    subprocess.run(["openssl", "req", "-x509", "-nodes", "-subj", "/CN=localhost", "-newkey", "ec",
                    "-pkeyopt", "ec_paramgen_curve:P-256", "-keyout", "key.pem",
                    "-out", "cert.pem"], cwd=folder, check=True, capture_output=True)
    relay = [os.environ["BUN"], pathlib.Path(__file__).with_name("bun_relay.js"),
             dinger.report["result_bytes"]]
    stored = baseline([*relay, folder], "websocket_members", "tls", load, dinger.seconds,
                      warm_up_seconds=TCP_WARM_UP_S)
    websocket = rig.play(dinger.seconds, warm_up_s=TCP_WARM_UP_S, transport="websocket",
                         ramp_seconds=ramp_seconds, **load)
    bare = baseline(relay, "websocket_members", "bare", load, dinger.seconds,
                    warm_up_seconds=TCP_WARM_UP_S)
    kernel = baseline([BUILD / "bench/bare_relay",
                       dinger.report["result_bytes"] + DATAGRAM_OVERHEAD_BYTES, folder / "events",
                       gather_us], "bare_members", "bare", load, dinger.seconds)
    tcp = baseline([BUILD / "bench/bare_tcp_relay", dinger.report["result_bytes"] + SEAL_BYTES,
                    folder / "frames", gather_us], "websocket_members", "bare", load,
                   dinger.seconds, warm_up_seconds=TCP_WARM_UP_S)
    figures = [
        Figure("the kernel's part", kernel.us_a_delivery, "µs a delivery"),
        Figure("the kernel's part over TCP", tcp.us_a_delivery, "µs a delivery"),
        Figure("Bun, bare", bare.us_a_delivery, "µs a delivery"),
        Figure("Bun, TLS and SQLite", stored.us_a_delivery, "µs a delivery"),
        Figure("Dinger over WebSocket", websocket.us_a_delivery, "µs a delivery"),
        Figure("Dinger / Bun, bare", dinger.us_a_delivery / bare.us_a_delivery,
               at_most=of_bare_at_most),
        Figure("Dinger / Bun, TLS and SQLite", dinger.us_a_delivery / stored.us_a_delivery,
               at_most=0.5),
        Figure("Dinger over WebSocket / Bun, TLS and SQLite",
               websocket.us_a_delivery / stored.us_a_delivery, at_most=1),
        Figure("the kernel's part / Bun, TLS and SQLite",
               kernel.us_a_delivery / stored.us_a_delivery),
        Figure("the kernel's part over TCP / Bun, TLS and SQLite",
               tcp.us_a_delivery / stored.us_a_delivery),
        Figure("Bun's load, CPU", max(run.report["core_percent"] for run in (bare, stored)),
               "% of a core"),
        Figure("Bun's load, p99 send lag",
               max(run.report["send_lag_ms"]["p99"] for run in (bare, stored)), "ms"),
    ]
    return figures, [bare.report, stored.report, websocket.report, kernel.report, tcp.report]


def kernel_floor(rig, members, report, rounds, every_ms):
    return rig.figures_of(BUILD / "bench/kernel_floor", members,
                          report["result_bytes"] + DATAGRAM_OVERHEAD_BYTES, rounds, every_ms,
                          SERVER_CPU, LOAD_CPU, cpu=None)


def latency(report, at_most=None):
    return [Figure("p99", report["latency_ms"]["p99"], "ms", at_most=at_most),
            Figure("load tool's own share of it, at most", report["send_lag_ms"]["p99"], "ms")]


@row("coop")
def coop(rig):
    ramp_s = rig.seconds(KEEP_ALIVE_S, 5)
    dinger = rig.play(rig.seconds(27, 5), ramp_seconds=ramp_s, **COOP)
    bun, bun_reports = against_bun(rig, dinger, COOP, ramp_s)
    default = plain_enet(dinger, COOP, "default", ramp_seconds=2)
    quiet = plain_enet(dinger, COOP, "quiet", ramp_seconds=ramp_s)
    return [
        Figure("Dinger", dinger.us_a_delivery, "µs a delivery"),
        *bun,
        Figure("Dinger's CPU", dinger.core_percent, "% of a core"),
        Figure("plain ENet", default.core_percent, "% of a core"),
        Figure("plain ENet, 9 s keep-alive", quiet.core_percent, "% of a core"),
        Figure("Dinger / plain ENet", dinger.cpu_s / default.cpu_s, at_most=0.1),
        Figure("Dinger / plain ENet with keep-alive", dinger.cpu_s / quiet.cpu_s, at_most=0.5),
        *latency(dinger.report, at_most=2),
        *faults(dinger.report, default.report, quiet.report, *bun_reports),
    ]


@row("busy")
def busy(rig):
    binary = rig.play(rig.seconds(10, 4), **BUSY)
    bun, bun_reports = against_bun(rig, binary, BUSY, of_bare_at_most=1, gather_us=BATCHING_US)
    quiet = plain_enet(binary, BUSY, "quiet", ramp_seconds=0)
    text = rig.play(rig.seconds(10, 4), dialect="json", **BUSY)
    return [
        Figure("Dinger", binary.us_a_delivery, "µs a delivery"),
        *bun,
        Figure("plain ENet, 9 s keep-alive", quiet.us_a_delivery, "µs a delivery"),
        Figure("Dinger / plain ENet with keep-alive", binary.us_a_delivery / quiet.us_a_delivery,
               at_most=0.5),
        *latency(binary.report),
        Figure("JSON dialect", text.us_a_delivery, "µs a delivery"),
        Figure("JSON / binary", text.us_a_delivery / binary.us_a_delivery, at_most=2),
        *faults(binary.report, quiet.report, text.report, *bun_reports),
    ]


@row("relays")
def relays(rig):
    dinger = rig.play(rig.seconds(20, 5), rooms=500, swing_every_ms=1000, relays=20, **SMALL_ROOM)
    report = dinger.report
    due = 500 * 20 * report["seconds"] * (sum(SMALL_ROOM.values()) - 1)
    return [
        Figure("CPU", dinger.core_percent, "% of a core"),
        Figure("relays that arrived", 100 * report["relay_deliveries"] / due, "%", at_least=99),
        *latency(report, at_most=5),
        *faults(report),
    ]


@row("stadium")
def stadium(rig):
    dinger = rig.play(rig.seconds(10, 4), **STADIUM)
    bun, bun_reports = against_bun(rig, dinger, STADIUM)
    floor = kernel_floor(rig, 4000, dinger.report, rig.seconds(15, 5), 200)
    floor_us = floor["send_us"] + floor["receive_us"]
    return [
        Figure("Dinger", dinger.us_a_delivery, "µs a delivery"),
        *bun,
        Figure("floor: a send and its acknowledgement", floor_us, "µs a delivery"),
        Figure("Dinger / floor", dinger.us_a_delivery / floor_us, at_most=1.5),
        Figure("Dinger / the floor's send alone", dinger.us_a_delivery / floor["send_us"]),
        *faults(dinger.report, *bun_reports),
    ]


def against_server(dinger):
    """What the load tool spent."""
    if dinger.report["processes"] > 1:
        raise RuntimeError("the load must fit one process; raise `ulimit -Hn`")
    return [
        Figure("load tool's memory", dinger.load_bytes / dinger.report["members"], "bytes a bot"),
        Figure("load tool / server, memory", dinger.load_bytes / dinger.grown_bytes, at_most=1),
        Figure("load tool / server, CPU", dinger.load_cpu_s / dinger.cpu_s, at_most=1),
    ]


@row("crowd")
def crowd(rig):
    dinger = rig.play(rig.seconds(60, 10), weighs_load=True, **CROWD)
    members = dinger.report["members"]
    return [
        Figure("members", members, at_least=100000, over_runs=min),
        Figure("CPU", dinger.core_percent, "% of a core", at_most=50),
        Figure("memory", dinger.grown_bytes / members, "bytes a member", at_most=2000),
        *against_server(dinger),
        *latency(dinger.report, at_most=20),
        *faults(dinger.report),
    ]


def room_for(members):
    """The last twentieth of a server's places is kept for players, and here they all come first."""
    return ["--members-max", members * 20 // 19]


@row("throng")
def throng(rig):
    dinger = rig.play(rig.seconds(30, 10), room_for(250000), weighs_load=True,
                      **{**CROWD, "rooms": 31250})
    members = dinger.report["members"]
    return [
        Figure("members", members, at_least=250000, over_runs=min),
        Figure("CPU", dinger.core_percent, "% of a core", at_most=100),
        Figure("memory", dinger.grown_bytes / members, "bytes a member"),
        *against_server(dinger),
        *latency(dinger.report, at_most=20),
        *faults(dinger.report),
    ]


def against_commit(rig, seconds, load, turns):
    """Both servers meet this tree's load. They take turns to go first, which cancels a drift."""
    if not os.environ.get("AGAINST_SERVER"):
        raise RuntimeError("name a commit with AGAINST=")
    programs = [DINGERD, os.environ["AGAINST_SERVER"]]
    order = -1 if next(turns) % 2 else 1
    ours, theirs = [rig.play(seconds, program=each, **load) for each in programs[::order]][::order]
    return [
        Figure("this tree", ours.us_a_delivery, "µs a delivery"),
        Figure("the other commit", theirs.us_a_delivery, "µs a delivery"),
        Figure("this tree / the other", ours.us_a_delivery / theirs.us_a_delivery, at_most=1),
        *faults(ours.report, theirs.report),
    ]


@row("busy-against", by_default=False)
def busy_against(rig, turns=itertools.count()):
    return against_commit(rig, rig.seconds(10, 4), BUSY, turns)


@row("crowd-against", by_default=False)
def crowd_against(rig, turns=itertools.count()):
    return against_commit(rig, rig.seconds(30, 10), CROWD, turns)


@row("final")
def final(rig):
    seconds = rig.seconds(15, 5)
    with Rig() as own:
        server = own.dingerd()
        big_load = own.load(server, rooms=1, players=4, spectators=50000, swing_every_ms=5000,
                            seconds=seconds + 4, own_sockets=True)
        big_load.wait_until_joined()
        # The first swing is due at once. The small rooms' 800 handshakes are no part of the floor,
        # so they come between two swings.
        time.sleep(2)
        with rig.profiling(server.pid):
            small = own.load(server, rooms=100, swing_every_ms=5000, seconds=seconds,
                             **SMALL_ROOM).report()
        big = big_load.report()
    floor_ms = kernel_floor(rig, 50000, big, big["swings"], 1000)["fan_out_ms"]
    last_ms = big["spectators_ms"]["max"]
    return [
        Figure("last spectator, slowest swing", last_ms, "ms"),
        Figure("floor, slowest round", floor_ms, "ms"),
        Figure("Dinger / floor", last_ms / floor_ms, at_most=1.5),
        Figure("players' p99", big["players_ms"]["p99"], "ms", at_most=5),
        Figure("small rooms' p99", small["latency_ms"]["p99"], "ms", at_most=5),
        Figure("load tool's own share of it, at most", small["send_lag_ms"]["p99"], "ms"),
        *faults(big, small),
    ]


@row("joining")
def joining(rig):
    dinger = rig.play(0.1, rooms=2000, swing_every_ms=0, **SMALL_ROOM)
    return [
        Figure("encrypted joins", dinger.report["members"] / dinger.joining_cpu_s,
               "a CPU second", at_least=5000),
        *faults(dinger.report),
    ]


@row("idle")
def idle(rig):
    dinger = rig.play(KEEP_ALIVE_S, ramp_seconds=KEEP_ALIVE_S, rooms=500, swing_every_ms=0,
                      **SMALL_ROOM)
    return [Figure("4,000 idle members", dinger.core_percent, "% of a core", at_most=1),
            *faults(dinger.report)]


@row("web")
def web(rig):
    load = {"rooms": 1, "players": 4, "swing_every_ms": 500, "own_sockets": True}
    viewers = rig.play(rig.seconds(10, 3), viewers=10000, **load)
    spectators = rig.play(rig.seconds(10, 3), spectators=10000, **load)
    return [
        Figure("10,000 web viewers", viewers.us_a_delivery, "µs a delivery"),
        Figure("10,000 ENet spectators", spectators.us_a_delivery, "µs a delivery"),
        Figure("viewer / spectator", viewers.us_a_delivery / spectators.us_a_delivery, at_most=2),
        Figure("players' p99 beside the viewers", viewers.report["players_ms"]["p99"], "ms",
               at_most=5),
        *faults(viewers.report, spectators.report),
    ]


def offer_too_many(rig, members_max):
    """Offers 10,000 more members than the server is set to take."""
    dinger = rig.play(rig.seconds(20, 10), room_for(members_max),
                      rooms=(members_max + 10000) // 8, swing_every_ms=5000, **SMALL_ROOM)
    report = dinger.report
    return [
        Figure("members", report["members"], at_least=members_max),
        Figure("told server_full", report["errors"].get("server_full", 0), at_least=1),
        Figure("CPU", dinger.core_percent, "% of a core", at_most=100),
        Figure("memory", dinger.grown_bytes / report["members"], "bytes a member"),
        *latency(report),
        *faults({**report, "refused": 0}),
    ]


@row("full", by_default=False)
def full(rig):
    return offer_too_many(rig, 160000)


@row("limit", by_default=False)
def limit(rig):
    return offer_too_many(rig, 250000)
