"""Spectators on another node: what the extra hops add, and what they cost the room's owner."""

import json
import os
import shutil
import time

from rig import LOAD_CPU, Figure, Rig, cpu_seconds, faults, row


def start_broker(rig):
    folder = rig.folder()
    program = shutil.which("nats-server", path=os.environ["PATH"] + ":/usr/sbin")
    process = rig.start(LOAD_CPU, program, "-a", "127.0.0.1", "-p", -1, "--ports_file_dir", folder,
                        "-l", folder / "log")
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
