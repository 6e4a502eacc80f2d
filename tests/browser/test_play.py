"""The play page, beside players on ENet."""
import json

import pytest

from browser import REMOTE_NAME
from harness import AT_ONCE, dinger, free_port
from nodes import wait_until_acquainted
from page import ENTER, LEFT, RIGHT
from relay import Relay

PHONE = (390, 844)
# A real key cannot be timed on a busy machine, so these two carry their own times.
TIMED_SWING = """
const now = performance.now();
const { nextPitch } = await import(new URL("static/pitch.js", document.baseURI));
const swungMs = nextPitch(now, true, 0).dueMs + arguments[0];
for (const [type, atMs] of [["keydown", now], ["keyup", swungMs]]) {
    const event = new KeyboardEvent(type, {code: "Space"});
    dispatchEvent(Object.defineProperty(event, "timeStamp", {value: atMs}));
}
"""
# This pitch is called for ten minutes ahead, so it does not pass while a test is held up.
CALL_SLOW_PITCH = """
for (const type of ["keydown", "keyup"]) {
    const event = new KeyboardEvent(type, {code: "Space"});
    dispatchEvent(Object.defineProperty(event, "timeStamp", {value: performance.now() + 600000}));
}
"""
COUNT_SOUNDS = """
window.sounded = 0;
Object.defineProperty(BaseAudioContext.prototype, "state", {get: () => "running"});
const start = AudioScheduledSourceNode.prototype.start;
AudioScheduledSourceNode.prototype.start = function (...values) {
    sounded++;
    start.apply(this, values);
};
"""


def open_door(page, host, path="/play", name="Maya"):
    page.open(host, path)
    page.wait(lambda: not page.get("#door-fields", "disabled"), "the door")
    if name:
        page.type("#name", name)


def accept(page, host, player, name="Maya"):
    open_door(page, host, "/play/" + player.joined["code"], name)
    page.click("#accept")
    page.wait_text("#seats", "you")


def shown_code(page):
    page.wait_text("#room-code", "Code")
    return page.get("#invitation", "value").rsplit("/play/", 1)[1]


def wait_step(page, step):
    page.wait(lambda: page.texts(f"#pad[data-step={step}]"), f"the step {step}")


def pad_middle(page):
    box = page.box("#pad")
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def hold_space(page, ms):
    page.act("key", [{"type": "keyDown", "value": " "}, {"type": "pause", "duration": ms},
                     {"type": "keyUp", "value": " "}])


def bat_with_keys(page):
    page.press(RIGHT)
    hold_space(page, 800)


def bat_with_touch(page):
    x, y = pad_middle(page)
    page.drag((x, y), (x + 20, y), pointer="touch", step_ms=800)


def throw_with_keys(page):
    page.press(RIGHT)
    hold_space(page, 150)


def throw_with_touch(page):
    x, y = pad_middle(page)
    page.drag((x, y), (x + 15, y - 40), (x + 30, y - 80), pointer="touch", step_ms=30)


@pytest.mark.parametrize("game, pointer, play", [
    pytest.param("derby", "mouse", bat_with_keys, marks=pytest.mark.main_path),
    ("derby", "touch", bat_with_touch), ("passing", "mouse", throw_with_keys),
    pytest.param("passing", "touch", throw_with_touch, marks=pytest.mark.main_path)])
def test_a_match_from_the_door_to_a_rematch(start_server, tmp_path, page, game, pointer, play):
    rules = {"game": game, **AT_ONCE, "outs": 2, "turns_max": 6 if game == "derby" else 2}
    (tmp_path / "rules.json").write_text(json.dumps(rules))
    server = start_server("--rules", tmp_path / "rules.json")
    page.preload(COUNT_SOUNDS)
    if pointer == "touch":
        page.resize(*PHONE)
    open_door(page, server.web)
    page.click(f"#door-games [value={game}]", pointer)
    page.click("#create", pointer)
    bo = server.join(shown_code(page))
    bo.send("ready")
    page.wait_text("#waiting", "1 of 1 ready")
    page.click("#start", pointer)

    state = bo.expect("started")
    batters = []
    while turn := state["next"]:
        batters.append(turn["player"])
        if turn["player"] != bo.joined["player"]:
            wait_step(page, "aim")
            play(page)
        elif game == "derby":
            bo.send("swing", turn=turn["turn"], zone="miss")
        else:
            bo.send("throw", turn=turn["turn"], dx_px=1, dy_px=-30, duration_ms=300)
        state = bo.expect("result", turn=turn["turn"])
        assert not state.get("timed_out") and state.get("tilt", 1) > 0
    assert set(batters) == {1, 2}

    ended = bo.expect("ended")
    page.wait_text("#card", "Final score")
    assert page.texts("#card .final-score") == [str(ended["team_score"])]
    assert page.texts("#start") == ["Rematch"] and page.run("return sounded")
    page.click("#start", pointer)
    wait_step(page, "aim")


@pytest.mark.parametrize("late_ms, zone, aim, words", [
    (20, "perfect", -0.25, "Perfect!"), (80, "nice", -0.15, "60 ms late"),
    (-100, "sour", -0.45, "120 ms early")])
def test_timing_decides_the_zone_and_is_felt_at_once(server, page, late_ms, zone, aim, words):
    ann = server.create(public=True, park="backyard")
    accept(page, server.web, ann)
    assert ann.start()["next"]["sealed"]
    for turn in (1, 2, 3):
        ann.swing(turn, "miss")
    wait_step(page, "aim")
    page.press(LEFT + LEFT)
    assert words in page.run(TIMED_SWING + "return shout.textContent", late_ms)
    result = ann.expect("result", turn=4)
    assert (result["zone"], result["aim"]) == (zone, aim)


@pytest.mark.parametrize("game", ["derby", "passing"])
def test_a_ball_is_on_its_way_while_a_slow_link_holds_its_result(server, page, game):
    with Relay(server.web) as relay:
        open_door(page, relay.address)
        page.click(f"#door-games [value={game}]")
        page.click("#create")
        bo = server.join(shown_code(page))
        page.click("#start")
        wait_step(page, "aim")
        relay.stalled = True
        if game == "derby":
            page.run(TIMED_SWING, 20)
        else:
            throw_with_keys(page)
        wait_step(page, "wait")
        assert page.texts("#prompt") == ["In the air…"]
        relay.stalled = False
        assert bo.expect("result", turn=1)["path"]
        page.wait_text("#prompt", "Bo is up")


def test_a_pitch_that_is_let_by_is_a_strike_unless_the_page_is_left(server, page):
    open_door(page, server.web, name="Maya" + ENTER)
    bo = server.join(shown_code(page))
    page.click("#start")
    wait_step(page, "aim")
    assert page.run(CALL_SLOW_PITCH + "await letFramesPass(1); const during = pad.dataset.step;"
                    "dispatchEvent(new Event('blur')); await letFramesPass(1);"
                    "return [during, pad.dataset.step]") == ["pitch", "aim"]
    page.click("#pad")
    assert bo.expect("result", turn=1)["outcome"] == "strike"


def test_the_last_throw_guides_the_next_even_after_a_reload(server, page):
    ann = server.create(game="passing", rules={**AT_ONCE, "outs": 10})
    accept(page, server.web, ann)
    ann.start()
    ann.send("throw", turn=1, dx_px=0, dy_px=-30, duration_ms=300)
    wait_step(page, "aim")
    page.click("#pad")
    x, y = pad_middle(page)
    page.drag((x, y), (x - 30, y - 100), step_ms=30)
    thrown = ann.expect("result", turn=2)
    assert thrown["tilt"] < 0
    last = f"Last: {int(thrown['power'] + 0.5)}"
    page.wait_text("#gauge", last)
    page.reload()
    page.wait_text("#gauge", last)


def test_the_gauge_gives_the_distance_that_the_verdict_gave(server, page):
    ann = server.create(game="passing", rules=AT_ONCE)
    ann.start()
    ann.send("throw", turn=1, dx_px=0, dy_px=-400, duration_ms=205)
    caught = ann.expect("result", outcome="complete")
    missed = {**caught, "target": None, "distance_m": 20.9 * 0.9144}
    page.open(server.web, "/")
    assert page.run("""const {Throwing} = await import("/static/throwing.js");
        const throwing = new Throwing({myTurn: true, state: "joined", turn: {opens_in_ms: 0}});
        return [...arguments].map((result) => (throwing.settled(result), throwing.gauge.high))""",
                    caught, missed) == [f"{round(caught['target_distance_ft'] / 3)} yd", "21 yd"]


def test_a_ranked_quick_match_ends_on_a_card_that_outlives_a_reload(start_server, tmp_path, page):
    (tmp_path / "rules.json").write_text(json.dumps({"game": "derby", **AT_ONCE, "turns_max": 1}))
    server = start_server("--rules", tmp_path / "rules.json")
    open_door(page, server.web)
    page.click("#quick")
    bo = server.join(shown_code(page))
    page.click("#start")
    assert bo.expect("started")["next"]["sealed"]
    wait_step(page, "aim")
    page.run(TIMED_SWING, -200)
    page.wait_text("#card", "Maya0 of 1")
    assert "Unranked" not in page.texts("#card")[0]
    card = page.texts("#card")
    bo.send("leave")
    bo.wait_closed()
    page.reload()
    page.wait(lambda: page.texts("#card") == card, "the same card")


def test_a_guest_sees_the_final_score_even_if_the_rematch_starts_at_once(server, page):
    ann = server.create(rules={"turns_max": 1})
    accept(page, server.web, ann)
    ann.start()
    ann.swing(1, "miss")
    ann.start()
    assert "Final score" in page.wait_first("card")["text"]
    page.wait_text("#prompt", "is up")


def test_the_host_picks_the_game_and_park_and_kicks(server, page):
    open_door(page, server.web)
    page.click("#door-games [value=passing]")
    page.click("#create")
    page.wait_text("#place", "Gridiron")
    page.click("#lobby-games [value=derby]")
    page.wait_text("#parks", "Tower")
    namesake = server.join(shown_code(page), "MAYA")
    page.wait_text("#seats", "MAYA (2)")
    assert not page.texts("#lobby-games")
    page.click("#seats button")
    namesake.expect("error", code="kicked")
    page.click("#parks [value=tower]")
    page.click("#start")
    page.wait_text("#place", "Tower")


def test_quick_join_counts_down_and_trades_emotes_with_sound(server, page):
    page.preload(COUNT_SOUNDS)
    ann = server.create(public=True)
    open_door(page, server.web)
    page.click("#quick")
    page.wait_text("#waiting", "Waiting for Ann")
    page.click("#ready")
    page.wait_text("#waiting", "Starting in 2")
    page.click("#reactions button")
    assert ann.expect("emote")["data"] == "👏"
    page.wait(lambda: page.run("return sounded") == 1, "a sound")

    page.click("#mute")
    ann.send("emote", data="<b>hi</b>")
    page.wait_text("#emotes", "Ann <b>hi</b>")
    assert page.run("return sounded") == 1
    page.reload()
    page.wait(lambda: page.get("#mute", "ariaPressed") == "true", "the mute to be remembered")


def test_a_countdown_ends_in_the_park_that_the_host_chose(server, page):
    open_door(page, server.web)
    page.click("#quick")
    bo = server.join(shown_code(page))
    page.wait_text("#parks", "Tower")
    page.click("#parks [value=tower]")
    bo.send("ready")
    page.wait_text("#waiting", "Starting in")
    page.run("const now = performance.now.bind(performance); performance.now = () => now() + 29000")
    assert bo.expect("started")["park"]["name"] == "tower"


def test_the_invitation_is_copied_and_leads_in_through_any_node(broker, start_server, page):
    front, other = nodes = [start_server("--nats", broker.url) for _ in range(2)]
    wait_until_acquainted(nodes)
    ann = other.create(stay=True)
    accept(page, front.web, ann)
    page.reload()
    page.wait_text("#seats", "Mayayou")
    page.run("addEventListener('copy', ({target: {value, selectionStart, selectionEnd}}) =>"
             "    (window.copied = value.slice(selectionStart, selectionEnd)))")
    page.click("#share")
    assert page.wait(lambda: page.run("return window.copied"), "a copy") == ann.joined["play_url"]


def test_a_restart_during_a_pitch_costs_no_strike(server, page):
    open_door(page, server.web, name="Maya" + ENTER)
    code = shown_code(page)
    page.click("#start")
    wait_step(page, "aim")
    page.run(CALL_SLOW_PITCH)
    wait_step(page, "pitch")
    server.kill()
    page.wait_text("#trouble", "Reconnecting")
    server.start()
    wait_step(page, "aim")
    bo = server.join(code)
    page.run(TIMED_SWING, 20)
    assert bo.expect("result", turn=1)["zone"] == "perfect"


def test_an_idle_player_comes_back(server, page):
    ann = server.create(game="passing", rules={**AT_ONCE, "turn_ms": 200, "outs": 100})
    accept(page, server.web, ann)
    ann.start()
    page.wait(lambda: ann.send("ready") or page.texts("#back"), "the player to be idle")
    page.run("new MutationObserver(() => (window.wasBack ||= back.hidden && !deck.hidden))"
             ".observe(back, {attributes: true}); back.click()")
    page.wait(lambda: ann.send("ready") or page.run("return window.wasBack"), "a turn again")


@pytest.mark.main_path
def test_the_seat_outlives_a_reload_and_a_lost_link_and_its_secrets_stay_in(start_server, page):
    server = start_server("--log-level", "debug")
    ann = server.create(rules=AT_ONCE)
    code = ann.joined["code"]
    with Relay(server.web) as relay:
        accept(page, relay.address, ann)
        assert page.run("return location.href") == f"http://{relay.address}/play"
        ann.start()
        page.reload()
        page.wait_text("#prompt", "Ann is up")
        relay.up = False
        page.wait_text("#trouble", "Reconnecting")
        relay.up = True
        page.wait(lambda: not page.texts("#trouble"), "the link to be back")
        for turn in (1, 2, 3):
            ann.swing(turn, "miss")
        wait_step(page, "aim")
        assert len(page.texts("#order li")) == 2
        token = page.run("return Object.entries(sessionStorage)"
                         ".find(([key]) => key.startsWith('dinger-seat'))[1]")
        fetched = page.run("return JSON.stringify(performance.getEntriesByType('resource'))")
        for secret in (code, token):
            assert secret not in server.log() + fetched
        page.click("#leave")
        page.wait_text("#create", "Start a room")
        ann.wait(lambda: ann.expect("roster")["players"][-1]["name"] == "Ann", "a free seat")


def test_a_seat_that_was_given_up_is_offered_again(start_server, page):
    server = start_server("--seat-hold-ms", 100)
    ann = server.create()
    accept(page, server.web, ann)
    ann.inbox.clear()
    page.open(server.web, "/")
    ann.wait(lambda: len(ann.expect("roster")["players"]) == 1, "the seat to be given up")
    page.wait_text("#play-link", "Play now")
    page.follow(lambda: page.click("#play-link"))
    page.wait_text("#problem", "your seat was given up")
    page.click("#accept")
    page.wait_text("#seats", "Mayayou")


def test_refusals_are_in_plain_words(server, page):
    full, locked, ann = server.create(rules={"seats": 1}), server.create(), server.create()
    locked.send("lock")
    locked.expect("roster", locked=True)
    open_door(page, server.web, name="")
    page.click("#create")
    page.wait_text("#problem", "Give a name")
    page.type("#name", "Maya")
    for typed, words in (("abc", "10 letters"), ("2222222222", "No room has that code"),
                         (full.joined["play_url"], "Every seat"),
                         (locked.joined["code"].lower(), "closed to new players"),
                         (ann.joined["watch_code"], "only for watching")):
        page.type("#code", typed + ENTER)
        page.wait_text("#problem", words)
    page.type("#code", ann.joined["code"] + ENTER)
    page.wait_text("#seats", "you")
    ann.send("kick", player=2)
    page.wait_text("#problem", "removed")


def test_a_ticket_comes_from_the_fragment_and_leaves_the_address(start_server, tmp_path, page):
    secret = tmp_path / "secret"
    secret.write_text("s" * 40)
    server = start_server("--ticket-secret-file", secret)
    open_door(page, server.web, name="Maya" + ENTER)
    page.wait_text("#problem", "only players who have a ticket")

    def ticket(account, name):
        return dinger("ticket", "--secret", secret, "--player", account,
                      "--name", name).stdout.strip()
    code = server.create(ticket=ticket(1, "Ann")).joined["code"]
    page.run("location.hash = arguments[0]", f"code={code}&ticket={ticket(2, 'Zoe')}")
    page.wait_text("#accept", "Take a seat")
    assert "ticket" not in page.run("return location.href") and not page.texts("#name-field")
    page.click("#accept")
    page.wait_text("#seats", "Zoeyou")
    assert page.run("return location.hash") == ""


def test_a_room_starts_where_the_operator_allows_no_long_hold(start_server, page):
    server = start_server("--host-seat-hold-ms-max", 0)
    open_door(page, server.web, name="Maya" + ENTER)
    page.wait_text("#seats", "Maya")


def test_it_plays_under_a_path_and_from_afar_only_where_json_is_allowed(start_server, page):
    for flags in ([], ["--allow-json"]):
        host = f"{REMOTE_NAME}:{free_port()}"
        server = start_server("--http", host.replace(REMOTE_NAME, "127.0.0.1"),
                              "--public-url", f"http://{host}/derby", *flags)
        invitation = server.create().joined["play_url"]
        open_door(page, invitation.removeprefix("http://"), "", "Maya" + ENTER)
        page.wait_text(*(("#seats", "Maya") if flags else ("#problem", "only over https")))
    assert page.run("return location.pathname") == "/derby/play"
    assert page.get("#invitation", "value") == invitation
