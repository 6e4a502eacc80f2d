"""The server and libdinger against the libraries of the system that they run on."""
import os
import subprocess

from harness import FAST_BIN, PATIENCE_S, ROOT
from outside_programs import run

REFUSE_NEWER_GLIBC = ROOT / "client-stub/bindings/refuse-newer-glibc.sh"


def test_another_libenet_is_refused_with_both_versions(tmp_path):
    upgrade = tmp_path / "upgrade.so"
    run("cc", "-shared", "-xc", "-", "-o", upgrade,
        input="unsigned enet_linked_version(void) { return 1 << 16 | 4 << 8 | 99; }")
    built_for = run("pkgconf", "--modversion", "libenet").strip()
    any_port = "127.0.0.1:0"
    done = subprocess.run([FAST_BIN / "dingerd", "--data", tmp_path / "data", "--listen", any_port,
                           "--http", any_port, "--admin", any_port], capture_output=True, text=True,
                          env={**os.environ, "LD_PRELOAD": str(upgrade)}, timeout=PATIENCE_S)
    assert done.returncode == 1
    assert f"built for libenet {built_for}, but libenet 1.4.99 is installed" in done.stderr


def test_the_libraries_call_nothing_from_a_newer_glibc():
    """Threads moved into libc in 2.34. Only `make unity` links them the older way."""
    for name in ("dinger", "dinger-sim"):
        run(REFUSE_NEWER_GLIBC, "2.34", ROOT / f"build/lib/lib{name}.so")


def test_a_library_that_needs_a_newer_glibc_is_refused(tmp_path):
    run("cc", "-shared", "-xc", "-", "-o", tmp_path / "new.so",
        input="int epoll_pwait2(); int call(void) { return epoll_pwait2(); }")
    refusal = run(REFUSE_NEWER_GLIBC, "2.34", tmp_path / "new.so", status=1)
    assert "epoll_pwait2@GLIBC_2.35" in refusal
