"""What someone on the path, or without the right secret, can see and do."""
import json
import re
import socket
import struct
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import enet
import jwt
import pytest
from dissononce.extras.meta.protocol.factory import NoiseProtocolFactory

from datagrams import SEND_RELIABLE, commands_in, connect_datagram, error_number, messages_in
from harness import ROOT, Client, Server, dinger
from http_harness import ask_admin
from relay import Relay
from websocket_harness import WebClient

SECRET = "a secret of thirty-two characters or more"
HELLO_BYTES, HELLO_REPLY_BYTES = 35, 96
# A token's text, and a match id's.
HEX_RUN = re.compile(rb"[0-9a-f]{16}")


def bots(relay, *flags):
    return dinger("bots", "--server", relay.address, "--count", 2, "--matches", 1, "--outs", 1,
                  "--think-ms", 0, "--brisk", *flags)


def test_a_capture_of_a_match_holds_no_name_code_or_token(server):
    with Relay(server) as relay:
        played = bots(relay)
    assert played.returncode == 0, played.stderr
    codes = re.findall(r"(?:play|watch) (\w{10})", played.stdout + played.stderr)
    match = ask_admin(server, "/admin/matches").json["matches"][0]
    names = [player["name"] for player in match["players"]]
    assert len(codes) == len(names) == 2
    capture = b"\n".join(relay.ups + relay.downs)
    assert not [word for word in codes + names + ["classic"] if word.encode() in capture]
    assert not HEX_RUN.search(capture)


def test_the_same_search_finds_them_in_json(server):
    with Relay(server) as relay:
        joined = Client(relay.port).enter("create", name="Annika").joined
    capture = b"\n".join(relay.ups + relay.downs)
    assert b"Annika" in capture and joined["code"].encode() in capture
    assert HEX_RUN.search(capture)[0].decode() in joined["token"]


def flip_a_bit_of(is_target):
    """Alters each reliable message whose length is a target."""
    def alter(datagram):
        altered = bytearray(datagram)
        for number, payload in commands_in(datagram):
            if number == SEND_RELIABLE and is_target(payload.stop - payload.start):
                altered[payload.stop - 1] ^= 1
        return altered
    return alter


def test_altered_traffic_is_refused(server):
    def list_rooms(way, is_target):
        with Relay(server, **{way: flip_a_bit_of(is_target)}) as relay:
            return dinger("rooms", "--server", relay.address)

    # All at once, since each client keeps trying for ten seconds.
    targets = [HELLO_BYTES.__eq__, HELLO_BYTES.__ne__,
               HELLO_REPLY_BYTES.__eq__, HELLO_REPLY_BYTES.__ne__]
    with ThreadPoolExecutor(len(targets)) as pool:
        for listed in pool.map(list_rooms, ["up", "up", "down", "down"], targets):
            assert listed.returncode == 1 and "bad_key" in listed.stderr


class Connection:
    """Messages as bytes."""

    def __init__(self, server):
        self.host = enet.Host(enet.Address(b"127.0.0.1", 0), 1, 1, 0, 0)
        self.peer = self.host.connect(enet.Address(b"127.0.0.1", server.port), 1)
        assert self.host.service(30000).type == enet.EVENT_TYPE_CONNECT

    def ask(self, message):
        self.last_sent = bytes(message)
        self.peer.send(0, enet.Packet(self.last_sent, enet.PACKET_FLAG_RELIABLE))
        event = self.host.service(30000)
        assert event.type == enet.EVENT_TYPE_RECEIVE
        return event.packet.data

    def wait_closed(self):
        while (event := self.host.service(30000)).type == enet.EVENT_TYPE_RECEIVE:
            pass
        return event.data


def shake_hands(connection, server):
    """With another Noise library. Returns the ciphers for sending and for receiving."""
    header = b"\xd1\x01\x00"
    noise = NoiseProtocolFactory().get_noise_protocol("Noise_NX_25519_ChaChaPoly_SHA256")
    handshake, first = noise.create_handshakestate(), bytearray()
    handshake.initialize(noise.pattern, True, b"dinger" + header)
    handshake.write_message(b"", first)
    ciphers = handshake.read_message(connection.ask(header + first), bytearray())
    assert handshake.rs.data.hex() == server.key
    return ciphers


def binary_create():
    vectors = map(json.loads, (ROOT / "proto/vectors/messages.jsonl").read_bytes().splitlines())
    return next(bytes.fromhex(each["binary"]) for each in vectors
                if each["json"]["type"] == "create")


def test_a_token_from_an_encrypted_connection_is_refused_on_a_plain_one(server):
    connection = Connection(server)
    sending, receiving = shake_hands(connection, server)
    joined = receiving.decrypt_with_ad(
        b"", connection.ask(sending.encrypt_with_ad(b"", binary_create())))
    token = re.search(rb"\w\w[0-9a-f]{32}", joined)[0].decode()
    assert server.client().refused("resume", token=token)["code"] == "bad_token"


def test_a_replayed_message_or_session_is_refused(server):
    original = Connection(server)
    sending, _ = shake_hands(original, server)
    hello, create = original.last_sent, sending.encrypt_with_ad(b"", binary_create())
    original.ask(create)
    original.ask(create)
    assert original.wait_closed() == error_number("bad_key")

    copy = Connection(server)
    copy.ask(hello)
    copy.ask(create)
    assert copy.wait_closed() == error_number("bad_key")
    assert len(ask_admin(server, "/admin/rooms").json["rooms"]) == 1


def test_a_server_with_another_key_is_told_nothing(server, tmp_path):
    other_key = dinger("keygen", tmp_path / "other.key").stdout.strip()
    with Relay(server) as relay:
        refused = bots(relay, "--pin", other_key)
    assert refused.returncode == 1 and "bad_key" in refused.stderr
    assert {len(message) for message in messages_in(relay.ups)} == {HELLO_BYTES}
    rotating = dinger("rooms", "--server", server.game, "--pin", other_key, "--pin", server.key)
    assert rotating.returncode == 0, rotating.stderr


@pytest.fixture
def secret_file(tmp_path):
    path = tmp_path / "ticket.secret"
    path.write_text(SECRET + "\n")
    return path


def ticket(secret=SECRET, algorithm="HS256", **claims):
    claims = {"sub": "account-7", "name": "Åsa", "exp": int(time.time()) + 600, **claims}
    return jwt.encode(claims, secret, algorithm)


def test_only_a_genuine_ticket_gets_a_seat(start_server, secret_file):
    server = start_server("--ticket-secret-file", secret_file)
    host = server.create(name="Impostor", ticket=ticket())
    assert host.joined["players"][0]["name"] == "Åsa"

    code = host.joined["code"]
    guest = server.client()
    forged = ["", ticket(SECRET + "!"), ticket(None, "none"), ticket(algorithm="HS512"),
              ticket(exp=int(time.time()) - 60), ticket(role="spectator"),
              ticket(room="00AAAAAAAA")]
    for text in forged:
        assert guest.refused("join", code=code, name="Bo", ticket=text)["code"] == "bad_ticket"
    good = ticket(sub="account-8", room=code, role="player")
    assert guest.enter("join", code=code, ticket=good).joined["role"] == "player"
    secrets = [SECRET, good, code, host.joined["token"], host.joined["watch_code"]]
    assert not [secret for secret in secrets if secret in server.log()]


def test_a_restart_costs_no_strike_to_a_batter_who_returns_by_ticket(start_server, secret_file):
    server = start_server("--ticket-secret-file", secret_file)
    host = server.create(ticket=ticket())
    turn = host.start()["next"]
    server.kill()
    server.start()
    back = server.join(host.joined["code"], ticket=ticket())
    assert back.joined["player"] == host.joined["player"]
    assert back.expect("roster", timeout_s=10)["next"] == turn


def test_another_library_accepts_our_tickets(secret_file):
    minted = dinger("ticket", "--secret", secret_file, "--player", "7", "--name", 'Å"sa',
                    "--role", "player")
    claims = jwt.decode(minted.stdout.strip(), SECRET, ["HS256"], options={"require": ["exp"]})
    assert (claims["sub"], claims["name"], claims["role"]) == ("7", 'Å"sa', "player")


def check_json_beyond_loopback(folder):
    """Runs in a network namespace, where an address that is not loopback reaches nobody else."""
    address = "192.0.2.1"
    for command in (f"ip address add {address}/32 dev lo", "ip link set lo up"):
        subprocess.run(command.split(), check=True)
    for flags in ([], ["--allow-json"]):
        server = Server(Path(folder) / str(len(flags)), "--listen", f"{address}:0",
                        "--http", f"{address}:0", *flags).start()
        try:
            claims = {"Host": "localhost", "X-Forwarded-Proto": "https"}
            for client in (server.client(host=address, source=address),
                           WebClient(server.web, source=address, headers={"Host": "localhost"}),
                           WebClient(server.web, source=address, headers=claims)):
                if flags:
                    client.enter("create", name="Ann")
                else:
                    assert "--allow-json" in client.refused("create", name="Ann")["message"]
                    assert client.wait_closed() % 4000 == error_number("json_refused")
        finally:
            server.stop()


def test_json_is_refused_beyond_loopback_unless_allowed(tmp_path):
    isolated = ["unshare", "--map-root-user", "--net"]
    if subprocess.run([*isolated, "ip", "link"], capture_output=True).returncode:
        pytest.skip("cannot make a network namespace")
    script = "import sys, test_security; test_security.check_json_beyond_loopback(sys.argv[1])"
    subprocess.run([*isolated, sys.executable, "-B", "-c", script, tmp_path], check=True,
                   cwd=Path(__file__).parent, timeout=120)


def test_an_unproved_address_gets_at_most_three_times_what_it_sent(server):
    ping = b"\x85\xff\x00\x02"
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
        sender.connect(("127.0.0.1", server.port))
        sender.settimeout(30)

        def answer_to(datagram):
            sender.send(datagram)
            answer = sender.recv(65536)
            assert len(answer) <= 3 * len(datagram)
            return answer

        answer_to(b"\x80\x00\x00\x00" + ping)
        verify = answer_to(connect_datagram(1))
        header = bytes([verify[0] & 0xf0 | verify[8], verify[9], 0, 0])
        create = b'{"type":"create","protocol":1,"name":"Ann"}'
        wrong_echo = b"\x01\xff\x00\x01\x00\x01\x00\x00"
        answer_to(header + ping * 32)
        answer_to(header + wrong_echo + struct.pack(">BBHH", 0x86, 0, 1, len(create)) + create)
        assert ask_admin(server, "/admin/rooms").json["rooms"] == []
        # Stock ENet would repeat its answer to the CONNECT after half a second.
        server.run_timers_for(1000)
        sender.setblocking(False)
        with pytest.raises(BlockingIOError):
            sender.recv(65536)
