"""Where the pages are served."""
import pytest

from page import ENTER
from relay import Relay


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
