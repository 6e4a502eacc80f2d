"""Lobbies, turns and spectators, through a real server in the JSON dialect."""
import json
import time
import urllib.request

from harness import AT_ONCE, wait_for


def test_a_match_runs_to_its_outs_and_everyone_sees_the_same_events(server):
    ann = server.create(rules={"outs": 2, **AT_ONCE})
    bo = server.join(ann.joined["code"])
    fan = server.join(ann.joined["watch_code"])
    players = {client.joined["player"]: client for client in (ann, bo)}
    turn = ann.start()["next"]
    score = 0
    for zone in ["perfect"] * 4 + ["miss"] * 6:
        result = players[turn["player"]].swing(turn["turn"], zone, aim=-0.7)
        score += result["score"]
        assert ("path" in result) == (zone != "miss")
        assert result["team_score"] == score
        if not (turn := result["next"]):
            break
    ends = [client.expect("ended") for client in (ann, bo, fan)]
    assert ends[0]["reason"] == "outs"
    assert sum(player["score"] for player in ends[0]["players"]) == score
    assert ann.events[-len(fan.events):] == bo.events[-len(fan.events):] == fan.events
    first = fan.joined["seq"] + 1
    assert [event["seq"] for event in fan.events] == list(range(first, first + len(fan.events)))


def test_three_misses_are_an_out_and_bring_up_the_next_batter(server):
    ann = server.create(rules=AT_ONCE)
    bo = server.join(ann.joined["code"])
    ann.start()
    results = [ann.swing(turn, "miss") for turn in (1, 2, 3)]
    assert [(r["strikes"], r["outs"]) for r in results] == [(1, 0), (2, 0), (0, 1)]
    assert [r["next"]["player"] for r in results] == [1, 1, bo.joined["player"]]


def test_a_turn_that_runs_out_is_a_strike(server):
    ann = server.create(rules={"turn_ms": 50, "turns_max": 2, **AT_ONCE})
    ann.start()
    result = ann.expect("result")
    assert (result["outcome"], result["timed_out"], result["strikes"]) == ("strike", True, 1)
    assert ann.expect("ended")["reason"] == "turns"


def test_the_next_turn_opens_after_the_landing_and_the_pause(server):
    ann = server.create(rules={"pause_ms": 5000})
    ann.start()
    result = ann.swing(1)
    assert abs(result["next"]["opens_in_ms"] - (result["landing_s"] * 1000 + 5000)) < 12
    assert result["next"]["closes_in_ms"] == result["next"]["opens_in_ms"] + 20000
    assert ann.refused("swing", turn=2, zone="nice")["code"] == "too_early"


def test_a_rematch_keeps_the_hosts_choices_and_never_repeats_a_turn(server):
    ann = server.create(rules={"turns_max": 1, **AT_ONCE})
    first = ann.start()
    ann.swing(1)
    second = ann.start(park="MOON", rules={"outs": 5})
    assert (second["park"]["name"], second["next"]["turn"]) == ("moon", 2)
    assert (second["rules"]["turns_max"], second["rules"]["outs"]) == (1, 5)
    assert second["match"] != first["match"] and second["players"][0]["score"] == 0


def test_a_swing_sent_twice_counts_once_and_is_answered_twice(server):
    ann = server.create(rules=AT_ONCE)
    fan = server.join(ann.joined["watch_code"])
    ann.start()
    assert ann.swing(1) == ann.swing(1, "miss")
    ann.swing(2, "miss")
    fan.expect("result", turn=2)
    assert [event.get("turn") for event in fan.events] == [None, 1, 2]


def test_joining_mid_flight_gives_the_hit_and_then_the_very_next_event(server):
    ann = server.create(park="moon", rules=AT_ONCE)
    began_s = time.monotonic()
    ann.start()
    result = ann.swing(1)
    wait_for(lambda: server.join(ann.joined["watch_code"]).joined["hit"]["elapsed_ms"] >= 100,
             "the ball to be on its way")
    for code in ("watch_code", "code"):
        late = server.join(ann.joined[code])
        hit = dict(late.joined["hit"])
        assert 100 <= hit.pop("elapsed_ms") <= (time.monotonic() - began_s) * 1000
        assert {"type": "result", **hit} == result
        assert late.joined["team_score"] == result["team_score"]
        ann.send("ready", ready=code == "watch_code")
        assert late.expect("roster")["seq"] == late.joined["seq"] + 1


def test_a_watch_code_gives_no_seat_and_no_secret(server):
    ann = server.create(public=True)
    fan = server.join(ann.joined["watch_code"])
    assert fan.joined["role"] == "spectator"
    for type, fields in (("start", {}), ("swing", {"turn": 1, "zone": "nice"}), ("ready", {})):
        assert fan.refused(type, **fields)["code"] == "not_player"
    fan.send("list")
    seen = json.dumps([fan.joined, fan.expect("rooms")])
    assert ann.joined["code"] not in seen and ann.joined["token"] not in seen


def test_a_code_may_be_typed_as_it_was_heard(server):
    ann = server.create()
    code = ann.joined["code"].replace("0", "O").replace("1", "I").lower()
    assert server.join(f" {code[:5]}-{code[5:]}").joined["code"] == ann.joined["code"]


def test_the_host_kicks_locks_and_is_succeeded(server):
    ann = server.create(rules={"seats": 3})
    code = ann.joined["code"]
    bo, cy = server.join(code), server.join(code, "Cy")
    outsider = server.client()
    assert outsider.refused("join", code=code, name="Di")["code"] == "room_full"
    assert bo.refused("kick", player=1)["code"] == "not_host"
    assert ann.refused("kick", player=9)["code"] == "no_such_player"

    ann.send("kick", player=cy.joined["player"])
    assert cy.expect("error")["code"] == "kicked" and cy.wait_closed()
    assert outsider.refused("resume", token=cy.joined["token"])["code"] == "bad_token"
    ann.send("lock")
    bo.expect("roster", locked=True)
    assert outsider.refused("join", code=code, name="Di")["code"] == "room_locked"

    ann.send("leave")
    ann.wait_closed()
    assert [p["name"] for p in bo.expect("roster", host=bo.joined["player"])["players"]] == ["Bo"]
    bo.send("lock", locked=False)
    bo.expect("roster", locked=False)
    assert outsider.enter("join", code=code, name="Di").joined["player"] == 4


def test_a_killed_app_loses_its_turns_but_not_its_seat(start_server):
    server = start_server("--absent-ms", 2000)
    ann = server.create(rules={"turn_ms": 60000, **AT_ONCE})
    bo = server.join(ann.joined["code"])
    ann.start()
    ann.vanish()
    roster = bo.expect("roster")
    assert [p["connected"] for p in roster["players"]] == [False, True]
    turn = roster["next"]
    for _ in range(4):
        assert turn["player"] == bo.joined["player"]
        turn = bo.swing(turn["turn"], "miss")["next"]

    last_seq = bo.events[-1]["seq"]
    back = server.client().enter("resume", token=ann.joined["token"], epoch=ann.joined["epoch"],
                                 seq=ann.events[-1]["seq"])
    back.expect("roster", seq=last_seq + 1)
    assert back.joined is None and back.events[0] == roster


def test_a_match_that_everyone_leaves_is_abandoned_and_its_room_closes(start_server):
    server = start_server("--seat-hold-ms", 200)
    ann = server.create()
    fan = server.join(ann.joined["watch_code"])
    ann.start()
    ann.hang_up()
    assert fan.expect("roster")["next"] is None
    assert fan.expect("ended")["reason"] == "abandoned"
    assert fan.expect("error")["code"] == "room_closed"
    refusal = server.client().refused("join", code=ann.joined["code"], name="Bo")
    assert refusal["code"] == "no_such_room"


def test_a_repeated_request_gives_the_same_seat_and_token(server):
    first = server.create(request="0123456789abcdef")
    again = server.create(request="0123456789abcdef")
    assert first.expect("error")["code"] == "replaced"
    assert [again.joined[key] for key in ("code", "token", "player")] == \
        [first.joined[key] for key in ("code", "token", "player")]


def test_a_guessable_request_id_gives_nothing_to_another_address(server):
    first = server.create(request="1")
    other = server.client(source="127.0.0.2").enter("create", name="Ann", request="1")
    assert other.joined["code"] != first.joined["code"]
    assert server.create(request="1").joined["token"] == first.joined["token"]


def test_quick_join_fills_public_rooms_and_never_private_ones(server):
    private = server.create()
    public = server.create(public=True, rules={"seats": 2}, room_data="eu")
    lister = server.client()
    lister.send("list")
    [room] = lister.expect("rooms")["rooms"]
    assert (room["watch_code"], room["room_data"]) == (public.joined["watch_code"], "eu")
    hidden = room["id"][:3] + "1"
    assert lister.refused("quick_join", name="Di", room=hidden)["code"] == "no_such_room"

    codes = [server.client().enter("quick_join", name="Bo").joined["code"] for _ in range(3)]
    assert codes[0] == public.joined["code"]
    assert codes[1] == codes[2] not in (public.joined["code"], private.joined["code"])
    assert lister.refused("quick_join", name="Di", room=room["id"])["code"] == "room_full"


def test_the_games_own_data_and_emotes_are_passed_on_unread(server):
    odd = 'a "b"\n\\ \u00e9 \U0001f600'
    ann = server.create(name="\u674e\u660e", data=odd, room_data=odd)
    fan = server.join(ann.joined["watch_code"])
    assert fan.joined["room_data"] == fan.joined["players"][0]["data"] == odd
    assert fan.joined["players"][0]["name"] == "\u674e\u660e"
    ann.start()
    assert ann.swing(1, data=odd)["data"] == odd
    for _ in range(20):
        ann.send("emote", data=odd)
    assert fan.expect("emote") == {"type": "emote", "player": 1, "data": odd}
    assert ann.expect("error")["code"] == "rate_limited"


def test_churn_leaves_no_room_or_member_behind(start_server):
    server = start_server("--seat-hold-ms", 100)
    for round in range(12):
        ann = server.create(public=round % 2 == 0)
        others = [server.join(ann.joined[code]) for code in ("code", "watch_code")]
        if round % 3:
            ann.start()
        for index, client in enumerate([ann, *others]):
            if (round + index) % 2:
                client.send("leave")
            else:
                client.peer.disconnect()
        for client in (ann, *others):
            client.wait_closed()
            client.vanish()

    def at_baseline():
        with urllib.request.urlopen(f"http://{server.admin}/metrics") as answer:
            lines = answer.read().decode().splitlines()
        gauges = [line for line in lines
                  if line.startswith(("dinger_rooms", "dinger_members", "dinger_connections"))]
        return len(gauges) >= 3 and all(line.endswith(" 0") for line in gauges)
    # Memory is checked when the server stops: the sanitizer reports whatever was not freed.
    wait_for(at_baseline, "every room and member to be gone")
