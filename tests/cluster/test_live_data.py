"""Relays and changed data, as spectators on other nodes get them."""
import time

from http_harness import Stream


def test_relays_reach_those_who_ask_on_any_node(nodes):
    ann = nodes[0].create()
    nodes[0].join(ann.joined["code"])
    code = ann.joined["watch_code"]
    deaf_fan = nodes[1].join(code)
    fans = [nodes[1].join(code, relays=True), nodes[2].join(code, relays=True)]
    viewer = Stream(nodes[2].web, code, "?relays=1")
    viewer.expect("joined")

    # One that is sent before a node has asked for them is lost.
    def all_have_one():
        ann.send("relay", data="private", to=2)
        ann.send("relay", data="public")
        time.sleep(0.1)
        return all(fan.inbox for fan in fans)

    ann.wait(all_have_one, "a relay on each node")
    ann.send("set_data", room_data="night")
    for fan in fans:
        fan.wait(lambda: fan.events, "the roster")
        assert {message["data"] for message in fan.inbox if "data" in message} == {"public"}
    assert viewer.expect("relay") == {"type": "relay", "player": 1, "data": "public"}
    deaf_fan.wait(lambda: deaf_fan.events, "the roster")
    assert [message["room_data"] for message in deaf_fan.inbox] == ["night"]
    assert nodes[1].join(code).joined["room_data"] == "night"
