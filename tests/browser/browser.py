"""Starts Chromium or Firefox, and speaks WebDriver BiDi to it.

Debian has no geckodriver, which Selenium needs. Firefox serves BiDi itself.
"""
import contextlib
import itertools
import json
import os
import re
import shutil
import signal
import subprocess

import websocket

from harness import free_port, wait_for

# It leads to loopback, but neither the browser nor the server takes it for this machine.
REMOTE_NAME = "games.example"
CHROMIUM_FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
    "--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage",
    f"--host-resolver-rules=MAP {REMOTE_NAME} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
FIREFOX_PREFERENCES = {"network.dns.localDomains": REMOTE_NAME, "network.dns.disabled": True,
                       "dom.security.https_first": False, "dom.ipc.processPrelaunch.enabled": False}


def chromium(folder, port, reduced_motion):
    """Returns the command and the session's capabilities."""
    flags = CHROMIUM_FLAGS + [f"--user-data-dir={folder}"]
    if reduced_motion:
        flags.append("--force-prefers-reduced-motion")
    # Chromium refuses to start its sandbox as root.
    if os.geteuid() == 0:
        flags.append("--no-sandbox")
    options = {"binary": shutil.which("chromium"), "args": flags}
    return ["chromedriver", f"--port={port}"], {"goog:chromeOptions": options}


def firefox(folder, port, reduced_motion):
    preferences = {**FIREFOX_PREFERENCES, "ui.prefersReducedMotion": int(reduced_motion)}
    (folder / "user.js").write_text("".join(f'user_pref("{name}", {json.dumps(value)});\n'
                                            for name, value in preferences.items()))
    return ["firefox-esr", "--headless", "--no-remote", "--profile", folder,
            f"--remote-debugging-port={port}"], {}


def is_fault(entry):
    """Firefox logs a failed connection as an error, although the page has dealt with it."""
    return entry["level"] == "error" and not re.search("connection to", entry["text"] or "")


class Browser(contextlib.ExitStack):
    """The browser that TEST_BROWSER names. `faults` collects what its pages report as errors."""

    def __init__(self, folder, reduced_motion=False):
        super().__init__()
        launch = {"chromium": chromium, "firefox": firefox}[os.getenv("TEST_BROWSER", "chromium")]
        self.port = free_port()
        self.arguments, self.capabilities = launch(folder, self.port, reduced_motion)
        self.folder = folder
        self.ids = itertools.count(1)
        self.faults = []

    def __enter__(self):
        with contextlib.ExitStack() as stack:
            log = stack.enter_context(open(self.folder / "browser.log", "wb"))
            process = stack.enter_context(subprocess.Popen(
                self.arguments, stdout=log, stderr=log, start_new_session=True,
                env={**os.environ, "HOME": str(self.folder)}))
            stack.callback(os.killpg, process.pid, signal.SIGKILL)
            self.link = wait_for(self.connect, "the browser to start", 90)
            stack.callback(self.link.shutdown)
            self.command("session.new", capabilities={"alwaysMatch": self.capabilities})
            self.command("session.subscribe", events=["log.entryAdded"])
            self.push(stack.pop_all())
        return self

    def connect(self):
        with contextlib.suppress(ConnectionError, websocket.WebSocketBadStatusException):
            return websocket.create_connection(f"ws://127.0.0.1:{self.port}/session",
                                               suppress_origin=True, skip_utf8_validation=True)
        return None

    def command(self, method, **parameters):
        number = next(self.ids)
        self.link.send(json.dumps({"id": number, "method": method, "params": parameters}))
        while (message := json.loads(self.link.recv())).get("id") != number:
            if message.get("method") == "log.entryAdded" and is_fault(message["params"]):
                self.faults.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]
