"""A loopback relay that fails as reverse proxies do, and may take a prefix off each path."""
import contextlib
import select
import socket
import socketserver
import threading
import time

BAD_GATEWAY = b"HTTP/1.1 502 Bad Gateway\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"


class Relay(socketserver.ThreadingTCPServer):
    """While it is not `up` it cuts its connections and answers 502. While `stalled` it passes
    nothing on. `allows` is given each request's path, and may wait. `paths` lists them."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, upstream=None, strip=""):
        super().__init__(("127.0.0.1", 0), None)
        self.upstream, self.strip = upstream, strip
        self.port = self.server_address[1]
        self.address = f"127.0.0.1:{self.port}"
        self.up, self.stalled = True, False
        self.allows = lambda path: True
        self.paths = []
        self.refusals = 0
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def finish_request(self, browser, _address):
        host, port = self.upstream.rsplit(":", 1)
        with contextlib.suppress(ConnectionError), socket.create_connection((host, port)) as server:
            other = {browser: server, server: browser}
            is_fresh = True
            while self.up or is_fresh:
                if self.stalled:
                    time.sleep(0.02)
                    continue
                for ready in select.select(list(other), [], [], 0.02)[0]:
                    if self.stalled:  # It may have become so during the wait.
                        break
                    is_fresh = False
                    data = ready.recv(65536)
                    if ready is browser and data.startswith((b"GET /", b"HEAD /")):
                        data = self.take_request(browser, data)
                    if not data:
                        return
                    other[ready].sendall(data)

    def take_request(self, browser, request):
        method, path, rest = request.decode().split(" ", 2)
        self.paths.append(path)
        if self.up and self.allows(path):
            return f"{method} {path.removeprefix(self.strip) or '/'} {rest}".encode()
        browser.sendall(BAD_GATEWAY)
        self.refusals += 1
        return None

    def __exit__(self, *_):
        self.up = self.stalled = False
        self.shutdown()
        self.server_close()
