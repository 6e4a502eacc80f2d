"""The C# wrapper on Mono. The checks themselves are in csharp/."""
from harness import ROOT
from outside_programs import environment, run

CHECKS = ROOT / "build/csharp/Checks.exe"


def mono(*words, libraries=ROOT / "build/lib", **options):
    return run("mono", CHECKS, *words, env=environment(LD_LIBRARY_PATH=libraries), **options)


def check_layouts(compiler, assertions, **options):
    return run(compiler, "-fsyntax-only", "-xc", "-Ishared/include", "-Iclient-stub/lib/include",
               "-", input=assertions, cwd=ROOT, **options)


def test_layouts_are_those_of_c():
    assertions = mono("layouts")
    assert "offsetof(struct dg_client_event, as.room.as.result.play.detail.hit.fair)" in assertions
    check_layouts("cc", assertions)
    assert "static assertion failed" in check_layouts("cc", "#pragma pack(4)\n" + assertions,
                                                      status=1)


def test_simulator():
    mono("offline")


def test_whole_match(server):
    mono("online", server.game, server.key, f"ws://{server.web}")


def test_sample_component_plays_a_hit(server):
    assert "Watch at http" in mono("sample", server.game, "")


def test_another_abi_is_refused(tmp_path):
    run("cc", "-shared", "-xc", "-", "-o", tmp_path / "libdinger.so",
        input="int dg_abi_version(void) { return 99; }")
    assert "has ABI 99" in mono("offline", libraries=tmp_path, status=1)
