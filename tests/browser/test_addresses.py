"""Where the pages are served, and the ways to them."""
import itertools

import pytest

from nodes import wait_until_acquainted
from page import ENTER
from relay import Relay
from test_history import finish_match


@pytest.mark.parametrize("strip", ["", "/Games/derby"], ids=["kept", "stripped"])
def test_every_page_works_under_a_path(start_backyard, page, strip):
    with Relay(strip=strip) as relay:
        root = f"http://{relay.address}/Games/derby"
        server = start_backyard("--public-url", root + "/")
        relay.upstream = server.web
        ann = server.create(public=True, rules={"turns_max": 1})
        assert ann.joined["watch_url"] == f"{root}/watch/{ann.joined['watch_code']}"

        page.open(relay.address, "/Games/derby")
        page.wait_text("#rooms", "Lobby")
        assert page.get("#rooms a", "href") == ann.joined["watch_url"]
        page.follow(lambda: page.type("#code", ann.joined["watch_code"] + ENTER))
        page.wait_text("#card", "Ann")
        ann.start()
        ann.swing(1, "miss")
        page.wait_text("#card", "Final score")
        page.follow(lambda: page.click("#card a"))
        page.wait_text("#status", "Replay")
        page.follow(lambda: page.click(".brand"))
        page.wait_text("#recent", "Ann")
        assert not [path for path in relay.paths if not path.startswith("/Games/derby")]

    page.watch(server.web, ann)
    page.wait_text("#card", "Final score")


def paste(page, text):
    page.run("document.getElementById('code').value = arguments[0];"
             "document.getElementById('watch-form').requestSubmit()", text)


def test_the_box_takes_a_code_or_link_as_people_send_it(server, page):
    code = server.create().joined["watch_code"]
    match, _ = finish_match(server, "Bo")
    link, spaced = f"http://example.test/watch/{code}", f"{code[:5]} - {code[5:]}".lower()
    pasted = dict.fromkeys([spaced, f" {link}?overlay=1 ", f"{link}.", f"({link})",
                            f"come watch {link} now", f"dinger watch {code}",
                            f"dinger watch --server playground:7420 {code.lower()}"],
                           f"/watch/{code}")
    pasted[f"look (http://example.test/replay/{match})."] = f"/replay/{match}"
    for text, path in pasted.items():
        page.open(server.web, "/")
        page.follow(lambda: paste(page, text))
        assert page.run("return location.pathname") == path, text

    page.open(server.web, "/")
    page.type("#code", "abc" + ENTER)
    page.wait_text("#code-problem", "10 characters, not 3")


def test_the_box_is_held_to_the_limit_on_wrong_guesses(start_backyard, page):
    server = start_backyard("--address-guesses-burst", 1)
    code = server.create().joined["code"]
    page.open(server.web, "/")
    guesses = (code[:2] + "".join(rest) for rest in itertools.permutations("23456789"))

    def is_refused():
        server.client().refused("join", code=next(guesses), name="Bo")
        paste(page, code)
        return "player code" not in page.wait(answer, "an answer")

    def answer():
        text = page.get("#code-problem", "textContent")
        return "Looking" not in text and text

    page.wait(is_refused, "a refusal, since a guess was made within the second")
    assert "Too many" in answer()


def test_the_box_tells_apart_the_codes_of_another_node(broker, start_server, page):
    front, other = nodes = [start_server("--nats", broker.url) for _ in range(2)]
    wait_until_acquainted(nodes)
    joined = other.create(stay=True).joined
    page.open(front.web, "/")
    paste(page, joined["code"][:2] + "22222222")
    page.wait_text("#code-problem", "No room")
    paste(page, joined["code"])
    page.wait_text("#code-problem", "That is a player code")
    page.follow(lambda: paste(page, joined["watch_code"]))
    page.wait_text("#card", "Ann")


def test_a_watch_page_does_not_keep_a_player_code(server, page):
    ann = server.create()
    page.open(server.web, f"/watch/{ann.joined['code']}")
    page.wait_text("#dead-end", "That is a player code")
    assert ann.joined["code"] not in page.run("return location.href + document.body.innerHTML")
    assert len(server.join(ann.joined["watch_code"]).joined["players"]) == 1


def test_a_near_miss_of_an_address_gets_a_page(server, page):
    code = server.create(public=True).joined["watch_code"]
    for path in ("/watch", "/index.html", "/no/such/thing"):
        page.open(server.web, path)
        page.wait_text("#rooms", "Lobby")
        assert bool(page.get("#code-problem", "textContent")) == (path == "/no/such/thing")
    page.follow(lambda: page.run("location = arguments[0]", f"/{code.lower()}"), to="/watch/")
    page.wait_text("#card", "Ann")
