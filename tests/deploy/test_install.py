"""`make install` and `make deb` from a fresh clone of the last commit, which is then deleted."""
import shutil
import subprocess

import pytest

from harness import ROOT, dinger
from http_harness import Stream, fetch, play_match


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Holds `prefix` from `make install`, and `package.deb` unpacked as `root`."""
    folder = tmp_path_factory.mktemp("installed")
    clone = folder / "clone"
    run("git", "clone", "--quiet", ROOT.as_uri(), clone)
    run("make", "-C", clone, "install", f"PREFIX={folder}/prefix")
    (folder / "prefix/etc/dinger/dingerd.json").write_text('{"rooms_max": 7, "park": "parks"}')
    run("make", "-C", clone, "install", f"PREFIX={folder}/prefix")
    run("make", "-C", clone, "deb")
    [package] = clone.glob("build/*.deb")
    package.rename(folder / "package.deb")
    shutil.rmtree(clone)
    run("dpkg-deb", "--extract", folder / "package.deb", folder / "root")
    return folder


@pytest.mark.parametrize("prefix, etc", [("prefix", "prefix/etc"), ("root/usr", "root/etc")])
def test_it_hosts_a_match_with_the_checkout_gone(installed, start_server, prefix, etc):
    bin = installed / prefix / "bin"
    server = start_server("--config", installed / etc / "dinger/dingerd.json", bin=bin, cwd="/")
    host = play_match(server)
    assert b"<html" in fetch(server.web, "/watch/" + host.joined["watch_code"]).body
    assert Stream(server.web, host.joined["watch_code"]).next()["phase"] == "ended"
    assert "ended" in dinger("admin", "list", "--data", server.data, bin=bin, check=True).stdout
    for path in ("include/dinger/client.h", "share/doc/dinger/docs/operating.md"):
        assert (installed / prefix / path).exists()
    assert list((installed / prefix).glob("lib/**/pkgconfig/dinger.pc"))


def test_installing_again_keeps_the_operators_settings(installed):
    assert "rooms_max" in (installed / "prefix/etc/dinger/dingerd.json").read_text()


def test_apt_can_satisfy_the_package(installed):
    assert "libenet7" in run("dpkg-deb", "--field", installed / "package.deb", "Depends").stdout
    assert "Inst dinger" in run("apt-get", "--simulate", "--reinstall", "install",
                                installed / "package.deb").stdout


def test_systemd_accepts_the_units(installed):
    units = installed / "prefix/lib/systemd/system"
    done = run("systemd-analyze", "verify", units / "dingerd.service",
               units / "dingerd@7420.service",
               env={"PATH": "/usr/bin:/bin", "MANPATH": f"{installed}/prefix/share/man"})
    assert "dinger" not in done.stderr
    run("systemd-analyze", "security", "--offline=true", "--threshold=20",
        units / "dingerd.service")


@pytest.mark.parametrize("page, words", [("man1/dinger.1", "--swing-every-ms"),
                                         ("man8/dingerd.8", "--address-guesses-burst")])
def test_the_man_pages_list_the_options(installed, page, words):
    done = run("man", "--warnings", "--local-file", installed / "prefix/share/man" / page)
    assert words in done.stdout and "@HELP@" not in done.stdout and done.stderr == ""


@pytest.mark.parametrize("line, offered", [("dinger ad", "admin"), ("dinger admin unb", "unban"),
                                           ("dinger top --ev", "--every-ms"),
                                           ("dingerd --allow", "--allow-json")])
def test_bash_completes(installed, line, offered):
    script = ('. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _dinger; echo "${COMPREPLY[@]}"')
    done = run("bash", "-c", script, installed / "prefix/share/bash-completion/completions/dingerd",
               *line.split(), env={"PATH": f"{installed}/prefix/bin:/usr/bin:/bin"})
    assert done.stdout.split() == [offered]
