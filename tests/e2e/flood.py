"""`make flood`: play goes on while a server of our own, on loopback, is flooded.

It takes both cores for a while and measures time, so `make test` leaves it out.
"""
import json
import multiprocessing
import random
import socket
import struct
import subprocess
import time
from pathlib import Path

import pytest

from datagrams import connect_datagram
from harness import FAST_BIN, dinger
from http_harness import metrics

PER_SECOND, SECONDS, BURST = 50000, 10, 100
IP_PKTINFO = 8  # Linux's; Python names it only from 3.12.
GROWTH_BYTES_MAX = 4 << 20


def connects(dice):
    return connect_datagram(dice.getrandbits(32))


def junk(dice):
    """Random bytes, and well-formed guesses at a cookie that ask for an answer."""
    guess = bytes([0x80 | dice.getrandbits(6), dice.getrandbits(7), 0, 0, 0x01, 0xff])
    guess += dice.randbytes(6) + b"\x85\xff\x00\x01"
    return dice.choice([guess, dice.randbytes(dice.randrange(1500))])


def send_flood(port, make_datagram):
    """Each datagram comes from another address in the upper half of 127.0.0.0/8."""
    dice = random.Random(1)
    datagrams = [make_datagram(dice) for _ in range(1009)]
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
        sender.bind(("127.0.0.1", 0))
        start = time.monotonic()
        for count in range(PER_SECOND * SECONDS):
            if count % BURST == 0:
                time.sleep(max(0, start + count / PER_SECOND - time.monotonic()))
            source = struct.pack(">III", 0, 0x7f800000 + count, 0)
            sender.sendmsg([datagrams[count % len(datagrams)]],
                           [(socket.IPPROTO_IP, IP_PKTINFO, source)], 0, ("127.0.0.1", port))


def memory_bytes(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(status.split("RssAnon:")[1].split()[0]) * 1024


def seconds_to_join(server):
    """An encrypted handshake and its first answer, and then a seat."""
    start = time.monotonic()
    assert dinger("rooms", "--server", server.game, bin=FAST_BIN).returncode == 0
    server.create().hang_up()
    return time.monotonic() - start


@pytest.mark.parametrize("make_datagram", [connects, junk])
def test_play_goes_on_during_a_flood(start_server, make_datagram):
    server = start_server(bin=FAST_BIN)
    flooder = multiprocessing.Process(target=send_flood, args=(server.port, make_datagram))
    command = [FAST_BIN / "dinger", "load", "--server", server.game, "--json", "--rooms", 20,
               "--spectators", 4, "--swing-every-ms", 200, "--seconds", SECONDS + 2]
    with subprocess.Popen(map(str, command), stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          text=True) as load:
        assert any("members joined" in line for line in load.stderr)
        before_bytes, start, joins_s, grown_bytes = memory_bytes(server), time.monotonic(), [], 0
        flooder.start()
        while flooder.is_alive():
            joins_s.append(seconds_to_join(server))
            grown_bytes = max(grown_bytes, memory_bytes(server) - before_bytes)
            flooder.join(0.5)
        rate = PER_SECOND * SECONDS / (time.monotonic() - start)
        report = json.loads(load.communicate()[0].splitlines()[-1])

    received = metrics(server)["received_datagrams_total"]
    print(f"\n{make_datagram.__name__}: {rate:.0f} sent a second, {received:.0f} read in all; "
          f"memory grew {grown_bytes >> 10} KiB; the slowest join took {max(joins_s):.3f} s; "
          f"{report['lost']} of {report['deliveries']} results lost, "
          f"p99 {report['latency_ms']['p99']} ms")
    assert flooder.exitcode == 0 and rate > 0.95 * PER_SECOND, "the flood fell short"
    assert received > 0.95 * PER_SECOND * SECONDS
    assert report["deliveries"] and not report["lost"] and not report["dropped"]
    assert max(joins_s) < 2 and grown_bytes < GROWTH_BYTES_MAX
