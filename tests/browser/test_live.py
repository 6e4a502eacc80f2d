"""The live page."""
import base64
import json
import time

import pytest

from harness import AT_ONCE, dinger
from relay import Relay

MARKUP = "<img src=x onerror=alert(1)>"
# The page and the test read the same clock, in whole milliseconds.
ROUNDING_S = 0.02


def backyard(server, name="Ann", **rules):
    return server.create(name, park="backyard", rules=rules)


def strike_out(player, first_turn):
    for turn in range(first_turn, first_turn + 3):
        player.swing(turn, "miss")


@pytest.mark.main_path
def test_a_derby_from_the_lobby_to_the_final_score(server, page):
    ann = backyard(server, outs=1)
    page.watch(server.web, ann)
    page.wait_text("#card", "1 of 4 seats")
    bo = server.join(ann.joined["code"])
    page.wait_text("#card", "Bo")
    match = ann.start()["match"]
    page.wait_text("#up-name", "Ann")
    assert page.texts("#place") == ["Backyard · Gravity 250%"]

    hit = ann.swing(1)
    page.wait_text("#team-score", str(hit["score"]))
    feet = int(hit["distance_ft"])
    assert page.wait_first("verdict")["text"] == f"Home run+{hit['score']}Ann · {feet} ft"
    assert page.texts("#distance") == [str(feet)]
    assert page.texts("#up-name") == ["Bo"]
    assert len(page.texts("#chart circle.success")) == 1

    bo.swing(2, "miss")
    page.wait(lambda: page.get("#strikes", "ariaLabel") == "1 strike", "a strike")
    bo.swing(3, "miss")
    bo.swing(4, "miss")
    page.wait_text("#card", "Unranked: a private room")
    assert page.texts("#card tr")[1:] == [f"Ann1 of 1{feet} ft{hit['score']}", "Bo0 of 3–0"]
    assert page.get("#card a", "href").endswith(f"/replay/{match}")


def test_a_quick_rematch_waits_for_the_final_card_to_be_read(server, page):
    ann = backyard(server, turns_max=1)
    ann.start()
    page.watch(server.web, ann)
    ann.swing(1, "miss")
    ann.swing(ann.start(park="tower", rules={"turns_max": 2})["next"]["turn"], "miss")
    page.wait_text("#card", "Final score")
    assert page.texts("#log li") == ["Ann · Strike 1"]
    page.wait_text("#place", "Tower")
    assert time.time() > page.wait_first("card")["at_s"] + 5
    page.wait_text("#verdict", "Strike 1")
    assert len(page.texts("#log li")) == 1 and not page.texts("#card")


def test_the_final_card_has_everyone_who_scored(server, page):
    ann = backyard(server, turns_max=2)
    bo = server.join(ann.joined["code"], "Ann")
    match = ann.start()["match"]
    page.watch(server.web, ann)
    first = ann.swing(1)
    ann.send("leave")
    bo.expect("roster", host=bo.joined["player"])
    second = bo.swing(2)
    server.join(ann.joined["code"], "Late")
    rows = sorted([("Ann (left)", str(first["score"])), ("Ann (2)", str(second["score"]))])

    def check_card():
        page.wait_text(".final-score", str(first["score"] + second["score"]))
        assert sorted(zip(page.texts("td:first-child"), page.texts("td:last-child"))) == rows

    check_card()
    page.watch(server.web, ann)
    check_card()
    page.open(server.web, f"/replay/{match}")
    page.wait_text("#status", "Replay")
    page.scrub(1)
    check_card()


def test_a_match_stored_without_its_leavers_still_adds_up(server, page):
    ann = backyard(server, turns_max=1)
    started, hit = ann.start(), ann.swing(1)
    ended = {**ann.expect("ended"), "players": []}
    page.open(server.web, "/")
    [row] = page.run("""const {afterEvent, freshMatch} = await import("/static/match.js");
        return [...arguments].reduce(afterEvent, freshMatch(arguments[0])).standings""",
                     started, hit, ended)
    assert (row["name"], row["score"], row["turns"], row["left"]) == ("Ann", hit["score"], 1, True)


def test_nothing_gives_the_result_away_before_the_ball_lands(server, page):
    ann = backyard(server, turns_max=1)
    ann.start()
    page.watch(server.web, ann)
    swung_s = time.time()
    hit = ann.swing(1)
    landed_s = swung_s + hit["landing_s"] - ROUNDING_S

    assert page.wait_first("card")["at_s"] > landed_s
    told_s = page.wait_first("verdict")["at_s"]
    assert told_s > landed_s
    # However late a busy machine draws it, the first frame after the landing has the verdict.
    due_s = page.wait_first("distance")["at_s"] + hit["landing_s"] + 2 * ROUNDING_S
    assert sum(due_s < begun_s < told_s for begun_s in page.run("return framesBegun_s")) <= 1
    spoken = page.wait_first("announcer")
    assert spoken["at_s"] > landed_s and spoken["text"].startswith("Ann: Home run. ")
    before, after = page.history("team-score")
    assert (before["text"], after["text"]) == ("0", str(hit["score"]))
    assert after["at_s"] > landed_s
    counter = [int(entry["text"]) for entry in page.history("distance")]
    assert len(counter) > 2 and counter == sorted(counter)


def test_a_passing_match(server, page):
    ann = server.create(game="passing", rules={**AT_ONCE, "outs": 1})
    ann.start()
    page.watch(server.web, ann)
    assert len(page.texts("#chart .goal")) == len(ann.joined["park"]["targets"])
    assert not page.texts("#strikes")

    ann.send("throw", turn=1, dx_px=0, dy_px=-400, duration_ms=205)
    caught = ann.expect("result", outcome="complete")
    assert page.wait_first("verdict")["text"].startswith(f"Complete+{caught['score']}Ann")
    assert page.texts("#distance-unit") == ["yd"]
    ann.send("throw", turn=2, dx_px=300, dy_px=0, duration_ms=900)
    page.wait_text("#log", "Incomplete")
    page.wait_text("#card", f"Final score{caught['score']}")


def test_joining_mid_flight_keeps_the_suspense_and_the_earlier_turns(server, page):
    ann = server.create(park="moon")
    ann.start()
    strike_out(ann, 1)
    swung_s = time.time()
    hit = ann.swing(4)
    assert hit["outcome"] == "home_run"
    page.wait(lambda: time.time() > swung_s + 1, "the ball to be well on its way")

    page.watch(server.web, ann)
    assert 100 < int(page.wait_first("distance")["text"].replace(",", "")) < hit["distance_ft"]
    page.wait(lambda: len(page.texts("#log li")) == 3, "the earlier turns")
    assert page.texts("#team-score, #outs, #lineup .amount") == ["0", "1/2", "0"]
    assert page.wait_first("verdict")["at_s"] > swung_s + hit["landing_s"] - ROUNDING_S
    assert page.texts("#team-score, #lineup .amount") == [f"{hit['score']:,}"] * 2
    assert len(page.texts("#log li")) == 4


def test_a_late_viewer_gets_no_points_from_either_of_two_balls_in_the_air(server, page):
    ann = server.create(park="moon")
    ann.start()
    hits = [ann.swing(1), ann.swing(2)]
    ann.swing(3, "miss")
    assert all(hit["score"] for hit in hits)
    page.watch(server.web, ann)
    assert page.wait_first("team-score")["text"] == "0"
    assert page.texts("#lineup .amount") == ["0"] and not page.texts("#log li")


def test_a_strike_behind_a_rolling_ball_is_listed(start_server, page, tmp_path):
    skimmer = {"launch_deg_min": 0, "launch_deg_max": 1}
    rules = tmp_path / "rules.json"
    rules.write_text(json.dumps({"game": "derby", **AT_ONCE, "zones": {"perfect": skimmer}}))
    server = start_server("--rules", rules)
    ann = server.create(park="moon")
    ann.start()
    swung_s = time.time()
    hit = ann.swing(1)
    page.wait(lambda: time.time() > swung_s + hit["landing_s"], "the ball to land")
    ann.swing(2, "miss")
    page.watch(server.web, ann)
    assert server.join(ann.joined["watch_code"]).joined["hit"], "the ball has stopped"
    page.wait(lambda: len(page.texts("#log li")) == 2, "both turns")
    assert "Strike" in page.texts("#log li")[0]


def test_the_play_by_play_is_whole_although_its_first_request_fails(server, page):
    ann = backyard(server, outs=20)
    ann.start()
    for turn in range(1, 33):
        ann.swing(turn, "miss")
    with Relay(server.web) as relay:
        relay.allows = lambda path: relay.refusals or not path.startswith("/api/matches/")
        page.watch(relay.address, ann)
        ann.swing(33, "miss")
        page.wait(lambda: len(page.texts("#log li")) == 33, "every turn")
        assert relay.refusals and not page.texts("#log-gap")


def test_a_match_is_shown_while_its_history_is_away(server, page):
    ann = backyard(server)
    ann.start()
    ann.swing(1, "miss")
    page.hurry(4)
    with Relay(server.web) as relay:
        relay.allows = lambda path: not path.startswith("/api/matches/")
        page.watch(relay.address, ann)
        ann.swing(2, "miss")
        page.wait_text("#log", "Strike 2")
        page.wait_text("#log-gap", "Trying again")
        relay.allows = lambda path: True
        page.wait(lambda: page.texts("#log li, #log-gap") == ["Ann · Strike 2", "Ann · Strike 1"],
                  "both turns")


def test_the_page_survives_a_server_restart(server, page):
    ann = backyard(server)
    ann.start()
    page.watch(server.web, ann)
    strike_out(ann, 1)
    page.wait_text("#outs", "1/2")

    server.kill()
    ann.vanish()
    page.wait_text("#status", "Reconnecting")
    server.start()
    ann = server.client().enter("resume", token=ann.joined["token"])
    page.wait_text("#status", "Live")
    hit = ann.swing(4)
    page.wait_text("#team-score", str(hit["score"]))
    assert page.texts("#outs") == ["1/2"]
    assert len(page.texts("#log li")) == 4


def test_the_back_button_returns_to_a_live_page(server, page):
    ann = backyard(server)
    ann.start()
    page.watch(server.web, ann)
    page.open(server.web, "/")
    ann.swing(1, "miss")
    page.follow(page.back)
    page.wait_text("#log", "Strike 1")
    assert page.texts("#status") == ["Live"]


def test_names_emotes_and_notices_stay_text(server, page):
    player = backyard(server, MARKUP, outs=1)
    page.watch(server.web, player)
    page.wait_text("#card", MARKUP)
    player.start()
    page.wait_text("#up-name", MARKUP)
    player.send("emote", data=f"{MARKUP}!")
    page.wait_text("#emotes", f"{MARKUP} {MARKUP}!")
    assert dinger("admin", "announce", MARKUP, "--data", server.data).returncode == 0
    page.wait_text("#notices", MARKUP)
    strike_out(player, 1)
    for place in ("#lineup", "#log", "#card table"):
        page.wait_text(place, MARKUP)
    assert MARKUP in page.wait_first("verdict")["text"]
    assert not page.run("return document.querySelector('main img')")


def test_a_wrong_code_and_a_closed_room_say_so(server, page):
    ann = backyard(server)
    page.open(server.web, "/watch/" + ann.joined["watch_code"][:2] + "22222222")
    page.wait_text("#dead-end", "No room has this watch code")
    page.watch(server.web, ann)
    assert dinger("admin", "close", ann.joined["code"], "--data", server.data).returncode == 0
    page.wait_text("#dead-end", "This room has closed")


def test_a_room_that_closes_mid_flight_still_shows_its_last_ball(server, page):
    ann = backyard(server)
    ann.start()
    page.watch(server.web, ann)
    swung_s = time.time()
    hit = ann.swing(1)
    assert dinger("admin", "close", ann.joined["code"], "--data", server.data).returncode == 0
    page.wait_text("#trouble", "This room has closed")
    assert page.wait_first("trouble")["at_s"] > swung_s + hit["landing_s"]
    page.wait_text("#card", f"Final score{hit['score']}The room was closed")
    assert page.wait_first("verdict")["text"].startswith("Home run")


def test_an_idle_page_draws_nothing_and_fits_a_phone(server, page):
    page.resize(360, 640)
    player = backyard(server, "W" * 24)
    player.start()
    page.watch(server.web, player)
    player.swing(1, "miss")
    page.wait_first("verdict")
    assert page.run("const root = document.documentElement;"
                    "return root.scrollWidth <= root.clientWidth")
    page.wait(lambda: not page.texts("#verdict *"), "the verdict to go")
    frames = page.run("return framesAsked")
    page.run("return letFramesPass(30)")
    assert page.run("return framesAsked") == frames


@pytest.mark.main_path
def test_the_overlay_is_transparent_around_its_graphics(start_backyard, page):
    server = start_backyard("--origin", "*")
    ann = backyard(server)
    ann.start()
    # Any document without a content policy can frame the page, over magenta.
    page.open(server.admin, "/metrics")
    page.run("""
        const frame = Object.assign(document.createElement("iframe"), {src: arguments[0]});
        frame.style = "position: fixed; inset: 0; width: 100%; height: 100%; background: #f0f";
        document.body.replaceChildren(frame);""", ann.joined["watch_url"] + "?overlay=1")

    def clear_share():
        png = base64.b64encode(page.screenshot()).decode()
        return page.run("""
            const image = new Image();
            image.src = "data:image/png;base64," + arguments[0];
            return image.decode().then(() => {
                const pen = new OffscreenCanvas(image.width, image.height).getContext("2d");
                pen.drawImage(image, 0, 0);
                const {data} = pen.getImageData(0, 0, image.width, image.height);
                const pixels = new Uint32Array(data.buffer);
                return pixels.filter((pixel) => pixel === 0xffff00ff).length / pixels.length;
            });""", png)

    page.wait(lambda: 0.75 < clear_share() < 0.93, "graphics on a clear ground")
    page.watch(server.web, ann, "?overlay=1")
    ann.swing(1, "miss")
    page.wait_text("#verdict", "Strike 1")
    assert page.texts("#up-name") == ["Ann"] and not page.texts("aside, header")
