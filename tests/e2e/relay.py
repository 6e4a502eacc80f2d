"""A UDP relay on loopback, which records, alters or drops what clients and a server send."""
import selectors
import socket
import threading


class Relay:
    """`up` and `down` take a datagram, and return what to pass on in its place, or None.

    `ups` and `downs` hold each datagram as its sender wrote it.
    """

    def __init__(self, server, up=bytes, down=bytes):
        self.target = (server.game.rsplit(":", 1)[0].strip("[]"), server.port)
        self.up, self.down = up, down
        self.ups, self.downs = [], []
        self.front = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.front.bind(("127.0.0.1", 0))
        self.port = self.front.getsockname()[1]
        self.address = f"127.0.0.1:{self.port}"
        self.backs = {}
        self.selector = selectors.DefaultSelector()
        self.selector.register(self.front, selectors.EVENT_READ)
        self.running = True
        self.thread = threading.Thread(target=self._run)

    def __enter__(self):
        self.thread.start()
        return self

    def __exit__(self, *exception):
        self.running = False
        self.thread.join()
        for each in (self.selector, self.front, *self.backs.values()):
            each.close()

    def _back(self, client):
        if client not in self.backs:
            host = self.target[0]
            back = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET,
                                 socket.SOCK_DGRAM)
            back.bind((host, 0))
            self.selector.register(back, selectors.EVENT_READ, client)
            self.backs[client] = back
        return self.backs[client]

    def _run(self):
        while self.running:
            for key, _ in self.selector.select(0.05):
                datagram, sender = key.fileobj.recvfrom(65536)
                if key.fileobj is self.front:
                    self.ups.append(datagram)
                    if passed := self.up(datagram):
                        self._back(sender).sendto(passed, self.target)
                else:
                    self.downs.append(datagram)
                    if passed := self.down(datagram):
                        self.front.sendto(passed, key.data)
