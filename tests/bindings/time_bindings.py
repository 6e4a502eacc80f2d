"""Times the same swings through C, C# and WebAssembly.

Prints one line of JSON for `make bench`.

Usage: time_bindings.py BUILD_FOLDER
"""

import json
import os
import subprocess
import sys
from pathlib import Path

SWINGS = 40_000
ROUNDS = 3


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

    print(json.dumps({name: min(times) / SWINGS * 1e6 for name, times in seconds.items()}))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
