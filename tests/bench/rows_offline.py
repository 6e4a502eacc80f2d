"""The parts that need no network: the simulation, `dinger sim --batch` and stored history."""

import json
import pathlib
import random
import subprocess
import sys
import time

from rig import BUILD, DINGER, SERVER_CPU, Figure, row


@row("flights")
def flights(rig):
    places = rig.figures_of(BUILD / "bench/flights")
    classic = places.pop("classic")
    return [
        Figure("a hit and its compact path, classic", classic["us_per_play"], "µs", at_most=10),
        Figure("mean compact path, classic", classic["path_bytes_mean"], "bytes", at_most=128),
        *(Figure(f"a step in {name} / in classic", place["ns_per_step"] / classic["ns_per_step"],
                 at_most=1.1) for name, place in places.items()),
    ]


@row("bindings")
def bindings(rig):
    script = pathlib.Path(__file__).parents[1] / "bindings/time_bindings.py"
    times_us = rig.figures_of(sys.executable, script, BUILD)
    c_us = times_us.pop("C")
    return [Figure("a swing through libdinger-sim, in C", c_us, "µs"),
            *(Figure(f"{name} / C", us / c_us, at_most=2) for name, us in times_us.items())]


def write_swings(path, count):
    draw = random.Random(1)
    with path.open("w") as file:
        for _ in range(count):
            swing = {"exit_mph": draw.uniform(70, 113), "launch_deg": draw.uniform(5, 50),
                     "spray_deg": draw.uniform(-45, 45)}
            print(json.dumps({name: round(value, 2) for name, value in swing.items()}), file=file)


def simulate(rig, count):
    """Returns the seconds taken, and the most memory held while it worked."""
    path = rig.folder() / "swings.jsonl"
    write_swings(path, count)
    began, peak_kb = time.monotonic(), 0
    process = rig.start(SERVER_CPU, DINGER, "sim", "--batch", path, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        for line in pathlib.Path(f"/proc/{process.pid}/status").read_text().splitlines():
            if line.startswith("VmHWM:"):
                peak_kb = int(line.split()[1])
        time.sleep(0.005)
    if process.returncode:
        raise RuntimeError("dinger sim failed")
    return time.monotonic() - began, peak_kb


@row("batch")
def batch(rig):
    _, small_kb = simulate(rig, 10000)
    seconds, large_kb = simulate(rig, 100000)
    return [
        Figure("dinger sim --batch", 100000 / seconds, "swings a second", at_least=30000),
        Figure("memory for ten times the swings", large_kb / small_kb, "times", at_most=1.05),
    ]


@row("history")
def history(rig):
    found = rig.figures_of(BUILD / "bench/history", rig.folder(), cpu=None)
    return [
        Figure("stored hits", found["hits"], at_least=1000000),
        *(Figure(f"slowest {query} query", found[f"{query}_ms"], "ms", at_most=10)
          for query in ("leaderboard", "recent", "match", "finished")),
        Figure(f"recovering {found['recovery_rooms']:,} rooms", found["recovery_ms"], "ms",
               at_most=2000),
    ]
