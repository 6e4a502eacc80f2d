"""The examples in deploy/, run by Debian's nginx and Prometheus."""
import functools
import socket
import ssl
import subprocess
import time
import urllib.parse

from harness import AT_ONCE, ROOT, dinger, free_port, wait_for
from http_harness import Stream, ask_admin, connect, fetch, play_match
from test_security import binary_create, shake_hands
from websocket_harness import WebClient

DEPLOY = ROOT / "deploy"


def wait_until_listening(address):
    def answers():
        try:
            connect(address).close()
            return True
        except ConnectionError:
            return False
    wait_for(answers, address)


def start_nginx(start_program, folder, upstream, path=""):
    """Returns its addresses with and without TLS, and a function that wraps a socket in TLS."""
    subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj",
                    "/CN=derby.example.com", "-addext",
                    "subjectAltName=DNS:derby.example.com,IP:127.0.0.1",
                    "-keyout", "privkey.pem", "-out", "fullchain.pem"],
                   cwd=folder, check=True, capture_output=True)
    port, plain_port = free_port(), free_port()
    address, plain = f"127.0.0.1:{port}", f"127.0.0.1:{plain_port}"
    site = ((DEPLOY / "nginx.conf").read_text()
            .replace("listen 443", f"listen {address}").replace("listen 80", f"listen {plain}")
            .replace("location = /", f"location = {path}/")
            .replace("location /", f"location {path}/")
            .replace("[::]:443", f"127.0.0.6:{port}")
            .replace("[::]:80", f"127.0.0.6:{plain_port}")
            .replace("127.0.0.1:7420", upstream).replace("/etc/ssl/dinger", str(folder)))
    scratch = "".join(f"{kind}_temp_path {folder};"
                      for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/nginx.pid; events {{}}\n"
        f"http {{ access_log off; error_log {folder}/error.log; {scratch}\n{site} }}")
    start_program("/usr/sbin/nginx", "-e", "stderr", "-c", folder / "nginx.conf")
    wait_until_listening(address)
    wait_until_listening(plain)
    context = ssl.create_default_context(cafile=folder / "fullchain.pem")
    wrap = functools.partial(context.wrap_socket, server_hostname="derby.example.com")
    return address, plain, wrap


def test_a_stream_is_live_through_nginx(start_server, start_program, tmp_path):
    server = start_server("--public-url", "https://derby.example.com", "--proxy", "127.0.0.1",
                          "--absent-ms", 60000)
    address, _, wrap = start_nginx(start_program, tmp_path, server.web)
    host = server.create(rules=AT_ONCE)

    def watch(source, **headers):
        return Stream(address, host.joined["watch_code"], wrap=wrap, source=source,
                      headers={"Host": "derby.example.com", **headers})
    stream = watch("127.0.0.2")
    assert stream.next()["type"] == "joined"
    started = host.start()
    assert stream.next() == started
    missed = host.swing(started["next"]["turn"])
    back = watch("127.0.0.3", **{"Last-Event-ID": stream.last_id})
    assert (back.next()["type"], back.next()) == ("resumed", missed)

    ask_admin(server, "/admin/bans", "POST", {"address": "127.0.0.2"})
    assert stream.expect("error")["code"] == "banned"
    assert watch("127.0.0.2", **{"X-Forwarded-For": "192.0.2.1"}).status == 403


def test_an_invitation_stays_out_of_nginxs_log(start_server, start_program, tmp_path):
    server = start_server("--public-url", "https://derby.example.com", "--proxy", "127.0.0.1")
    address, _, wrap = start_nginx(start_program, tmp_path, server.web)

    def status(path):
        with wrap(connect(address)) as link:
            link.sendall(f"GET {path} HTTP/1.0\r\nHost: derby.example.com\r\n\r\n".encode())
            return int(link.recv(4096).split()[1])
    assert status("/play/A1B2C3D4E5") == 200
    server.stop()
    assert status("/play/A1B2C3D4E5") == status("/healthz") == 502
    log = tmp_path / "error.log"
    wait_for(lambda: "/healthz" in log.read_text(), "nginx to log its error")
    assert "A1B2C3D4E5" not in log.read_text()


def test_a_match_is_played_over_wss_through_nginx(start_server, start_program, tmp_path):
    server = start_server("--public-url", "https://derby.example.com", "--proxy", "127.0.0.1")
    address, plain, wrap = start_nginx(start_program, tmp_path, server.web)
    page = {"Host": "derby.example.com", "Origin": "https://derby.example.com"}
    ann = WebClient(address, headers=page, wrap=wrap, source="127.0.0.2")
    ann.enter("create", name="Ann", rules={"turns_max": 1, **AT_ONCE})
    fan = server.join(ann.joined["watch_code"])
    result = ann.swing(ann.start()["next"]["turn"])
    assert fan.expect("result") == result
    ask_admin(server, "/admin/bans", "POST", {"address": "127.0.0.2"})
    ann.expect("error", code="banned")
    assert (ann.wait_closed(), ann.reason_text) == (4030, "banned")

    liar = WebClient(plain, headers={**page, "X-Forwarded-Proto": "https"})
    assert liar.refused("list")["code"] == "json_refused"
    encrypted = WebClient(plain, headers={"Host": "derby.example.com"})
    sending, receiving = shake_hands(encrypted, server)
    joined = encrypted.ask(sending.encrypt_with_ad(b"", binary_create()))
    assert b"https://derby.example.com/watch/" in receiving.decrypt_with_ad(b"", joined)
    assert fetch(plain, "/", headers=page).headers["Location"] == "https://derby.example.com/"


def test_libdinger_falls_back_to_the_plain_port_of_nginx(start_server, start_program, tmp_path):
    server = start_server("--public-url", "https://derby.example.com", "--proxy", "127.0.0.1")
    _, plain, _ = start_nginx(start_program, tmp_path, server.web)
    with socket.socket(type=socket.SOCK_DGRAM) as silent:
        silent.bind(("127.0.0.1", 0))
        done = dinger("bots", "--server", "127.0.0.1:%d" % silent.getsockname()[1], "--pin",
                      server.key, "--websocket-url", f"ws://{plain}", "--count", 1, "--brisk",
                      "--matches", 1, "--outs", 1, "--think-ms", 0)
    assert done.returncode == 0 and "Final score" in done.stdout, done.stderr


def test_the_site_works_under_a_path(start_server, start_program, tmp_path):
    server = start_server("--public-url", "https://derby.example.com/derby", "--proxy", "127.0.0.1")
    address, _, wrap = start_nginx(start_program, tmp_path, server.web, "/derby")
    page = {"Host": "derby.example.com", "Origin": "https://derby.example.com"}
    ann = WebClient(address, path="/derby/api/play", headers=page, wrap=wrap)
    link = ann.enter("create", name="Ann").joined["watch_url"]
    assert link.startswith("https://derby.example.com/derby/watch/")
    with wrap(connect(address)) as browser:
        browser.sendall(f"GET {link} HTTP/1.0\r\n\r\n".encode())
        assert b'<base href="/derby/"' in browser.makefile("rb").read()


def test_a_quiet_stream_has_a_heartbeat(start_server):
    server = start_server()
    code = ask_admin(server, "/admin/rooms", "POST").json["watch_code"]
    began = time.monotonic()
    stream = Stream(server.web, code)
    stream.next()
    assert stream.response.readline() == b":\n"
    assert time.monotonic() - began > 9


def test_prometheus_scrapes_the_server_and_alerts(start_server, start_program, tmp_path):
    rules = tmp_path / "rules.json"
    rules.write_text("{}")
    server = start_server("--rules", rules)
    play_match(server)
    rules.write_text("{")
    ask_admin(server, "/admin/reload", "POST")

    text, alerts = fetch(server.admin, "/metrics").body, (DEPLOY / "alerts.yml").read_text()
    subprocess.run(["promtool", "check", "metrics"], input=text, check=True)
    subprocess.run(["promtool", "check", "config", DEPLOY / "prometheus.yml"], check=True)

    (tmp_path / "alerts.yml").write_text(alerts)
    (tmp_path / "prometheus.yml").write_text(
        "global: {evaluation_interval: 1s}\n" + (DEPLOY / "prometheus.yml").read_text()
        .replace("127.0.0.1:7421", server.admin).replace("15s", "1s"))
    address = f"127.0.0.1:{free_port()}"
    start_program("prometheus", f"--config.file={tmp_path}/prometheus.yml", "--log.level=error",
                  f"--storage.tsdb.path={tmp_path}/series", f"--web.listen-address={address}")
    wait_until_listening(address)

    def query(expression):
        answer = fetch(address, "/api/v1/query?query=" + urllib.parse.quote(expression))
        return answer.status == 200 and answer.json["data"]["result"]
    assert wait_for(lambda: query("dinger_swings_total"), "a scrape")[0]["value"][1] == "2"
    # A scrape that a busy machine made late raises an alert of its own, until the next one.
    while_up = 'ALERTS unless on() ALERTS{alertname="DingerDown"}'
    raised = wait_for(lambda: query(while_up), "an alert")
    assert [alert["metric"]["alertname"] for alert in raised] == ["DingerReloadFailed"]
