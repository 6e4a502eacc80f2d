"""Starts the servers for each JavaScript test file, and runs it on the installed package."""
import resource
import shutil
from pathlib import Path

from http_harness import ask_admin
from outside_programs import environment, run
from packages import NODE
from tests.deploy.test_examples import start_nginx


def run_tests(project, name, servers, **variables):
    for file in Path(__file__).parent.glob("*.mjs"):
        shutil.copy(file, project)
    addresses = " ".join(f"http://{server.web}" for server in servers)
    run(NODE, "--test", "--test-timeout=100000", "--test-reporter=spec", f"{name}.test.mjs",
        cwd=project, env=environment(SERVERS=addresses, **variables))


def test_rooms(project, start_server):
    run_tests(project, "room", [start_server("--trust", "127.0.0.1")])


def test_a_cluster(project, nodes):
    run_tests(project, "cluster", nodes)


def test_tickets(project, start_server, tmp_path):
    secret = "a secret that the tests share with their server"
    (tmp_path / "secret").write_text(secret)
    server = start_server("--ticket-secret-file", tmp_path / "secret")
    run_tests(project, "tickets", [server], SECRET=secret)


def test_refusals(project, start_server):
    banning = start_server()
    ask_admin(banning, "/admin/bans", "POST", {"address": "127.0.0.1"})
    small = start_server("--trust", "127.0.0.1",
                         preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (96, 96)))
    run_tests(project, "refusals", [banning, small])


def test_tls(project, start_server, start_program, tmp_path):
    server = start_server("--public-url", "https://derby.example.com", "--proxy", "127.0.0.1")
    secure, plain, _ = start_nginx(start_program, tmp_path, server.web)
    run_tests(project, "tls", [server], SECURE=f"https://{secure}", PLAIN=f"http://{plain}",
              NODE_EXTRA_CA_CERTS=str(tmp_path / "fullchain.pem"))
