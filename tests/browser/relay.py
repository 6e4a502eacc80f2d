"""A loopback TCP relay that can go down as a reverse proxy does: cut, then answering 502."""
import select
import socket
import socketserver
import threading

BAD_GATEWAY = b"HTTP/1.1 502 Bad Gateway\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), None)
        host, port = upstream.rsplit(":", 1)
        self.upstream = (host, int(port))
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.up = True
        self.refusals = 0
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def finish_request(self, browser, _address):
        if not self.up:
            browser.recv(65536)
            browser.sendall(BAD_GATEWAY)
            self.refusals += 1
            return
        with socket.create_connection(self.upstream) as server:
            other = {browser: server, server: browser}
            while self.up:
                for ready in select.select(list(other), [], [], 0.02)[0]:
                    if not (data := ready.recv(65536)):
                        return
                    other[ready].sendall(data)

    def __exit__(self, *_):
        self.up = False
        self.shutdown()
        self.server_close()
