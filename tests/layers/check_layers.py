"""Fails if an include goes up the layers, or if files call or import each other in a circle.

Run it from the top of the repository. Its arguments are the object files of server/ and
client-stub/. docs/architecture.md describes the layers.
"""

import graphlib
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

# Each may include only itself and those before it.
SERVER_LAYERS = ["shared/", "proto/"] + [
    f"server/{name}/"
    for name in "base store rules room transport session cluster webhook config http daemon".split()
]
CLIENT = ["shared/", "proto/", "client-stub/lib/"]
# For each folder, what its files may include. The first folder that matches applies.
ALLOWED = {
    **{layer: SERVER_LAYERS[:index + 1] for index, layer in enumerate(SERVER_LAYERS)},
    # These two stand beside the store and the room, not above them.
    "server/rules/": SERVER_LAYERS[:3] + ["server/rules/"],
    "server/transport/": SERVER_LAYERS[:3] + ["server/transport/"],
    "client-stub/cli/": CLIENT + ["client-stub/cli/", "server/base/", "server/store/reader.h",
                                  "server/transport/enet/hook.h"],
    "client-stub/lib/": CLIENT,
    "client-stub/": CLIENT + ["client-stub/bindings/", "client-stub/examples/"],
}
WITHOUT_IO = ("shared/", "server/rules/", "server/room/")
IO_HEADERS = ("<sys/", "<netinet/", "<unistd.h>", "<fcntl.h>", "<uv.h>", "<enet/", "<nats/",
              "<microhttpd.h>")
INCLUDE_PATH = [Path("."), Path("shared/include"), Path("client-stub/lib/include")]

Graph = dict[str, set[str]]


def includes(source: Path) -> Iterator[tuple[int, str]]:
    """Gives each include's line, and its path in the repository or else its name as <name>."""
    for number, line in enumerate(source.read_text().splitlines(), 1):
        if match := re.match(r'\s*#\s*include\s*["<](.+?)[">]', line):
            paths = (folder / match[1] for folder in [source.parent, *INCLUDE_PATH])
            path = next((path for path in paths if path.is_file()), None)
            yield number, os.path.normpath(path) if path else f"<{match[1]}>"


def broken_rule(source: str, header: str, room_headers: set[str]) -> str | None:
    if header == "<sqlite3.h>" and not source.startswith("server/store/"):
        return "only server/store/ may use SQLite"
    if source.startswith(WITHOUT_IO) and header.startswith(IO_HEADERS):
        return "the simulation, the rules and rooms do no I/O"
    if (source.startswith(("server/session/", "server/cluster/"))
            and header.startswith(("server/transport/", "<enet/"))
            and header != "server/transport/connection.h"):
        return "sessions and the cluster reach the transport only through connection.h"
    if header.startswith("<"):
        return None
    folder = next((folder for folder in ALLOWED if source.startswith(folder)), None)
    if folder is None:
        return "its folder belongs to no layer"
    if not header.startswith(tuple(ALLOWED[folder])):
        return f"that is not among the layers below {folder}"
    if header.startswith("server/room/") and folder != "server/room/":
        return None if header in room_headers else "a room is reached only through room.h"
    return None


def include_faults() -> Iterator[str]:
    room_h = Path("server/room/room.h")
    room_headers = {str(room_h)} | {header for _, header in includes(room_h)}
    for top in "shared", "proto", "server", "client-stub":
        for source in sorted(Path(top).rglob("*.[ch]")):
            for number, header in includes(source):
                if rule := broken_rule(str(source), header, room_headers):
                    yield f"{source}:{number}: includes {header}: {rule}"


def call_graph(objects: list[str]) -> Graph:
    """Maps each object file to those that define the functions and data that it uses."""
    listing = subprocess.check_output(["nm", "-AgP", *objects], text=True)
    symbols = re.findall(r"^(.+): (\S+) (\S)", listing, re.MULTILINE)
    owners = {name: path for path, name, kind in symbols if kind != "U"}
    graph: Graph = {path: set() for path in objects}
    for path, name, kind in symbols:
        if kind == "U" and name in owners:
            graph[path].add(owners[name])
    return graph


def import_graph() -> Graph:
    relative_import = re.compile(r'^(?:import|export)\b[^;"]*"(\.[^"]+)";', re.MULTILINE)
    return {
        str(module): {
            os.path.normpath(module.parent / name)
            for name in relative_import.findall(module.read_text())
        }
        for module in Path("client-stub").rglob("*.js")
        if "node_modules" not in module.parts
    }


def circles(graph: Graph) -> Iterator[str]:
    while True:
        try:
            graphlib.TopologicalSorter(graph).prepare()
            return
        except graphlib.CycleError as error:
            circle = error.args[1][::-1]
            yield "circle: " + " -> ".join(circle)
            graph[circle[0]].remove(circle[1])


def main() -> int:
    faults = [*include_faults(), *circles(call_graph(sys.argv[1:])), *circles(import_graph())]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
