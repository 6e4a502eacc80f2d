"""A backend on loopback that takes webhooks, and checks each by the specification alone."""
import base64
import hmac
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harness import free_port, wait_for

KEY = bytes(range(224, 256))


def secret_text(key=KEY):
    return "whsec_" + base64.b64encode(key).decode()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        receiver, headers = self.server, self.headers
        body = self.rfile.read(int(headers["Content-Length"]))
        signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
        signature = base64.b64encode(hmac.digest(receiver.key, signed, "sha256")).decode()
        hook = {"id": headers["webhook-id"], "path": self.path, "headers": headers,
                "body": json.loads(body), "at": time.monotonic()}
        receiver.attempts.append(hook)
        is_genuine = (headers["webhook-signature"] == "v1," + signature
                      and abs(int(headers["webhook-timestamp"]) - time.time()) < 300)
        status = receiver.answer(hook) if is_genuine else 401
        if status == 200:
            receiver.taken.append(hook)
        self.send_response(status)
        for name, value in {"Content-Length": "0", **receiver.headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *arguments):
        pass


class Receiver(ThreadingHTTPServer):
    """`answer` gives each genuine webhook's status. It refuses connections until `listen`."""
    request_queue_size = 64

    def __init__(self, folder):
        super().__init__(("127.0.0.1", free_port()), Handler, bind_and_activate=False)
        self.server_bind()
        self.key, self.headers, self.attempts, self.taken = KEY, {}, [], []
        self.answer = lambda hook: 200
        self.thread = threading.Thread(target=self.serve_forever, args=[0.02])
        self.secret_file = folder / "webhook.secret"
        self.secret_file.write_text(secret_text() + "\n")
        self.url = f"http://127.0.0.1:{self.server_port}/hook"
        self.flags = "--webhook", self.url, "--webhook-secret-file", self.secret_file

    def listen(self):
        self.server_activate()
        self.thread.start()

    def expect(self, type, **data):
        return wait_for(lambda: [hook for hook in self.taken if hook["body"]["type"] == type
                                 and data.items() <= hook["body"]["data"].items()], type)[0]


@pytest.fixture
def receiver(tmp_path):
    with Receiver(tmp_path) as backend:
        yield backend
        if backend.thread.is_alive():
            backend.shutdown()
