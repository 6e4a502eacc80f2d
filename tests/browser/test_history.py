"""The front page and replays."""
import itertools

import pytest

from browser import Browser
from harness import dinger
from http_harness import ask_admin
from nodes import wait_until_acquainted
from page import Page
from relay import Relay

MARKUP = "<b>Ann</b>"


def finish_match(server, name, **fields):
    """Two home runs, and the end. Returns the match's id and the results."""
    player = server.create(name, park="backyard", rules={"turns_max": 2}, **fields)
    player.start()
    hits = [player.swing(turn) for turn in (1, 2)]
    return player.expect("ended")["match"], hits


def said_of(page, selector):
    """What an empty list says in place of its rows."""
    return page.run("return document.querySelector(arguments[0]).dataset.empty", selector)


@pytest.mark.main_path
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
    page.open(server.web, "/?park=backyard")
    page.wait_text("#teams", MARKUP)
    assert page.texts("#teams .amount") == [str(hit["score"])]
    assert page.texts("#longest .amount") == [f"{int(hit['distance_ft'])} ft"]
    assert "Backyard" in page.get("#park", "textContent")
    page.choose("#period", "month")
    page.wait(lambda: page.run("return performance.getEntriesByType('resource')"
                               ".some(({name}) => name.includes('period=month'))"), "the month")
    page.wait_text("#teams", MARKUP)
    page.choose("#game", "passing")
    page.wait(lambda: not page.texts("#teams li, #longest li"), "the passing boards")


def ranked_match(server, name, park):
    """A strike, a home run and the rest of two outs. Returns the home run."""
    player = server.create(name, park=park, public=True)
    player.start()
    player.swing(1, "miss")
    hit = player.swing(2)
    for turn in itertools.count(3):
        if not player.swing(turn, "miss")["next"]:
            return hit


def test_the_board_opens_on_the_default_park_and_a_hit_leads_to_its_turn(server, page):
    ranked_match(server, "Neil", "moon")
    hit = ranked_match(server, "Ann", "backyard")
    ranked_match(server, "Bo", "classic")
    page.open(server.web, "/")
    page.wait_text("#teams", "Bo")
    assert page.texts("#teams .name") == ["Bo"]
    assert "under its own rules" in page.texts("#ranking")[0]
    page.choose("#park", "")
    page.wait_text("#teams", "Neil")
    page.choose("#park", "backyard")
    page.wait_text("#longest", "Ann")
    page.follow(lambda: page.click("#longest a"))
    page.wait_text("#position", "Turn 2 of")
    assert page.wait_first("verdict")["text"].startswith(f"Home run+{hit['score']}")


def test_the_chosen_board_is_never_given_other_rows(server, page):
    ranked_match(server, "Ann", "classic")
    with Relay(server.web) as relay:
        page.open(relay.address, "/")
        page.wait_text("#teams", "Ann")
        relay.stalled = True
        page.choose("#game", "passing")
        assert not page.texts("#teams li") and said_of(page, "#teams") == "Loading…"
        relay.stalled = False
        page.wait_text("#recent", "Ann")
        # With this, the browser must load the page again, and cannot keep it for Back.
        page.run("addEventListener('unload', () => {})")
        page.follow(lambda: page.click("#recent a"))
        del relay.paths[:]
        page.follow(page.back)
        page.wait(lambda: "No ranked" in said_of(page, "#teams"), "the board")
        assert page.get("#game", "value") == "passing"
        assert not [path for path in relay.paths if "game=derby" in path]


def test_recent_matches_are_marked_and_those_without_a_turn_are_left_out(server, page):
    ann = server.create(park="backyard", public=True, rules={"outs": 5})
    server.join(ann.joined["code"], "ann")
    ann.start()
    ann.swing(1, "miss")
    assert dinger("admin", "close", ann.joined["code"], "--data", server.data).returncode == 0
    for _ in range(21):
        quitter = server.create("Quitter", public=True)
        quitter.start()
        quitter.send("leave")
        quitter.wait_closed()
    page.open(server.web, "/")
    page.wait_text("#recent", "Ann, ann (2)")
    assert len(page.texts("#recent li")) == 1
    assert page.texts("#recent .mark") == ["Closed", "Unranked: house rules"]


def test_the_rooms_can_be_filtered_and_paged(server, page):
    for _ in range(51):
        ask_admin(server, "/admin/rooms", "POST", {"public": True})
    server.create(game="passing", public=True, rules={"seats": 1})
    page.open(server.web, "/")
    page.wait_text("#room-count", "50 of 52")
    page.click("#more")
    page.wait(lambda: len(page.texts("#rooms li")) == 52, "the second page")
    assert not page.texts("#more")
    page.choose("#room-game", "passing")
    page.wait(lambda: len(page.texts("#rooms li")) == 1, "the passing room")
    page.click("#room-open")
    page.wait(lambda: "fits" in said_of(page, "#rooms"), "no room")


def test_the_lists_say_when_a_cluster_cannot_complete_them(broker, start_server, page):
    front, other = nodes = [start_server("--nats", broker.url) for _ in range(2)]
    wait_until_acquainted(nodes)
    other.create(public=True, stay=True)
    page.hurry(15)
    page.open(front.web, "/")
    page.wait_text("#rooms", "Lobby")
    assert not page.texts(".note")
    other.kill()
    page.wait_text("#rooms-note", "1 server did not answer")
    broker.kill()
    page.wait_text("#boards-note", "the last minute may be missing")
    page.wait_text("#recent-note", "the last minute may be missing")


def test_a_paused_replay_steps_from_verdict_to_verdict(server, page):
    match, hits = finish_match(server, "Ann")
    page.open(server.web, f"/replay/{match}")
    page.wait_text("#play", "Pause")
    page.click("#play")
    page.scrub(0)
    for button, number in (("#next", 1), ("#next", 2), ("#previous", 1)):
        page.click(button)
        hit = hits[number - 1]
        assert page.texts("#team-score, #distance, .points, #position") == [
            str(hit["team_score"]), str(int(hit["distance_ft"])), f"+{hit['score']}",
            f"Turn {number} of 2"]


def test_a_replay_whose_first_request_fails_tries_again(server, page):
    match, _ = finish_match(server, "Ann")
    with Relay(server.web) as relay:
        relay.allows = lambda path: relay.refusals or not path.startswith("/api/matches/")
        page.open(relay.address, f"/replay/{match}")
        page.wait_text("#status", "Replay")
        assert relay.refusals


@pytest.mark.main_path
def test_a_private_match_replays_from_its_link_and_scrubs_both_ways(server, page):
    match, (first, second) = finish_match(server, "Ann")
    page.open(server.web, f"/replay/{match}")
    page.wait_seen("team-score", str(first["score"]))
    page.click("#play")

    page.scrub(0.15)
    in_flight = page.picture()
    assert 0 < int(page.texts("#distance")[0]) < first["distance_ft"]
    assert page.texts("#team-score, #position") == ["0", "Turn 1 of 2"]
    page.click("#next")
    assert page.texts("#team-score, #position") == [str(first["score"]), "Turn 1 of 2"]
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
