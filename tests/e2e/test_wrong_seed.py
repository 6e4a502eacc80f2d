"""`dinger watch` warns of a server that does not keep to its commitment."""
import subprocess
import time

import enet
import pytest
from dissononce.extras.meta.protocol.factory import NoiseProtocolFactory

from harness import BIN, free_port
from test_security import shake_hands
from websocket_harness import BINARY, WebClient, frame


class Cheat:
    """A server of its own to one client. It passes on a real one's messages, less a commitment."""

    def __init__(self, server, commitment):
        self.port = free_port()
        self.host = enet.Host(enet.Address(b"127.0.0.1", self.port), 1, 1, 0, 0)
        self.real = WebClient(server.web)
        self.to_real, self.from_real = shake_hands(self.real, server)
        self.commitment = bytes.fromhex(commitment)[::-1]
        self.peer, self.has_lied = None, False

    def send(self, message):
        self.peer.send(0, enet.Packet(bytes(message), enet.PACKET_FLAG_RELIABLE))

    def greet(self, peer, hello):
        noise = NoiseProtocolFactory().get_noise_protocol("Noise_NX_25519_ChaChaPoly_SHA256")
        handshake, reply = noise.create_handshakestate(), bytearray()
        handshake.initialize(noise.pattern, False, b"dinger" + hello[:3],
                             s=noise.dh.generate_keypair())
        handshake.read_message(hello[3:], bytearray())
        self.from_client, self.to_client = handshake.write_message(b"", reply)
        self.peer = peer
        self.send(reply)

    def service(self):
        while (event := self.host.service(0)).type != enet.EVENT_TYPE_NONE:
            if event.type == enet.EVENT_TYPE_RECEIVE and not self.peer:
                self.greet(event.peer, event.packet.data)
            elif event.type == enet.EVENT_TYPE_RECEIVE:
                request = self.from_client.decrypt_with_ad(b"", event.packet.data)
                self.real.write(frame(BINARY, self.to_real.encrypt_with_ad(b"", request)))
        while self.real.binary:
            message = self.from_real.decrypt_with_ad(b"", self.real.binary.pop(0))
            self.has_lied |= self.commitment in message
            self.send(self.to_client.encrypt_with_ad(
                b"", message.replace(self.commitment, bytes(8))))


@pytest.mark.parametrize("form", [(), ("--json",)])
def test_a_seed_that_does_not_fit_its_commitment_draws_one_warning(server, form):
    ann = server.create(ranked=True)
    turn = ann.start()["next"]
    cheat = Cheat(server, turn["seed"])
    command = [BIN / "dinger", "watch", ann.joined["watch_code"], "--once", "--transport", "udp",
               "--server", f"127.0.0.1:{cheat.port}", *form]
    watch = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    def serve_until(condition, what):
        ann.wait(lambda: cheat.service() or condition(), what)
    try:
        serve_until(lambda: cheat.has_lied, "the snapshot")
        for _ in range(2):
            opens_s = time.monotonic() + turn["opens_in_ms"] / 1000
            serve_until(lambda: time.monotonic() > opens_s, "the turn to open")
            turn = ann.swing(turn["turn"], zone="miss")["next"]
        ann.send("leave")
        serve_until(lambda: watch.poll() is not None, "the match's end")
    finally:
        watch.kill()
    assert watch.communicate()[0].count("a seed that it had not promised") == 1
