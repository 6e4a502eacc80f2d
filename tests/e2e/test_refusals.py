"""Bad messages and full servers get a named error, and harm nobody else."""
import json

import pytest

from harness import AT_ONCE, frozen

SWING = {"type": "swing", "turn": 1, "zone": "perfect"}
BAD_FROM_A_PLAYER = [
    (b'{"type":"swing",', "bad_message", "line 1, column"),
    (b'{"type":"swing"} x', "bad_message", "column 18"),
    (b'{"turn":1}', "bad_message", '"type"'),
    (b"[1]", "bad_message", "object"),
    (b"", "bad_message", "empty"),
    (b'{"a":' * 40 + b"1" + b"}" * 40, "bad_message", "nested"),
    (b'{"type":"emote","data":"\xff"}', "bad_message", "UTF-8"),
    (b'{"type":"emote","data":"a\\u0000b"}', "bad_message", "\\u"),
    (b'{"type":"swing","turn":1,"zone":"nice","aim":1e999}', "bad_message", "aim"),
    (b'{"type":"swing","turn":1,"turn":2,"zone":"nice"}', "bad_message", "turn: is given twice"),
    ({"type": "bunt"}, "bad_message", "bunt"),
    ({**SWING, "zone": "sweet"}, "bad_message", "perfect, nice, sour"),
    ({**SWING, "aim": 1.5}, "bad_message", "aim: 1.5 is outside -1 to 1"),
    ({**SWING, "aim": "left"}, "bad_message", "aim: must be a number"),
    ({**SWING, "turn": 1.5}, "bad_message", "turn"),
    ({**SWING, "exit_mph": 110}, "bad_message", "exit_mph"),
    ({**SWING, "bat": [0] * 11}, "bad_message", "bat"),
    ({**SWING, "data": "x" * 129}, "bad_message", "data"),
    ({**SWING, "turn": 2}, "not_your_turn", "Turn 1"),
    ({"type": "throw", "turn": 1, "dx_px": 0, "dy_px": -300, "duration_ms": 180}, "wrong_game",
     "swing"),
    ({"type": "start"}, "wrong_phase", ""),
    ({"type": "create", "protocol": 1, "name": "Ann"}, "already_joined", ""),
]
CREATE = {"type": "create", "protocol": 1, "name": "Ann"}
BAD_FROM_A_STRANGER = [
    (b"hello", "bad_message", "begins with {"),
    ({**CREATE, "protocol": 2, "name": 5}, "bad_version", "speaks 1"),
    ({"type": "create", "name": "Ann"}, "bad_version", "protocol"),
    ({**CREATE, "name": ""}, "bad_message", "name"),
    ({**CREATE, "name": "A\x1b[2J"}, "bad_message", "control character"),
    ({**CREATE, "name": "x" * 65}, "bad_message", "64 bytes"),
    ({**CREATE, "game": "chess"}, "bad_message", "derby, passing"),
    ({**CREATE, "park": "mars"}, "no_such_park", "classic"),
    ({**CREATE, "rules": {"outs": 101}}, "bad_message", "rules.outs"),
    ({**CREATE, "rules": {"out": 3}}, "bad_message", 'did you mean "outs"'),
    ({**CREATE, "rules": {"judge": "client"}}, "bad_message", "judge"),
    ({**CREATE, "batter_curve": 3}, "bad_message", "batter_curve"),
    ({"type": "join", "protocol": 1, "name": "Bo", "code": "nope"}, "no_such_room", ""),
    ({"type": "resume", "protocol": 1, "token": "nope"}, "bad_token", ""),
    (SWING, "not_joined", ""),
]


def check_refusals(client, cases):
    for message, code, words in cases:
        client.send_bytes(message if isinstance(message, bytes) else json.dumps(message).encode())
        error = client.expect("error")
        assert error["code"] == code and words in error["message"], (message, error)


def test_a_refused_message_costs_neither_the_turn_nor_the_connection(server):
    ann = server.create(rules=AT_ONCE)
    bo = server.join(ann.joined["code"])
    ann.start()
    check_refusals(ann, BAD_FROM_A_PLAYER)
    assert bo.refused("swing", turn=1, zone="perfect")["code"] == "not_your_turn"
    assert ann.swing(1, "miss")["strikes"] == 1
    bo.expect("result")
    assert [event["type"] for event in bo.events] == ["started", "result"]


def test_a_stranger_may_try_again(server):
    stranger = server.client()
    check_refusals(stranger, BAD_FROM_A_STRANGER)
    assert stranger.enter("create", name="Ann").joined["role"] == "player"


def test_a_passing_room_names_what_is_wrong_with_a_throw(server):
    ann = server.create(game="passing")
    ann.start()
    throw = {"type": "throw", "turn": 1, "dx_px": 0, "dy_px": -300, "duration_ms": 180}
    check_refusals(ann, [({**throw, "dy_px": 0}, "bad_message", "_px"),
                         ({**throw, "duration_ms": 0}, "bad_message", "duration_ms"),
                         (SWING, "wrong_game", "throw")])
    ann.send(**throw)
    assert ann.expect("result")["outcome"] in ("complete", "out")


def test_a_swings_claim_to_a_score_counts_for_nothing(server):
    ann = server.create()
    ann.start()
    result = ann.swing(1, "sour", home_run=True, fair=True, distance_ft=600, score=600)
    assert (result["home_run"], result["score"]) == (False, 0)


def test_an_oversized_message_ends_only_its_own_connection(server):
    ann = server.create()
    bo = server.join(ann.joined["code"])
    bo.send("emote", data="x" * 50000)
    assert bo.expect("error")["code"] == "too_large" and bo.wait_closed()
    assert ann.start()["next"]["player"] == 1


def test_a_flood_of_messages_is_slowed_and_then_cut_off(server):
    ann = server.create()
    flooder = server.join(ann.joined["watch_code"])
    for _ in range(1000):
        flooder.send("sync", seq=1)
    assert flooder.expect("error")["code"] == "rate_limited" and flooder.wait_closed()
    assert ann.start()


@pytest.mark.parametrize("type, fields", [("list", {}), ("sync", {"seq": 999})])
def test_a_large_answer_costs_more_even_when_the_limit_is_low(start_server, type, fields):
    server = start_server("--messages-burst", 2, "--messages-per-second", 1)
    ann = server.create()
    ann.send(type, **fields)
    ann.expect("rooms", "mark")
    server.run_timers_for(1100)  # Long enough to earn back an ordinary message.
    assert ann.refused(type, **fields)["code"] == "rate_limited"


def test_turns_that_run_out_count_among_an_addresss_events(start_server):
    server = start_server("--address-events-burst", 10, "--address-events-per-second", 1)
    ann = server.create(rules={"outs": 30, "turn_ms": 1, "show_ms": 0})
    ann.start()
    ann.expect("ended")
    assert ann.refused("start")["code"] == "rate_limited"


def test_a_catch_up_that_would_overflow_the_backlog_is_a_snapshot(start_server):
    server = start_server("--backlog-bytes-max", 16384)
    ann = server.create(rules={"outs": 100, "show_ms": 0})
    ann.start()
    for turn in range(1, 41):
        last = ann.swing(turn)
    fan = server.join(ann.joined["watch_code"], epoch=ann.joined["epoch"], seq=2)
    assert fan.joined["seq"] == last["seq"]
    fan.send("sync", seq=2)
    fan.expect("joined")
    fan.send("sync", seq=last["seq"] - 1)
    assert fan.expect("result") == last


def test_a_full_server_says_so_to_spectators_first_and_lets_players_resume(start_server):
    server = start_server("--members-max", 20)
    ann = server.create()
    fans = [server.join(ann.joined["watch_code"]) for _ in range(18)]
    late = server.client()
    assert late.refused("join", code=ann.joined["watch_code"])["code"] == "server_full"
    server.join(ann.joined["code"])
    for fan in fans:
        fan.expect("roster")
    late.send("create", name="Cy")
    late.send("list")
    assert late.expect("error", "rooms").get("code") == "server_full"
    assert late.enter("resume", token=ann.joined["token"]).joined["player"] == 1


def test_a_guesser_is_throttled_and_locks_nobody_else_out(server):
    ann = server.create()
    guesser = server.client(source="127.0.0.9")
    wrong = (f"{ann.joined['code'][:2]}{number:08}" for number in range(100))
    codes = [guesser.refused("join", name="Eve", code=next(wrong))["code"] for _ in range(40)]
    assert codes[0] == "no_such_room" and codes.count("rate_limited") >= 10
    assert server.join(ann.joined["code"]).joined["role"] == "player"
    neighbour = server.client(source="127.0.0.9")
    assert neighbour.enter("join", name="Cy", code=ann.joined["code"]).joined["role"] == "player"

    codes = [server.client(source="127.0.0.9").refused("join", name="Eve", code=code)["code"]
             for code in wrong]
    assert "rate_limited" in codes
    neighbour = server.client(source="127.0.0.9").enter("resume", token=ann.joined["token"])
    assert neighbour.joined["player"] == 1


def test_limits_by_address_hold_unless_it_is_trusted(start_server):
    server = start_server("--address-connections-max", 3, "--address-rooms-burst", 2,
                          "--address-rooms-per-second", 1, "--trust", "127.0.0.7/32")
    clients = [server.client() for _ in range(3)]
    # They arrive together, so the address earns nothing back between them.
    with frozen(server.process):
        for client in clients:
            client.send("create", name="Ann")
    answers = [client.expect("joined", "error") for client in clients]
    assert [answer.get("message") for answer in answers].count(
        "Too many new rooms from this address.") == 1
    code = next(answer["watch_code"] for answer in answers if answer["type"] == "joined")
    assert "connections" in server.client().refused("join", code=code)["message"]
    for _ in range(5):
        server.client(source="127.0.0.7").enter("create", name="Ann")
