"""The libraries in the built Unity package: the Windows one under Wine, the Linux one on Mono."""
import json
import os
import re
import shutil

import pytest

from harness import ROOT
from outside_programs import run
from test_csharp import check_layouts, mono

PACKAGE = ROOT / "build/unity/org.dinger.client"
PLUGINS = PACKAGE / "Plugins/x86_64"


@pytest.mark.parametrize("over_websocket", [False, True])
def test_dll_plays_an_encrypted_match(server, tmp_path, over_websocket):
    shutil.copy(PLUGINS / "dinger.dll", tmp_path)
    shutil.copy(ROOT / "build/cross/windows/cmake/play_match.exe", tmp_path)
    command = [*os.environ["RUN_WINDOWS"].split(), tmp_path / "play_match.exe", server.game]
    url = [f"ws://{server.web}"] if over_websocket else []
    played = json.loads(re.search(r"\{.*\}", run(*command, server.key, *url))[0])
    assert played["results"] == 12 and played["confirmed"] == played["flew"] > 0
    assert played["desyncs"] == 0 and played["reconnects"] == 1
    assert "bad_key" in run(*command, "11" * 32, *url, status=1)


def test_dll_needs_only_windows_and_exports_only_ours():
    headers = run("x86_64-w64-mingw32-objdump", "-p", PLUGINS / "dinger.dll")
    needed = {name.lower() for name in re.findall(r"DLL Name: (\w+)", headers)}
    assert needed == {"advapi32", "kernel32", "msvcrt", "winmm", "ws2_32"}
    exported = re.findall(r"^\t\[ *\d+\] (\w+)$", headers, re.MULTILINE)
    on_linux = run("nm", "-D", "--defined-only", "-j", PLUGINS / "libdinger.so").split()
    assert sorted(exported) == sorted(on_linux) and all(name[:3] == "dg_" for name in exported)


def test_layouts_hold_on_windows_too():
    check_layouts("x86_64-w64-mingw32-gcc", mono("layouts"))


def test_linux_library_is_self_contained_and_plays(server):
    needed = re.findall(r"NEEDED.*\[(\w+)", run("readelf", "-d", PLUGINS / "libdinger.so"))
    assert set(needed) == {"libc", "libm", "libpthread"}
    mono("online", server.game, server.key, f"ws://{server.web}", libraries=PLUGINS)


def test_manifest_names_what_is_there():
    manifest = json.loads((PACKAGE / "package.json").read_text())
    assert manifest["version"] in run(ROOT / "build/bin/dingerd", "--version")
    assert (PACKAGE / manifest["samples"][0]["path"] / "PlayAHit.cs").exists()
    licences = {path.stem for path in (PACKAGE / "Licences~").iterdir()}
    assert licences >= {"enet", "wslay", "libsodium", "cjson"}
