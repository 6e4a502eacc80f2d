"""The server against the libraries of the system that it runs on."""
import os
import subprocess

from harness import FAST_BIN, PATIENCE_S
from outside_programs import run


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
