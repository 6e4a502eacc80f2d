"""`make install` and `make deb` from a fresh clone of the last commit, which is then deleted."""
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import ROOT, dinger, wait_for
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
    assert "Inst dinger" in run("apt-get", "--simulate", "--reinstall", "install",
                                installed / "package.deb").stdout


def test_the_package_holds_libenet_at_the_version_built_for(installed):
    version = run("pkgconf", "--modversion", "libenet").stdout.strip()
    series, patch = version.rsplit(".", 1)
    depends = run("dpkg-deb", "--field", installed / "package.deb", "Depends").stdout
    assert f"libenet7 (>= {version}), libenet7 (<< {series}.{int(patch) + 1}~)" in depends


def unit_settings(installed, key, unit="dingerd.service"):
    return re.findall(rf"^{key}=(.*)", (installed / "root/lib/systemd/system" / unit).read_text(),
                      re.MULTILINE)


def test_the_unit_runs_only_what_every_debian_has(installed):
    programs = {line.split()[0] for line in unit_settings(installed, r"Exec\w+")}
    for program in programs - {"/usr/bin/dingerd"}:
        owner = run("dpkg-query", "--search", f"*/bin/{Path(program).name}").stdout.splitlines()[-1]
        assert run("dpkg-query", "-Wf", "${Essential}", owner.split(":")[0]).stdout == "yes", owner


def test_the_units_reload_reaches_the_server(installed, start_server):
    server = start_server()
    command = unit_settings(installed, "ExecReload")[-1].replace("$$", "$")
    run(*shlex.split(command), env={"MAINPID": str(server.process.pid)})
    wait_for(lambda: '"reloaded"' in server.log(), "the reload")


@pytest.mark.parametrize("unit", ["dingerd.service", "dingerd@.service"])
def test_the_unit_never_gives_up_restarting(installed, unit):
    assert unit_settings(installed, "StartLimitIntervalSec", unit) == ["0"]


def test_the_containers_watch_links_lead_to_the_published_port(installed, start_server, tmp_path):
    """With no Docker engine, this applies the Dockerfile's settings to the unpacked package."""
    dockerfile = (ROOT / "deploy/Dockerfile").read_text()
    shutil.copytree(installed / "root/etc", tmp_path / "etc")
    for edit in re.findall(r"&& (sed .*) /(etc/\S+)", dockerfile):
        run("sh", "-c", " ".join(edit), cwd=tmp_path)

    def watch_url(**variables):
        return start_server("--config", tmp_path / "etc/dinger/dingerd.json", env=variables,
                            bin=installed / "root/usr/bin").create().joined["watch_url"]
    assert watch_url().startswith("http://localhost:7420/watch/")
    documented = dict(re.findall(r"-e (\w+)=(\S+)", dockerfile))
    assert watch_url(**documented).startswith("http://derby.example.com:7420/watch/")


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


@pytest.mark.parametrize("line, offered", [("dinger ad", "admin"), ("dinger admin unr", "unrank"),
                                           ("dinger admin unban-", "unban-account"),
                                           ("dinger top --ev", "--every-ms"),
                                           ("dingerd --allow", "--allow-json")])
def test_bash_completes(installed, line, offered):
    script = ('. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _dinger; echo "${COMPREPLY[@]}"')
    done = run("bash", "-c", script, installed / "prefix/share/bash-completion/completions/dingerd",
               *line.split(), env={"PATH": f"{installed}/prefix/bin:/usr/bin:/bin"})
    assert done.stdout.split() == [offered]
