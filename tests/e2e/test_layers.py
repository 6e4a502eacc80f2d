"""The layer check of `make lint`, on a small tree with faults planted in it."""

import subprocess
import sys
from pathlib import Path

import pytest

CHECK = Path(__file__).resolve().parents[1] / "layers" / "check_layers.py"
SOUND = {
    "server/base/log.h": "",
    "server/store/store.h": '#include "server/base/log.h"',
    "server/store/reader.h": "",
    "server/room/room.h": '#include "server/room/message.h"',
    "server/room/message.h": "",
    "server/room/seats.h": "",
    "server/transport/connection.h": "",
    "server/transport/enet/net.h": "#include <enet/enet.h>",
    "server/session/a.h": '#include "server/room/message.h"',
    "server/session/b.h": '#include "server/transport/connection.h"',
    "server/store/a.c": "void b(void); void a(void) { b(); }",
    "server/store/b.c": "void c(void); void b(void) { c(); }",
    "server/store/c.c": "void c(void) {}",
    "client-stub/lib/include/dinger/client.h": "",
    "client-stub/cli/a.h": '#include "server/store/reader.h"\n#include "dinger/client.h"',
    "client-stub/web/a.js": 'import {\n    b,\n} from "./b.js";',
    "client-stub/web/b.js": "export const b = 1;",
}


def check(folder, planted):
    for name, text in (SOUND | planted).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text + "\n")
    subprocess.run(["cc", "-c", *folder.glob("server/store/*.c")], cwd=folder, check=True)
    command = [sys.executable, CHECK, "a.o", "b.o", "c.o"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_a_sound_tree_passes(tmp_path):
    result = check(tmp_path, {})
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("source, header", [
    ("server/base/x.h", '"server/store/store.h"'),
    ("server/base/x.h", '"../store/store.h"'),
    ("server/base/x.h", '"dinger/client.h"'),
    ("server/unknown/x.h", '"server/base/log.h"'),
    ("server/http/x.h", '"server/room/seats.h"'),
    ("server/session/x.h", '"server/transport/enet/net.h"'),
    ("server/session/x.h", "<enet/enet.h>"),
    ("server/cluster/x.h", '"server/transport/enet/net.h"'),
    ("server/transport/x.h", '"server/room/room.h"'),
    ("server/rules/x.h", '"server/store/store.h"'),
    ("server/room/x.h", "<uv.h>"),
    ("client-stub/lib/x.h", '"server/base/log.h"'),
    ("client-stub/cli/x.h", '"server/store/store.h"'),
    ("client-stub/cli/x.h", "<sqlite3.h>"),
])
def test_a_forbidden_include_is_named(tmp_path, source, header):
    result = check(tmp_path, {source: f"\n#include {header}"})
    assert result.returncode == 1
    assert result.stderr.startswith(f"{source}:2: includes ")


@pytest.mark.parametrize("source, text, members", [
    ("server/store/c.c", "void a(void); void c(void) { a(); }", ["a.o -> b.o", "c.o -> a.o"]),
    ("client-stub/web/b.js", 'import "./a.js";', ["a.js -> ", "b.js -> "]),
])
def test_a_circle_is_named(tmp_path, source, text, members):
    result = check(tmp_path, {source: text})
    assert result.returncode == 1
    assert result.stderr.startswith("circle: ")
    assert all(member in result.stderr for member in members)
