"""A cluster: spectators on another node, a fresh node's catching up, and the cost to a swing."""

import contextlib
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import time
import urllib.request

from rig import BUILD, DINGER, LOAD_CPU, Figure, Rig, cpu_seconds, faults, row


def start_broker(rig):
    folder = rig.folder()
    program = shutil.which("nats-server", path=os.environ["PATH"] + ":/usr/sbin")
    process = rig.start(LOAD_CPU, program, "-a", "127.0.0.1", "-p", -1, "--ports_file_dir", folder,
                        "-l", folder / "log", "--jetstream", "--store_dir", folder)
    ports = folder / f"nats-server_{process.pid}.ports"
    while not (ports.exists() and ports.read_text()):
        if process.poll() is not None:
            raise RuntimeError("nats-server did not start")
        time.sleep(0.02)
    return process.pid, json.loads(ports.read_text())["nats"][0]


def watch(rig, spectators, swing_every_ms, remote):
    """The owner has a core to itself. The other node, the broker and the bots share the second."""
    seconds = rig.seconds(6, 3)
    with Rig() as own:
        broker_pid, url = start_broker(own)
        owner, other = own.dingerd("--nats", url), own.dingerd("--nats", url, cpu=LOAD_CPU)
        load = own.load(owner, rooms=1, players=4, spectators=spectators, seconds=seconds,
                        swing_every_ms=swing_every_ms, max_lag_ms=swing_every_ms,
                        spectator_server=(other if remote else owner).game)
        load.wait_until_joined()
        before = [cpu_seconds(pid) for pid in (owner.pid, broker_pid)]
        time.sleep(seconds)
        spent = [cpu_seconds(pid) - was for pid, was in zip((owner.pid, broker_pid), before)]
        report = load.report()
    return report, [1e6 * cpu_s / report["swings"] for cpu_s in spent]


@row("cluster")
def cluster(rig):
    near, _ = watch(rig, 4, 50, remote=False)
    far, _ = watch(rig, 4, 50, remote=True)
    few, (few_us, _) = watch(rig, 100, 250, remote=True)
    many, (many_us, broker_us) = watch(rig, 10000, 250, remote=True)
    return [
        Figure("median delay added on another node",
               far["spectators_ms"]["p50"] - near["spectators_ms"]["p50"], "ms", at_most=1),
        Figure("owner, 100 remote spectators", few_us, "µs a swing"),
        Figure("owner, 10,000 remote spectators", many_us, "µs a swing"),
        Figure("owner, 10,000 / 100", many_us / few_us, at_most=1.25),
        Figure("broker, 10,000 remote spectators", broker_us, "µs a swing"),
        *faults(near, far, few, many),
    ]


def metric(server, name):
    with urllib.request.urlopen(f"http://{server.admin}/metrics") as answer:
        lines = answer.read().decode().splitlines()
    return next(float(line.split()[1]) for line in lines if line.startswith(f"dinger_{name} "))


def seconds_until_settled(server, began):
    while metric(server, "cluster_stale_seconds") or metric(server, "cluster_outbox"):
        if time.monotonic() - began > 900:
            raise RuntimeError("the node did not catch up")
        time.sleep(0.1)
    return time.monotonic() - began


@row("catch-up")
def catch_up(rig):
    """The fresh node has one core for all its threads. The broker and bots share the other."""
    old_data, new_data = rig.folder(), rig.folder()
    matches = rig.figures_of(BUILD / "bench/history", old_data, "short")["matches"]
    _, url = start_broker(rig)
    with Rig() as own:
        began = time.monotonic()
        old = own.dingerd("--nats", url, data=old_data)
        publishing_s = seconds_until_settled(old, began)

    began = time.monotonic()
    fresh = rig.dingerd("--nats", url, data=new_data)
    serving_s = time.monotonic() - began
    load = rig.load(fresh, rooms=100, players=4, spectators=4, swing_every_ms=500, seconds=900)
    catching_up_s = seconds_until_settled(fresh, began)
    load.process.send_signal(signal.SIGINT)
    report = load.report()
    with contextlib.closing(sqlite3.connect(new_data / "dinger.db")) as database:
        [(copies,)] = database.execute("SELECT count(*) FROM matches WHERE node NOTNULL")
    return [
        Figure(f"publishing {matches:,} matches at the first start", publishing_s, "s"),
        Figure("a fresh node serves after", serving_s, "s"),
        Figure(f"it has all {matches:,} after", catching_up_s, "s", at_most=30),
        Figure("matches that it lacks", matches - copies, at_most=0, over_runs=max),
        Figure("its players' median meanwhile", report["players_ms"]["p50"], "ms"),
        Figure("its players' p99 meanwhile", report["players_ms"]["p99"], "ms"),
        *faults(report),
    ]


def play_beside_short_matches(rig, in_cluster):
    """A load's own matches are never published, so bots play real ones beside it."""
    seconds = rig.seconds(10, 3)
    with Rig() as own:
        server = own.dingerd(*(("--nats", start_broker(own)[1]) if in_cluster else ()))
        for _ in range(10):
            own.start(LOAD_CPU, DINGER, "bots", "--server", server.game, "--outs", 1, "--brisk",
                      "--think-ms", 20, stdout=subprocess.DEVNULL)
        played = own.measure(server.pid, lambda: own.load(
            server, rooms=500, players=4, spectators=4, swing_every_ms=1000, seconds=seconds),
            seconds)
        return played, metric(server, "matches_ended_total")


@row("stream")
def stream(rig):
    alone, _ = play_beside_short_matches(rig, in_cluster=False)
    node, matches = play_beside_short_matches(rig, in_cluster=True)
    alone_us, node_us = (1e6 * each.cpu_s / each.report["swings"] for each in (alone, node))
    return [
        Figure("matches that ended on the node", matches),
        Figure("a server on its own", alone_us, "µs a swing"),
        Figure("a node that publishes", node_us, "µs a swing"),
        *(Figure(f"{name} delay added to a swing",
                 node.report["players_ms"][key] - alone.report["players_ms"][key], "ms")
          for name, key in (("median", "p50"), ("p99", "p99"))),
        *faults(alone.report, node.report),
    ]
