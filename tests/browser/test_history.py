"""The front page and replays."""
import pytest

from browser import Browser
from page import ENTER, Page

MARKUP = "<b>Ann</b>"


def finish_match(server, name, **fields):
    """Two home runs, and the end. Returns the match's id and the results."""
    player = server.create(name, park="backyard", rules={"turns_max": 2}, **fields)
    player.start()
    hits = [player.swing(turn) for turn in (1, 2)]
    return player.expect("ended")["match"], hits


def test_the_front_page_lists_what_is_public_and_nothing_else(server, page):
    finish_match(server, "Secret")
    match, hits = finish_match(server, MARKUP, public=True)
    server.create(game="passing", public=True)
    page.open(server.web, "/")
    page.wait_text("#recent", MARKUP)
    page.wait_text("#rooms", "Passing")
    assert len(page.texts("#rooms li")) == 2
    assert page.texts("#recent .amount") == [str(hits[-1]["team_score"])]
    assert page.get("#recent a", "href").endswith(f"/replay/{match}")
    assert "Secret" not in page.get("body", "innerHTML")

    page.follow(lambda: page.click("#rooms a:has(.ended)"))
    page.wait_text("#card", "Final score")


def test_the_leaderboards_follow_the_chosen_game(server, page):
    player = server.create(MARKUP, park="backyard", public=True)
    player.start()
    hit = player.swing(1)
    # Only a match under the server's own rules is ranked.
    for turn in range(2, 8):
        player.swing(turn, "miss")
    player.expect("ended")
    page.open(server.web, "/")
    page.wait_text("#teams", MARKUP)
    assert page.texts("#teams .amount") == [str(hit["score"])]
    assert page.texts("#longest .amount") == [f"{int(hit['distance_ft'])} ft"]
    assert "Backyard" in page.get("#park", "textContent")
    page.choose("#game", "passing")
    page.wait(lambda: not page.texts("#teams li, #longest li"), "the passing boards")


@pytest.mark.parametrize("typed", ["{spaced}", " http://example.test/watch/{code}?overlay=1 "])
def test_the_code_box_takes_a_code_as_people_give_it(server, page, typed):
    code = server.create().joined["watch_code"]
    page.open(server.web, "/")
    page.type("#code", "abc" + ENTER)
    page.wait_text("#code-problem", "10 characters, not 3")
    spaced = f"{code[:5]} - {code[5:]}".lower()
    page.follow(lambda: page.type("#code", typed.format(code=code, spaced=spaced) + ENTER))
    page.wait_text("#card", "Ann")


def test_a_private_match_replays_from_its_link_and_scrubs_both_ways(server, page):
    match, (first, second) = finish_match(server, "Ann")
    page.open(server.web, f"/replay/{match}")
    page.wait_text("#team-score", str(first["score"]))
    page.click("#play")

    page.scrub(0.15)
    in_flight = page.picture()
    assert 0 < int(page.texts("#distance")[0]) < first["distance_ft"]
    assert page.texts("#team-score, #position") == ["0", "Turn 1 of 2"]
    page.click("#next")
    assert page.texts("#team-score, #position") == [str(first["score"]), "Turn 2 of 2"]
    assert page.picture() != in_flight
    page.scrub(1)
    assert page.texts(".final-score") == [str(second["team_score"])]
    page.scrub(0.15)
    assert page.picture() == in_flight
    assert not page.texts("#card, #log li")


def test_reduced_motion_stills_the_camera_and_the_replay(server, page, tmp_path):
    def left_edge_at(page, share):
        page.scrub(share)
        return page.run("const canvas = document.getElementById('picture');"
                        "return canvas.getContext('2d')"
                        ".getImageData(0, canvas.height / 2, 60, 100).data.join()")

    match, _ = finish_match(server, "Ann")
    page.open(server.web, f"/replay/{match}")
    page.wait_text("#play", "Pause")
    page.click("#play")
    assert left_edge_at(page, 0) != left_edge_at(page, 0.2)
    with Browser(tmp_path, reduced_motion=True) as browser:
        still = Page(browser)
        still.open(server.web, f"/replay/{match}")
        still.wait_text("#status", "Replay")
        assert still.texts("#play") == ["Play"]
        assert left_edge_at(still, 0) == left_edge_at(still, 0.2)


def test_an_unknown_match_says_so(server, page):
    page.open(server.web, "/replay/" + "0" * 32)
    page.wait_text("#dead-end", "No match has this link")
