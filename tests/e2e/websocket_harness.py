"""A JSON client over WebSocket, which writes its own frames so that it can write wrong ones."""
import json
import os
import ssl
import struct

from harness import Client
from http_harness import connect

MORE, TEXT, BINARY, CLOSE, PING, PONG = 0, 1, 2, 8, 9, 10
# The example of RFC 6455, section 1.3.
KEY, ACCEPT = "dGhlIHNhbXBsZSBub25jZQ==", "s3pPLMBiTxaQ9kYGzzhZRbK+xOo="


def frame(opcode, payload=b"", last=True, masked=True, reserved=0):
    size, mask = len(payload), os.urandom(4) if masked else b""
    short, long = ((size, b"") if size < 126 else (126, struct.pack(">H", size)) if size < 65536
                   else (127, struct.pack(">Q", size)))
    if masked:
        payload = bytes(byte ^ mask[at % 4] for at, byte in enumerate(payload))
    return bytes([last << 7 | reserved << 4 | opcode, masked << 7 | short]) + long + mask + payload


def close_frame(code, reason=b""):
    return frame(CLOSE, struct.pack(">H", code) + reason)


def upgrade_headers(address, changes=None):
    headers = {"Host": address, "Upgrade": "websocket", "Connection": "Upgrade",
               "Sec-WebSocket-Version": "13", "Sec-WebSocket-Key": KEY, **(changes or {})}
    return {name: value for name, value in headers.items() if value is not None}


def open_websocket(address, headers=None, wrap=None, path="/api/play", **socket_options):
    """The socket, with the answer to its handshake read and nothing more."""
    link = connect(address, **socket_options)
    link = wrap(link) if wrap else link
    lines = (f"{name}: {value}\r\n" for name, value in upgrade_headers(address, headers).items())
    link.sendall(f"GET {path} HTTP/1.1\r\n{''.join(lines)}\r\n".encode())
    head = b""
    while not head.endswith(b"\r\n\r\n"):
        head += (byte := link.recv(1))
        assert byte, head
    assert head.startswith(b"HTTP/1.1 101 ") and f"Accept: {ACCEPT}\r\n".encode() in head, head
    return link


class WebClient(Client):
    """Like a browser, it answers pings and closes by itself. `reason` is the close code."""

    def __init__(self, address, **options):
        self.link = open_websocket(address, **options)
        self.link.setblocking(False)
        self.unread, self.inbox, self.events, self.binary, self.pongs = b"", [], [], [], []
        self.joined = self.reason = self.reason_text = None
        self.pings, self.has_ended, self.has_closed = 0, False, False
        Client.live.append(self)

    def write(self, data):
        self.link.setblocking(True)
        self.link.sendall(data)
        self.link.setblocking(False)

    def send_bytes(self, data):
        self.write(frame(TEXT, data))

    def ask(self, message):
        """Sends a binary message, and returns the next one."""
        self.write(frame(BINARY, bytes(message)))
        return self.wait(lambda: self.binary and self.binary.pop(0), "an answer")

    def service(self):
        try:
            while not self.has_ended:
                self.unread += (data := self.link.recv(65536))
                self.has_ended = not data
        except (BlockingIOError, ssl.SSLWantReadError):
            pass
        while len(self.unread) >= 2:
            first, size = self.unread[:2]
            assert first >> 4 == 8 and size < 127, "a whole frame, unmasked and under 64 kB"
            start = 4 if size == 126 else 2
            end = start + (int.from_bytes(self.unread[2:4], "big") if size == 126 else size)
            if len(self.unread) < end:
                break
            payload, self.unread = self.unread[start:end], self.unread[end:]
            self.take_frame(first & 15, payload)
        if self.has_ended:
            self.link.close()

    def take_frame(self, opcode, payload):
        assert self.reason is None, "nothing follows a close"
        answers = not self.has_ended and not self.has_closed
        if opcode == TEXT:
            self.take_message(json.loads(payload))
        elif opcode == CLOSE:
            self.reason = int.from_bytes(payload[:2], "big") or 1005
            self.reason_text = payload[2:].decode()
            if answers:
                self.write(frame(CLOSE, payload[:2]))
        elif opcode == PING:
            self.pings += 1
            if answers:
                self.write(frame(PONG, payload))
        else:
            {BINARY: self.binary, PONG: self.pongs}[opcode].append(payload)

    def wait_closed(self):
        self.wait(lambda: self.has_ended, "the stream's end")
        return self.reason

    def hang_up(self, data=close_frame(1001)):
        self.has_closed = True
        self.write(data)
        return self.wait_closed()
