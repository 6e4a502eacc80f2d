"""Whether everything is in view, and can be read."""
import json

import pytest

from harness import AT_ONCE
from test_live import MARKUP, backyard
from test_play import accept

SCREENS = [(1280, 800), (390, 760), (844, 390)]
LONG_NAME = "Wolfeschlegelsteinhau"
# The box around the picture's pixels of one colour, as shares of its size.
FIND_COLOUR = """
const canvas = document.getElementById("picture");
const {width, height} = canvas;
const {data} = canvas.getContext("2d").getImageData(0, 0, width, height);
const box = {left: 1, right: 0, top: 1, bottom: 0};
for (let at = 0; at < data.length; at += 4) {
    if (arguments[0].some((level, channel) => Math.abs(data[at + channel] - level) > 2)) continue;
    const [x, y] = [at / 4 % width / width, at / 4 / width / height];
    if (arguments[1] && Math.abs(x - 0.5) > 0.1) continue;
    Object.assign(box, {left: Math.min(box.left, x), right: Math.max(box.right, x),
                        top: Math.min(box.top, y), bottom: Math.max(box.bottom, y)});
}
return box.left <= box.right ? box : null;
"""
# The boxes of a line's name, of its last words, and of the line.
LINE_BOXES = """
const line = document.querySelector(arguments[0]);
const words = new Range();
words.selectNode(line.lastChild);
return [line.querySelector(".name"), words, line].map((part) => part.getBoundingClientRect());
"""
NOTE_TEXTS = """
const pens = CanvasRenderingContext2D.prototype, fill = pens.fillText;
window.drawn = new Set();
pens.fillText = function (...all) { drawn.add(all[0]); fill.apply(this, all); };
"""
TARGET_RING, SCOREBOARD_BAND, DIRT, WALL = "ffb020", "c9333a", "c48a55", "0f4a3c"
FIRST_JERSEY = "2f7ff0"


def find_colour(page, colour, in_the_middle=False):
    return page.run(FIND_COLOUR, list(bytes.fromhex(colour)), in_the_middle)


def wall(distance_ft, height_ft):
    return [{"spray_deg": spray, "distance_ft": distance_ft, "height_ft": height_ft}
            for spray in (-45, 45)]


@pytest.fixture
def room_in(start_server, tmp_path):
    def make(park, **fields):
        (tmp_path / "odd.json").write_text(json.dumps({"name": "odd", **park}))
        server = start_server("--park", tmp_path / "odd.json")
        return server, server.create(park="odd", **fields)
    return make


def test_sixteen_players_and_the_play_by_play_are_in_view(server, page):
    host = backyard(server, LONG_NAME, seats=16, turns_max=2)
    for number in range(15):
        server.join(host.joined["code"], f"Player {number}")
    host.start()
    host.swing(1, "miss")
    page.watch(server.web, host)
    page.wait_text("#log", "Strike 1")
    for screen in SCREENS:
        page.resize(*screen)
        assert not page.cropped("#lineup li, #log li"), screen
    host.swing(2, "miss")
    for query in ("", "?overlay=1"):
        page.watch(server.web, host, query)
        page.wait(lambda: len(page.texts("#card td:first-child")) == 16, "the final card")
        for screen in SCREENS[:1] if query else SCREENS:
            page.resize(*screen)
            assert not page.cropped("#card td, .final-score"), (query, screen)


@pytest.mark.main_path
def test_a_narrow_page_shortens_a_name_and_nothing_else(server, page):
    page.resize(320, 568)
    player = backyard(server, "W" * 21)
    player.start()
    page.watch(server.web, player)
    player.swing(1)
    page.wait_text("#log", "Home run")
    assert not page.cropped("#bug .label, #tracker")
    label_right = page.box("#up-label")["x"] + page.get("#up-label", "scrollWidth")
    assert label_right < page.box("#outs")["x"]
    bug, tracker = page.box("#bug"), page.box("#tracker")
    assert tracker["x"] > bug["right"] or tracker["y"] > bug["bottom"]
    call_right = page.run("const range = new Range();"
                          "range.selectNode(document.querySelector('#log .name').nextSibling);"
                          "return range.getBoundingClientRect().right")
    assert call_right <= page.box("#log .story")["right"] + 1


@pytest.mark.parametrize("name", ["שלום עולם, שלום עולם 7!", MARKUP], ids=["rtl", "markup"])
def test_a_name_neither_cuts_nor_reorders_the_play_pages_words(server, page, name):
    page.resize(320, 568)
    ann = backyard(server, name)
    accept(page, server.web, ann)
    assert page.texts("#waiting bdi") == [name]
    ann.start()
    page.wait_text("#prompt", f"{name} is up")
    ann.send("emote", data="👏")
    page.wait_text("#emotes", f"{name} 👏")
    for line in ("#prompt", "#emotes li"):
        who, words, whole = page.run(LINE_BOXES, line)
        assert who["right"] <= words["left"] + 1 and words["right"] <= whole["right"] + 1, line


@pytest.mark.parametrize("park, colour", [
    ({"targets": [{"name": "far", "spray_deg": -44, "distance_ft": 600, "height_ft": 80,
                   "radius_ft": 40, "points": 500}]}, TARGET_RING),
    ({"scoreboard": {"spray_deg": 60, "distance_ft": 400, "width_ft": 90, "bottom_ft": 20,
                     "top_ft": 80}}, SCOREBOARD_BAND),
    ({"wall": wall(100, 300)}, WALL),
], ids=["target", "scoreboard", "tall wall"])
def test_all_of_a_park_is_in_the_picture(room_in, page, park, colour):
    server, ann = room_in({"wall": wall(330, 10), **park})
    page.watch(server.web, ann)
    box = find_colour(page, colour)
    assert box and 0.003 < min(box.values()) and max(box.values()) < 0.997


def test_the_infield_stops_at_a_near_wall(room_in, page):
    server, ann = room_in({"wall": wall(60, 4)})
    page.watch(server.web, ann)
    assert find_colour(page, DIRT, True)["top"] > find_colour(page, WALL, True)["top"]
    dirt, grass = page.box("#chart .dirt"), page.box("#chart .grass")
    assert dirt["y"] >= grass["y"] - 1


def test_a_straight_wall_and_a_step_are_marked_with_their_own_distances(room_in, page):
    points = [(-45, 400, False), (10, 400, True), (10, 300, False), (45, 300, False)]
    server, ann = room_in({"wall": [
        {"spray_deg": spray, "distance_ft": feet, "height_ft": 10, "straight": straight}
        for spray, feet, straight in points]})
    page.preload(NOTE_TEXTS)
    page.watch(server.web, ann)
    # The straight part is 400 cos 27.5° from the plate at -17.5°, and is marked at -22.5° and 0°.
    assert page.run("return [...drawn]") == ["400", "356", "372", "300"]


def test_a_target_is_labelled_with_the_distance_that_its_verdict_gives(room_in, page):
    server, ann = room_in(
        {"game": "passing", "passer": {"x_m": 0, "height_m": 0, "downfield_yd": 20},
         "targets": [{"name": "net", "x_m": 0, "height_m": 2, "downfield_yd": 37.7,
                      "radius_m": 9}]},
        game="passing", rules=AT_ONCE)
    page.preload(NOTE_TEXTS)
    ann.start()
    page.watch(server.web, ann)
    ann.send("throw", turn=1, dx_px=0, dy_px=-400, duration_ms=205)
    ann.expect("result", outcome="complete")
    assert "Ann · 18 yd" in page.wait_first("verdict")["text"]
    assert [text for text in page.run("return [...drawn]") if "yd" in text] == ["18 yd"]


def test_a_passer_in_the_pocket_is_drawn_and_measured_where_they_stand(room_in, page):
    server, ann = room_in(
        {"game": "passing", "pocket_width_m": 30, "pocket_depth_m": 30,
         "targets": [{"name": "net", "x_m": -12, "height_m": 2, "downfield_yd": 10,
                      "radius_m": 9}]},
        game="passing", rules={**AT_ONCE, "turns_max": 1})
    match = ann.start()["match"]
    ann.send("throw", turn=1, dx_px=0, dy_px=-400, duration_ms=400,
             passer_dx_m=-12, passer_dz_m=-12)
    yards = round(ann.expect("result", outcome="complete")["target_distance_ft"] / 3)
    page.preload(NOTE_TEXTS + "window.matchMedia = () => ({matches: true});")
    page.open(server.web, f"/replay/{match}")
    page.wait_text("#status", "Replay")
    page.run("drawn.clear()")
    page.click("#next")
    page.wait_text("#verdict", f"Ann · {yards} yd")
    assert [text for text in page.run("return [...drawn]") if "yd" in text][-1] == f"{yards} yd"
    assert 0 < find_colour(page, FIRST_JERSEY)["left"] < 0.3
