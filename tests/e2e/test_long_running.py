"""Commands that run on while the server, or the system under them, is not as they first met it."""
import ctypes
import errno
import json
import re
import signal
import struct
import subprocess

import pytest

from harness import BIN, PATIENCE_S, dinger, free_port, wait_for
from storage_helpers import Player


@pytest.fixture
def start(tmp_path):
    """Starts a command. Its `said()` gives its output so far."""
    processes = []

    def run(*arguments):
        path = tmp_path / f"output{len(processes)}"
        with open(path, "wb") as output:
            process = subprocess.Popen([BIN / "dinger", *map(str, arguments)], stdout=output,
                                       stderr=output)
        process.said = path.read_text
        processes.append(process)
        return process

    yield run
    for process in processes:
        process.kill()
        process.wait()


def test_top_follows_a_server_that_restarts_with_another_port_and_token(server, start):
    top = start("top", "--data", server.data, "--every-ms", 50, "--count", 100000)
    wait_for(lambda: "0 rooms" in top.said(), "a report")
    server.stop()
    wait_for(lambda: "Waiting for the server" in top.said(), "top to miss the server")
    (server.data / "admin.token").unlink()
    server.admin = f"127.0.0.1:{free_port()}"
    server.start().create()
    wait_for(lambda: "1 rooms" in top.said(), "a report of the new server")


@pytest.mark.parametrize("rematch", [False, True])
def test_watch_says_what_it_missed(start_server, start, rematch):
    server = start_server("--messages-per-second", 100000, "--trust", "127.0.0.1")
    player = Player(server, rules={"show_ms": 0, "pause_ms": 0, "outs": 100, "turns_max": 300})
    watch = start("watch", player.joined["watch_code"], "--server", server.game, "--once")
    wait_for(lambda: "Room:" in watch.said(), "the room")
    watch.send_signal(signal.SIGSTOP)
    server.stop()
    server.start()
    player.resume()
    player.play(4)
    while turn := player.turn():  # More turns than a room keeps for replay.
        player.client.swing(turn, "miss")
    score = player.client.expect("ended")["team_score"]
    if rematch:
        player.play()
    watch.send_signal(signal.SIGCONT)
    assert watch.wait(PATIENCE_S) == rematch
    assert ("its score is incomplete" if rematch else "events were missed") in watch.said()
    assert rematch or re.search(rf"Final score {score}\b|\[{score},", watch.said())


def test_watch_says_that_it_was_stopped_early(server, start):
    watch = start("watch", Player(server).joined["watch_code"], "--server", server.game)
    wait_for(lambda: "Room:" in watch.said(), "the room")
    watch.send_signal(signal.SIGINT)
    assert watch.wait(PATIENCE_S) == 0 and "before the match ended" in watch.said()


def be_linux_5_10():
    """Fails every later system call. All architectures number those alike, from epoll_pwait2."""
    epoll_pwait2, no_new_privileges, set_seccomp, filter_mode = 441, 38, 22, 2
    load_number, jump_if_at_least, give = 0x20, 0x35, 0x06
    steps = [(load_number, 0, 0, 0), (jump_if_at_least, 0, 1, epoll_pwait2),
             (give, 0, 0, 0x50000 | errno.ENOSYS), (give, 0, 0, 0x7fff0000)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    prctl, word = ctypes.CDLL(None).prctl, ctypes.c_ulong
    assert prctl(no_new_privileges, word(1), word(0), word(0), word(0)) == 0
    assert prctl(set_seccomp, word(filter_mode), program, word(0), word(0)) == 0


def test_the_server_and_a_load_need_nothing_newer_than_linux_5_10(start_server):
    server = start_server(preexec_fn=be_linux_5_10)
    done = dinger("load", "--server", server.game, "--web", server.web, "--json", "--rooms", 2,
                  "--viewers", 1, "--swing-every-ms", 100, "--seconds", 1, "--max-lag-ms", 30000,
                  preexec_fn=be_linux_5_10)
    assert done.returncode == 0 and json.loads(done.stdout)["passed"], done.stderr
