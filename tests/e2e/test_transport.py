"""Stock ENet clients on unusual or bad networks."""
import itertools
import json
import signal
import socket
import subprocess

import pytest

from datagrams import ACKNOWLEDGE, commands_in, error_number
from harness import AT_ONCE, BIN, Client
from http_harness import metrics
from relay import Relay


def play_a_match(client):
    """Returns its results."""
    client.enter("create", name="Ann", rules={**AT_ONCE, "turns_max": 3})
    turn = client.start()["next"]["turn"]
    results = [client.swing(turn + i) for i in range(3)]
    client.expect("ended")
    return results


def test_a_match_over_ipv6(start_server):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    with Relay(start_server("--listen", "[::1]:0")) as relay:
        assert all(result["path"] for result in play_a_match(Client(relay.port)))


def test_a_match_with_enet_csharps_header(server):
    def swap_time_flag(datagram):
        return bytes([datagram[0] ^ 0xc0]) + datagram[1:] if datagram[0] & 0xc0 else datagram

    with Relay(server, up=swap_time_flag, down=swap_time_flag) as relay:
        assert all(result["path"] for result in play_a_match(Client(relay.port)))
    assert {datagram[0] & 0xc0 for datagram in relay.downs} <= {0x00, 0x40}


def test_joining_and_a_moon_shot_need_no_datagram_over_1200_bytes(server):
    def narrow(datagram):
        return datagram if len(datagram) <= 1200 else None

    with Relay(server, up=narrow, down=narrow) as relay:
        host = Client(relay.port).enter("create", name="Ann", park="moon", data="x" * 128,
                                        rules={**AT_ONCE, "turns_max": 1})
        with subprocess.Popen([BIN / "dinger", "watch", host.joined["watch_code"], "--json",
                               "--once", "--server", relay.address],
                              stdout=subprocess.PIPE, bufsize=0) as watcher:
            try:
                assert json.loads(watcher.stdout.readline())["type"] == "joined"
                result = host.swing(host.start()["next"]["turn"], data="y" * 128)
                watched = list(map(json.loads, watcher.communicate(timeout=30)[0].splitlines()))
            finally:
                watcher.kill()
    assert result["home_run"] and result in watched
    assert max(map(len, relay.downs)) == 1200


def test_a_spectator_who_acknowledges_slowly_is_dropped_and_delays_nobody(start_server):
    server = start_server("--backlog-bytes-max", 65536, "--messages-per-second", 1000)
    host = server.create(rules={**AT_ONCE, "turns_max": 1000, "outs": 100})
    keen = server.join(host.joined["watch_code"])
    count = itertools.count()

    def few_acknowledgements(datagram):
        numbers = [number for number, _ in commands_in(datagram)]
        return None if ACKNOWLEDGE in numbers and next(count) % 50 else datagram

    with Relay(server) as relay:
        slow = Client(relay.port).enter("join", code=host.joined["watch_code"])
        relay.up = few_acknowledgements
        turn = host.start()["next"]["turn"]
        for turn in range(turn, turn + 150):
            result = host.swing(turn, data="x" * 128)
            assert keen.expect("result") == result
        relay.up = bytes
        assert slow.wait_closed() == error_number("too_slow")
    assert slow.inbox[-1]["code"] == "too_slow"
    assert slow.events == keen.events[:len(slow.events)] != keen.events


def lose_the_first_copy_of_everything(relay):
    """Each way, a datagram's commands get through only when they are sent again."""
    def lossy():
        seen = set()

        def second_copies(datagram):
            commands = datagram[4:8] if datagram[0] & 0x80 else datagram[2:6]
            return datagram if commands in seen else seen.add(commands)
        return second_copies
    relay.up, relay.down = lossy(), lossy()


def assert_dismissed(client, code):
    assert client.wait_closed() == error_number(code)
    assert client.inbox[-1]["code"] == code


def test_a_kick_arrives_under_loss(server):
    host = server.create()
    with Relay(server) as relay:
        guest = Client(relay.port).enter("join", code=host.joined["code"], name="Bo")
        lose_the_first_copy_of_everything(relay)
        host.send("kick", player=guest.joined["player"])
        assert_dismissed(guest, "kicked")


def test_a_bad_version_is_named_under_loss(server):
    with Relay(server) as relay:
        encrypted, plain = Client(relay.port), Client(relay.port)
        plain.refused("start")
        lose_the_first_copy_of_everything(relay)
        assert plain.refused("create", name="Ann", protocol=99)["code"] == "bad_version"
        lose_the_first_copy_of_everything(relay)
        encrypted.send_bytes(b"\xd1\x63\x00" + bytes(32))
        assert encrypted.wait_closed() == error_number("bad_version")


def test_draining_and_stopping_are_named_under_loss(server):
    with Relay(server) as relay:
        host = Client(relay.port).enter("create", name="Ann")
        host.start()
        late = Client(relay.port)
        late.refused("start")
        server.process.send_signal(signal.SIGTERM)
        host.wait(lambda: metrics(server)["draining"], "the drain")
        lose_the_first_copy_of_everything(relay)
        assert late.refused("create", name="Bo")["code"] == "draining"
        late.hang_up()
        lose_the_first_copy_of_everything(relay)
        relay.up = bytes  # A stopping server waits only a second.
        server.process.send_signal(signal.SIGINT)
        assert_dismissed(host, "shutting_down")
        assert server.process.wait(30) == 0


def test_a_restarted_server_resets_a_stock_client(server):
    client = server.create()
    server.kill()
    server.start()
    assert client.wait_closed() == error_number("reset")
