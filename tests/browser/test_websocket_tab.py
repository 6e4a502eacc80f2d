"""A real browser on /api/play."""
from http_harness import ask_admin

OPEN = """
const [url, request] = arguments;
window.link = new WebSocket(url);
link.onopen = () => link.send(JSON.stringify(request));
return new Promise((done) => {
    link.onmessage = (event) => done(JSON.parse(event.data).type);
    link.onclose = (event) => done(event.code);
});
"""
LEAVE = """
link.send('{"type":"leave"}');
return new Promise((done) => {
    link.onclose = (event) => done([event.code, event.reason, event.wasClean]);
});
"""


def test_a_page_whose_timers_and_handlers_cannot_run_stays_connected(start_server, page):
    server = start_server("--absent-ms", 3000)
    room = ask_admin(server, "/admin/rooms", "POST").json
    page.open(server.web, "/")
    join = {"type": "join", "protocol": 1, "code": room["code"], "name": "Bo"}
    assert page.run(OPEN, f"ws://{server.web}/api/play", join) == "joined"
    page.run("for (const end = Date.now() + 7000; Date.now() < end; );")
    assert page.run(LEAVE) == [1000, "left", True]
