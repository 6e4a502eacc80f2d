"""Bots finish a match on awkward networks. Each test runs in a network namespace of its own."""
import contextlib
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from harness import BIN, PATIENCE_S, Server, wait_for

IPV4, IPV6, NAME = "192.0.2.1", "2001:db8::1", "derby.test"
SYSTEM_PATH = {"PATH": os.environ["PATH"] + ":/usr/sbin:/sbin"}


def run(command, **options):
    return subprocess.run(command.split(), check=True, text=True, stdout=subprocess.PIPE,
                          **options).stdout


def drop(packets):
    """They vanish on arrival, so that the sender is told nothing."""
    run("nft -f -", input=f"""table inet awkward {{
        chain input {{ type filter hook input priority 0; {packets} drop; }}
    }}""")


def tcp_peers():
    return [line.split()[-1] for line in run("ss -Htn state established dport = 7420").splitlines()]


@contextlib.contextmanager
def match(server, server_name):
    """Three bots play all through the block, and finish a match after it."""
    server.start()
    command = [BIN / "dinger", "bots", "--server", server_name, "--pin", server.key, "--brisk",
               "--outs", "3", "--think-ms", "300"]
    said = server.folder / "bots.out"
    with open(said, "wb") as output:
        bots = subprocess.Popen(command, stdout=output)
    try:
        wait_for(lambda: b" out]" in said.read_bytes(), "a turn", 90)
        yield
        finished = said.read_bytes().count(b"Final score")
        wait_for(lambda: said.read_bytes().count(b"Final score") > finished, "a match's end", 90)
        bots.send_signal(signal.SIGINT)
        assert bots.wait(PATIENCE_S) == 0
    finally:
        bots.kill()
        server.stop()


def udp_dropped_from_the_start(server):
    drop("meta l4proto udp")
    with match(server, IPV4):
        assert tcp_peers() == [f"{IPV4}:7420"] * 3


def udp_dropped_in_mid_match(server):
    with match(server, IPV4):
        assert tcp_peers() == []
        drop("meta l4proto udp")
        wait_for(lambda: len(tcp_peers()) == 3, "the bots to fall back")


def only_ipv6_by_address(server):
    run("ip -4 address flush dev lo")
    with match(server, f"[{IPV6}]"):
        assert tcp_peers() == [f"[{IPV6}]:7420"] * 3


def only_ipv6_by_a_name_that_has_both(server):
    run("ip -4 address flush dev lo")
    with match(server, NAME):
        assert tcp_peers() == [f"[{IPV6}]:7420"] * 3


def only_tcp_over_ipv4(server):
    drop("meta l4proto udp")
    drop("meta nfproto ipv6")
    with match(server, NAME):
        assert tcp_peers() == [f"{IPV4}:7420"] * 3


def path_narrower_than_a_datagram(server):
    run(f"ip route replace table local local {IPV4} dev lo mtu 200")
    with match(server, IPV4):
        assert tcp_peers() == []


@pytest.mark.parametrize("network", [
    udp_dropped_from_the_start, udp_dropped_in_mid_match, only_ipv6_by_address,
    only_ipv6_by_a_name_that_has_both, only_tcp_over_ipv4, path_narrower_than_a_datagram])
def test_bots_finish_a_match(network, tmp_path):
    subprocess.run(["unshare", "--map-root-user", "--net", "--mount", sys.executable, __file__,
                    network.__name__, tmp_path], check=True, env=os.environ | SYSTEM_PATH)


if __name__ == "__main__":
    assert run("ip -brief address").split()[:2] == ["lo", "DOWN"], "this is no new namespace"
    hosts = Path(sys.argv[2]) / "hosts"
    hosts.write_text(f"{IPV6} {NAME}\n{IPV4} {NAME}\n")
    subprocess.run(["mount", "--bind", hosts, "/etc/hosts"], check=True)
    run("ip link set lo up")
    run(f"ip address add {IPV4} dev lo")
    run(f"ip address add {IPV6} dev lo nodad")
    ports = ["--listen", "[::]:7420", "--http", "[::]:7420", "--admin", "[::1]:7421"]
    globals()[sys.argv[1]](Server(sys.argv[2], *ports))
