"""The live page over a WebSocket, and over the event stream that plain HTTP from afar gets."""
import pytest

from browser import REMOTE_NAME
from page import ENTER, Page
from relay import Relay
from test_live import backyard

both_ways = pytest.mark.parametrize("host", ["127.0.0.1", REMOTE_NAME], ids=["socket", "stream"])


@pytest.fixture
def server(start_backyard):
    return start_backyard("--public-url", f"http://{REMOTE_NAME}")


@pytest.fixture
def relay(server):
    with Relay(server.web) as started:
        yield started


@pytest.mark.main_path
@both_ways
def test_a_broken_connection_misses_no_turn(server, relay, page, host):
    ann = backyard(server)
    ann.start()
    page.watch(f"{host}:{relay.port}", ann)
    assert any("/events" in path for path in relay.paths) == (host == REMOTE_NAME)
    ann.swing(1, "miss")
    page.wait_text("#log", "Strike 1")
    relay.up = False
    page.wait(lambda: relay.refusals, "a 502")
    ann.swing(2, "miss")
    ann.swing(3, "miss")
    relay.up = True
    page.wait_text("#outs", "1/2")
    assert page.texts("#log li") == ["Ann · Struck out", "Ann · Strike 2", "Ann · Strike 1"]
    assert not [path for path in relay.paths if "/api/matches" in path], "it did not resume"


@both_ways
def test_a_proxy_that_stops_forwarding_is_noticed(server, relay, page, host):
    ann = backyard(server)
    ann.start()
    page.hurry(5)
    page.watch(f"{host}:{relay.port}", ann)
    relay.stalled = True
    ann.swing(1, "miss")
    page.wait_text("#status", "Reconnecting")
    relay.stalled = False
    page.wait_text("#log", "Strike 1")
    page.wait_text("#status", "Live")


@both_ways
def test_seven_tabs_all_work(server, browser, page, host):
    ann = backyard(server)
    ann.start()
    ann.swing(1, "miss")
    # Windows are all in view at once. Of tabs, only the one in front is.
    kind = "tab" if host == REMOTE_NAME else "window"
    tabs = []
    for _ in range(7):
        tabs.append(Page(browser, beside=page, kind=kind))
        tabs[-1].resize(400, 300)
        tabs[-1].watch(server.web.replace("127.0.0.1", host), ann)
        tabs[-1].wait_text("#log", "Strike 1")
    ann.swing(2, "miss")
    for tab in tabs:
        tab.bring_forward()
        tab.wait_text("#log", "Strike 2")


@both_ways
def test_a_player_code_goes_into_no_address(server, relay, page, host):
    ann = backyard(server)
    page.open(f"{host}:{relay.port}", "/")
    page.type("#code", ann.joined["code"] + ENTER)
    if host == REMOTE_NAME:
        page.wait_text("#code-problem", "No room can be watched with that code")
    else:
        page.wait_text("#code-problem", "That is a player code")
        assert page.get("#code-problem a", "pathname") == f"/play/{ann.joined['code']}"
    assert ann.joined["code"] not in "".join([*relay.paths, server.log()])
    page.follow(lambda: page.type("#code", ann.joined["watch_code"] + ENTER))
    page.wait_text("#card", "1 of 4 seats")
