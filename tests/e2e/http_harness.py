"""HTTP requests and event streams against a harness Server."""
import http.client
import json
import re
import socket

from harness import AT_ONCE, PATIENCE_S, dinger

SHORT_MATCH = {"turns_max": 2, **AT_ONCE}
SHORT_WALL = [{"spray_deg": spray, "distance_ft": 200, "height_ft": 5} for spray in (-45, 45)]


def connect(address, source="127.0.0.1", receive_bytes=None):
    host, port = address.rsplit(":", 1)
    link = socket.socket()
    link.settimeout(PATIENCE_S)
    if receive_bytes:
        link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_bytes)
    link.bind((source, 0))
    link.connect((host, int(port)))
    return link


def fetch(address, path, method="GET", body=None, headers=None, source="127.0.0.1"):
    """The response, with its `body`, and its `json` if it is that."""
    connection = http.client.HTTPConnection(address)
    connection.sock = connect(address, source)
    try:
        connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body,
                           headers or {})
        response = connection.getresponse()
        response.body = response.read()
    finally:
        connection.close()
    if response.body and response.headers["Content-Type"] == "application/json":
        response.json = json.loads(response.body)
    return response


def bearer(server):
    return {"Authorization": "Bearer " + (server.data / "admin.token").read_text().strip()}


def ask_admin(server, path, method="GET", body=None, key=None):
    headers = bearer(server) | ({} if key is None else {"Idempotency-Key": key})
    return fetch(server.admin, path, method, body, headers)


def admin(server, *words):
    """What a `dinger admin` that succeeded printed."""
    done = dinger("admin", *words, "--data", server.data)
    assert done.returncode == 0, done.stderr
    return done.stdout


def metrics(server):
    text = fetch(server.admin, "/metrics").body.decode()
    return {name: float(value) for name, value in re.findall(r"^dinger_(\S+) (\S+)$", text, re.M)}


def short_rules(folder):
    """Flags under which play_match() is played on the operator's own rules, and so is ranked."""
    (folder / "short.json").write_text(json.dumps(SHORT_MATCH))
    return "--rules", folder / "short.json"


def play_match(server, **fields):
    """Plays one short match to its end. Returns the host, whose `events` hold it."""
    host = server.create(rules=SHORT_MATCH, **fields)
    turn = host.start()["next"]["turn"]
    host.swing(host.swing(turn)["next"]["turn"])
    host.expect("ended")
    return host


class Stream:
    """A room's server-sent events, read as a browser reads them."""

    def __init__(self, address, code, query="", headers=None, wrap=None, **socket_options):
        self.connection = http.client.HTTPConnection(address)
        link = connect(address, **socket_options)
        self.connection.sock = wrap(link) if wrap else link
        self.connection.request("GET", f"/api/watch/{code}/events{query}", headers=headers or {})
        self.response = self.connection.getresponse()
        self.status = self.response.status
        self.last_id = None

    def next(self):
        """The next message, or None at the stream's end."""
        while line := self.response.readline().decode():
            name, _, value = line.rstrip("\n").partition(": ")
            if name == "id":
                self.last_id = value
            elif name == "data":
                assert self.response.readline() == b"\n"
                return json.loads(value)
        return None

    def expect(self, type):
        while (message := self.next())["type"] != type:
            assert message["type"] != "error", message
        return message

    def close(self):
        self.response.close()
        self.connection.close()
