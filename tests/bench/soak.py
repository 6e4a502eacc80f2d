"""Plays waves of rooms with churn, storms and loss, and fails unless the server's memory is flat.

Each wave makes its rooms afresh and leaves them, so rooms come and go as well as members.
"""

import argparse
import statistics
import sys
import time

from rig import Rig, faults, memory_bytes

WAVES = 30
# Caches and the allocator's pools fill during the first third, which is not judged.
GROWTH_SHARE_MAX = 0.03


def play_wave(rig, server, rooms, seconds):
    with Rig() as own:
        played = rig.measure(server.pid, lambda: own.load(
            server, cpu=None, rooms=rooms, players=4, spectators=4, viewers=1, swing_every_ms=500,
            churn=rooms / 5, storm_every_seconds=seconds / 2.5, storm_share=0.2, loss=0.01,
            max_lag_ms=5000, seconds=seconds), seconds)
    return played.report


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=15)
    parser.add_argument("--rooms", type=int, default=500)
    arguments = parser.parse_args()
    sizes, reports, began = [], [], time.monotonic()
    with Rig() as rig:
        server = rig.dingerd(cpu=None)
        for wave in range(WAVES):
            reports.append(play_wave(rig, server, arguments.rooms, arguments.minutes * 60 / WAVES))
            sizes.append(memory_bytes(server.pid))
            counts = ("deliveries", "churned", "reconnects", "lost")
            print(f"{time.monotonic() - began:5.0f} s  {sizes[-1] / 1e6:7.2f} MB  "
                  + "  ".join(f"{reports[-1][count]} {count}" for count in counts), flush=True)
    third = WAVES // 3
    middle, last = statistics.median(sizes[third:-third]), statistics.median(sizes[-third:])
    growth = last / middle - 1
    print(f"Memory went from {middle / 1e6:.2f} MB in the middle third to {last / 1e6:.2f} MB in "
          f"the last: {growth:+.1%}, where {GROWTH_SHARE_MAX:+.0%} is allowed.")
    failures = [f"{figure.label}: {figure.value}" for figure in faults(*reports) if figure.value]
    if growth > GROWTH_SHARE_MAX:
        failures.append("memory is not flat")
    if failures:
        sys.exit("Failed: " + "; ".join(failures))


if __name__ == "__main__":
    main()
