"""Each kind of frame gets what RFC 6455 says."""
import socket

import pytest

from harness import Server, wait_for
from http_harness import metrics
from websocket_harness import (BINARY, CLOSE, MORE, PING, PONG, TEXT, WebClient, close_frame,
                               frame)

CREATE = '{"type":"create","protocol":1,"name":"Åsa"}'.encode()
LONGEST_BYTES = 1172


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("frames")).start()
    yield server
    server.stop()


@pytest.fixture
def client(server):
    client = WebClient(server.web)
    client.link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    yield client
    client.link.close()


def test_a_frame_may_come_a_byte_at_a_time(server, client):
    def received():
        return metrics(server)["websocket_received_bytes_total"]
    for byte in frame(TEXT, CREATE.ljust(126)):
        before = received()
        client.write(bytes([byte]))
        wait_for(lambda: received() > before, "the byte to be read")
    assert client.expect("joined")["players"][0]["name"] == "Åsa"


def test_many_frames_may_come_at_once(client):
    client.write(b"".join(frame(PING, b"%125d" % number) for number in range(100)) +
                 frame(PONG, b"unasked") + frame(PING) + frame(TEXT, CREATE))
    client.expect("joined")
    assert client.pongs == [b"%125d" % number for number in range(100)] + [b""]


def test_fragments_may_split_a_character_and_have_pings_between(client):
    text = CREATE.ljust(LONGEST_BYTES)
    client.write(frame(TEXT, last=False) + frame(PING, b"first") +
                 b"".join(frame(MORE, bytes([byte]), last=False) for byte in text) +
                 frame(PING, b"second"))
    client.wait(lambda: client.pongs == [b"first", b"second"], "pongs before the message ends")
    client.write(frame(MORE))
    assert client.expect("joined")["players"][0]["name"] == "Åsa"


def test_json_is_answered_in_text_even_if_it_came_as_binary(client):
    client.write(frame(BINARY, b"\xff") + frame(TEXT) + frame(TEXT, b"\0") + frame(BINARY, CREATE))
    for _ in range(3):
        client.expect("error", code="bad_message")
    client.expect("joined")
    assert not client.binary


FAULTS = {
    "unmasked": (frame(TEXT, CREATE, masked=False), 1002),
    "reserved bit": (frame(TEXT, CREATE, reserved=4), 1002),
    "unknown data opcode": (frame(3), 1002),
    "unknown control opcode": (frame(11), 1002),
    "continuation of nothing": (frame(MORE, b"x"), 1002),
    "message within a message": (frame(TEXT, b"{", last=False) + frame(TEXT, b"}"), 1002),
    "long ping": (frame(PING, bytes(126)), 1002),
    "fragmented ping": (frame(PING, last=False), 1002),
    "length in too many bytes": (b"\x81\xfe\x00\x01" + bytes(5), 1002),
    "length with its top bit": (b"\x81\xff\x80" + bytes(12), 1002),
    "close of one byte": (frame(CLOSE, b"\x03"), 1002),
    **{f"close {code}": (close_frame(code), 1002)
       for code in (0, 999, 1004, 1005, 1006, 1015, 2999, 5000)},
    "close with bad text": (close_frame(1000, b"\xff"), 1007),
    "overlong character": (frame(TEXT, b'{"\xc0\xaf"}'), 1007),
    "surrogate": (frame(TEXT, b'{"\xed\xa0\x80"}'), 1007),
    "cut character": (frame(TEXT, b"{", last=False) + frame(MORE, b"\xc3"), 1007),
    "oversized": (frame(TEXT, CREATE.ljust(70000)), 1009),
    "oversized by a byte": (frame(TEXT, CREATE.ljust(LONGEST_BYTES + 1)), 1009),
    "oversized in fragments": (frame(TEXT, bytes(700), last=False) + frame(MORE, bytes(700)), 1009),
    "promise of a terabyte": (b"\x82\xff" + (1 << 40).to_bytes(8, "big") + bytes(5), 1009),
    "flood of empty fragments": (frame(TEXT, last=False) + frame(MORE, last=False) * 9000, 4010),
    "flood of pongs": (frame(PONG) * 9000, 4010),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_ends_the_connection_with_its_code(client, fault):
    data, code = FAULTS[fault]
    assert client.hang_up(data + frame(TEXT, CREATE)) == code
    assert [message["code"] for message in client.inbox] == ["too_large"] * (code == 1009)


@pytest.mark.parametrize("code", [1000, 1001, 1011, 3000, 4999, None])
def test_a_close_is_echoed_and_nothing_after_it_is_read(client, code):
    close = close_frame(code, "hej då".encode()) if code else frame(CLOSE)
    assert client.hang_up(close + frame(PING) + frame(TEXT, CREATE)) == (code or 1005)
    assert client.reason_text == ""
    assert not client.inbox and not client.pongs


def test_leaving_closes_normally(client):
    client.enter("create", name="Ann").send("leave")
    assert client.wait_closed() == 1000
    assert client.reason_text == "left"
