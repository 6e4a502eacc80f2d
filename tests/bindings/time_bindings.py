"""Times the same swings through C, C# and WebAssembly. `make bench-bindings` builds and runs it.

Usage: time_bindings.py BUILD_FOLDER
"""

import os
import subprocess
import sys
from pathlib import Path

SWINGS = 40_000
ROUNDS = 5


def main(build):
    commands = {
        "C": [build / "tests/time_swings"],
        "C# (Mono)": ["mono", build / "csharp/Checks.exe", "time"],
        "WebAssembly (Node)": ["node", Path(__file__).with_name("time-swings.mjs"), build / "wasm"],
    }
    environment = {**os.environ, "LD_LIBRARY_PATH": str(build / "lib")}
    seconds = {name: [] for name in commands}
    score_sums = set()
    # The rounds take turns, so that a busy moment does not fall on one language alone.
    for _ in range(ROUNDS):
        for name, command in commands.items():
            took, scores = subprocess.check_output([*command, str(SWINGS)], env=environment).split()
            seconds[name].append(float(took))
            score_sums.add(scores)
    if len(score_sums) != 1:
        sys.exit(f"The languages scored the same swings differently: {score_sums}")

    print(f"One swing with its compact path, best of {ROUNDS} rounds of {SWINGS:,}:")
    for name, times in seconds.items():
        ratio = min(times) / min(seconds["C"])
        print(f"  {name:20}{min(times) / SWINGS * 1e6:6.1f} µs  {ratio:.2f} × C")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
