"""Runs a command on a pseudo-terminal, as a person would."""
import fcntl
import os
import re
import select
import struct
import subprocess
import termios

from harness import Client, wait_for


class Terminal:
    def __init__(self, *command, **options):
        self.keyboard, self.device = os.openpty()
        fcntl.ioctl(self.device, termios.TIOCSWINSZ, struct.pack("4H", 30, 120, 0, 0))
        self.modes_before = self.modes()
        self.output = b""
        self.seen = 0
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *map(str, command)], stdin=self.device, stdout=self.device,
            stderr=self.device, env={**os.environ, "TERM": "xterm"}, **options)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.wait()
        os.close(self.keyboard)
        os.close(self.device)

    def modes(self):
        return termios.tcgetattr(self.device)

    def read(self):
        Client.service_all()
        while select.select([self.keyboard], [], [], 0)[0]:
            self.output += os.read(self.keyboard, 65536)

    def expect(self, pattern):
        """Waits for a match after the last one, and returns its first group or else all of it."""
        def find():
            self.read()
            return re.compile(pattern.encode()).search(self.output, self.seen)
        found = wait_for(find, f"{pattern!r} on the terminal")
        self.seen = found.end()
        return found[1 if found.groups() else 0].decode(errors="replace")

    def press(self, keys):
        os.write(self.keyboard, keys.encode())

    def wait(self):
        wait_for(lambda: self.read() or self.process.poll() is not None, "the command to end")
        self.read()
        return self.process.returncode
