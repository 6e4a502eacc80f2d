"""The libraries as a studio meets them: installed, found by pkg-config, and used by examples."""
import re
import shutil
import sys

import pytest

from harness import ROOT
from outside_programs import (EXAMPLES, VECTORS, check_c_spectator, check_json_example,
                              environment, make, run, start_hurried_server, vectors)

LIB = ROOT / "build/lib"


@pytest.fixture
def prefix(tmp_path):
    make("install-libraries", f"PREFIX={tmp_path}/usr")
    return tmp_path / "usr"


def pkg_config(prefix, *words):
    env = environment(PKG_CONFIG_PATH=prefix / "lib/pkgconfig")
    return run("pkg-config", *words, env=env).split()


def symbols(*words):
    lines = run("nm", "--portability", *words).splitlines()
    return {line.split()[0] for line in lines if not line.endswith(":")}


def declared(*folders):
    headers = "".join(path.read_text() for folder in folders for path in folder.glob("*.h"))
    return set(re.findall(r"^DG_API [^(]*?(\w+)\(", headers, re.MULTILINE))


def test_exports_are_exactly_what_the_headers_declare():
    sim, client = ROOT / "shared/include/dinger", ROOT / "client-stub/lib/include/dinger"
    for name, functions in (("dinger-sim", declared(sim)), ("dinger", declared(sim, client))):
        assert symbols("-D", "--defined-only", LIB / f"lib{name}.so") == functions
        linkable = symbols("-g", "--defined-only", LIB / f"lib{name}.a")
        assert linkable >= functions and all(symbol.startswith("dg_") for symbol in linkable)
        assert re.search(rf"soname: \[lib{name}\.so\.\d+\]",
                         run("readelf", "-d", LIB / f"lib{name}.so"))


def test_simulation_calls_only_sqrt_and_memory_functions():
    archive = LIB / "libdinger-sim.a"
    called = symbols("-u", archive) - symbols("--defined-only", archive)
    allowed = r"sqrt|(__)?mem(cpy|move|set|cmp)(_chk)?|__stack_chk_\w+|_GLOBAL_OFFSET_TABLE_"
    assert called and not [name for name in called if not re.fullmatch(allowed, name)]


def test_a_fused_opcode_stops_the_build(tmp_path):
    fma = ["-mfma"] if "x86_64" in run("cc", "-dumpmachine") else []
    run("cc", "-O2", *fma, "-xc", "-c", "-", "-o", tmp_path / "fused.o",
        input="double f(double a, double b, double c) { return __builtin_fma(a, b, c); }")
    assert "fused a multiply" in run(ROOT / "client-stub/bindings/refuse-fused.sh", "objdump",
                                     tmp_path / "fused.o", status=1)


def test_headers_serve_cpp_and_another_abi_is_refused(prefix, tmp_path):
    flags = ["-xc++", "-std=c++11", "-Wall", "-Wextra", "-pedantic", "-Werror"]
    headers = sorted((prefix / "include/dinger").glob("*.h"))
    run("c++", *flags, "-fsyntax-only", *pkg_config(prefix, "--cflags", "dinger"), *headers)
    program = "".join(f"#include <dinger/{header.name}>\n" for header in headers) + """
        int main() {
            dg_client_options options;
            return dg_abi_version() != DG_ABI_VERSION || dg_sim_version() != DG_SIM_VERSION ||
                   dg_client_options_default(&options, DG_ABI_VERSION + 1);
        }"""
    for shared in (prefix / "lib").glob("*.so*"):
        shared.unlink()
    run("c++", *flags, "-", *pkg_config(prefix, "--cflags", "--libs", "--static", "dinger"),
        "-o", tmp_path / "static", input=program)
    run(tmp_path / "static")


def test_c_example_builds_outside_the_tree_and_follows_a_match(prefix, tmp_path, server):
    shutil.copy(EXAMPLES / "c/spectator.c", tmp_path)
    run("cc", "spectator.c", *pkg_config(prefix, "--cflags", "--libs", "dinger"), cwd=tmp_path)
    env = environment(LD_LIBRARY_PATH=prefix / "lib")
    check_c_spectator(server, [tmp_path / "a.out"], turns=6, env=env)
    assert "No room" in run(tmp_path / "a.out", "00000AAAAA", server.game, env=env, status=1)


def test_python_example(start_server, tmp_path):
    server = start_hurried_server(start_server, tmp_path)
    check_json_example(server, sys.executable, EXAMPLES / "python/play.py")


def test_conformance_vectors_are_current():
    make("build/tests/write_vectors")
    for name in ("plays", "messages", "channel"):
        current = run(ROOT / "build/tests/write_vectors", name)
        same = current == (VECTORS / f"{name}.jsonl").read_text()
        assert same, f"{name}.jsonl is out of date. If the change is meant, run `make generate`."


def test_vectors_cover_every_outcome_and_encode_as_a_live_server_does(server):
    outcomes = {play["result"]["outcome"] for play in vectors("plays")}
    assert outcomes == {"home_run", "out", "foul", "strike", "complete"}
    ann = server.create(rules={"turns_max": 1})
    ann.swing(ann.start()["next"]["turn"])
    ann.expect("ended")
    known = {line["json"]["type"]: line["json"] for line in vectors("messages")}
    for message in (ann.joined, *ann.events):
        assert message.keys() - {"scoreboard_hole"} == known[message["type"]].keys()
