"""The command and libdinger on real TCP sockets. tests/network has networks that block UDP."""
import json
import socket

import pytest

from harness import ROOT, dinger, free_port
from outside_programs import run


def test_a_key_is_remembered_over_ipv6(start_server, tmp_path):
    address = f"[::1]:{free_port()}"
    server = start_server("--listen", address, "--http", address)
    known = tmp_path / "known"
    for _ in range(2):
        done = dinger("rooms", "--server", address, "--known-servers", known)
        assert done.returncode == 0, done.stderr
    assert known.read_text() == f"{address} {server.key}\n"


@pytest.mark.parametrize("options, cause", [
    (("rooms", "--transport", "tcp"), "auto, udp or websocket"),
    (("rooms", "--server", "[::1]", "--transport", "udp"), "--transport: UDP needs IPv4"),
    (("rooms", "--websocket-url", "wss://localhost"), "--websocket-url: "),
    (("load", "--transport", "websocket", "--loss", 0.1), "--loss")])
def test_a_transport_that_cannot_work_is_refused(options, cause):
    done = dinger(*options)
    assert done.returncode == 2 and cause in done.stderr


WAITER = r"""
    #include <dinger/client.h>
    #include <poll.h>
    #include <stdio.h>

    int main(int argc, char **argv) {
        struct dg_client_options options;
        dg_client_options_default(&options, DG_ABI_VERSION);
        options.websocket_url = argv[1];
        options.transport = DG_TRANSPORT_WEBSOCKET;
        options.connect_timeout_ms = 1000;
        struct dg_client *client = dg_client_open(&options, NULL);
        static struct dg_client_event event;
        struct pollfd watched = {-1, POLLIN};
        int wakes = 0;
        for (dg_client_list(client); event.type != DG_CLIENT_CLOSED;) {
            if (dg_client_poll(client, &event)) {
                watched.fd = dg_client_descriptor(client);
            } else if (wakes++, argc > 2) {
                poll(&watched, 1, dg_client_timeout_ms(client));
            } else {
                dg_client_wait(client, 1000);
            }
        }
        printf("%d", wakes);
    }"""


@pytest.mark.parametrize("way", [(), ("its own poll",)])
def test_a_game_sleeps_while_its_socket_is_dead(tmp_path, way):
    run("cc", "-xc", "-", "-Ishared/include", "-Iclient-stub/lib/include", "-Lbuild/lib",
        "-ldinger", f"-Wl,-rpath,{ROOT}/build/lib", "-o", tmp_path / "waiter", input=WAITER,
        cwd=ROOT)
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        url = f"ws://127.0.0.1:{refusing.getsockname()[1]}"
        assert int(run(tmp_path / "waiter", url, *way)) < 50


def test_a_cmake_game_plays_over_websocket_whatever_its_own_flags(server, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.22)
        project(game C)
        add_compile_options(-ffast-math)
        add_subdirectory({ROOT}/client-stub dinger EXCLUDE_FROM_ALL)
        add_executable(game {ROOT}/tests/bindings/play_match.c)
        target_link_libraries(game PRIVATE dinger::dinger)""")
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build")
    run("cmake", "--build", tmp_path / "build")
    played = json.loads(run(tmp_path / "build/game", server.game, server.key, f"ws://{server.web}"))
    assert played["results"] == 12 and played["confirmed"] == played["flew"] > 0
    assert played["desyncs"] == 0 and played["reconnects"] == 1
