"""The batter's aim, as the pages share and draw it."""
import json

import pytest

from harness import AT_ONCE
from page import RIGHT
from test_play import accept, wait_step

# Where the line's pixels are on average, from -0.5 (left) to 0.5; or 0 if there is no line.
AIM_LINE_X = """
const canvas = document.getElementById("picture");
const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
let count = 0, sum = 0;
for (let at = 0; at < data.length; at += 4) {
    if (data[at] !== 0xa0 || data[at + 1] !== 0xe6 || data[at + 2] !== 0xff) continue;
    count++;
    sum += (at / 4) % canvas.width;
}
return count > 20 ? sum / count / canvas.width - 0.5 : 0;
"""


def check_line_follows(page, batter):
    assert page.run(AIM_LINE_X) == 0
    for aim in (-1, 1):
        for data in ("secret words", "null", f'{{"aim":{aim},"note":"secret words"}}', '{"aim":9}'):
            batter.send("relay", data=data)
        page.wait(lambda: page.run(AIM_LINE_X) * aim > 0.01, "the line to turn")
    assert "secret" not in page.run("return document.documentElement.outerHTML")


def test_a_viewer_sees_the_aim_and_no_relay_as_text(server, page):
    ann = server.create()
    page.watch(server.web, ann)
    ann.start()
    check_line_follows(page, ann)


@pytest.mark.parametrize("game, turn", [
    ("derby", {"type": "swing", "zone": "perfect"}),
    ("passing", {"type": "throw", "dx_px": 0, "dy_px": -30, "duration_ms": 900})])
def test_a_player_sees_the_batters_aim_and_shares_their_own(server, page, game, turn):
    ann = server.create(game=game, rules={**AT_ONCE, "turn_ms": 600000})
    accept(page, server.web, ann)
    ann.start()
    check_line_follows(page, ann)
    ann.send(**turn, turn=1)
    wait_step(page, "aim")
    page.press(RIGHT)
    while json.loads(ann.expect("relay", player=2)["data"])["aim"] <= 0:
        page.press(RIGHT)
