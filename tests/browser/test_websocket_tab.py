"""A real browser on /api/play."""
from http_harness import ask_admin

OPEN = """
const [url, request, done] = arguments;
window.link = new WebSocket(url);
link.onopen = () => link.send(JSON.stringify(request));
link.onmessage = (event) => done(JSON.parse(event.data).type);
link.onclose = (event) => done(event.code);
"""
LEAVE = """
link.onclose = (event) => arguments[0]([event.code, event.reason, event.wasClean]);
link.send('{"type":"leave"}');
"""


def test_a_page_whose_timers_and_handlers_cannot_run_stays_connected(start_server, driver, page):
    server = start_server("--absent-ms", 3000)
    room = ask_admin(server, "/admin/rooms", "POST").json
    driver.get(f"http://{server.web}/")
    join = {"type": "join", "protocol": 1, "code": room["code"], "name": "Bo"}
    assert driver.execute_async_script(OPEN, f"ws://{server.web}/api/play", join) == "joined"
    driver.execute_script("for (const end = Date.now() + 7000; Date.now() < end; );")
    assert driver.execute_async_script(LEAVE) == [1000, "left", True]
