#!/usr/bin/python3
"""Plays a derby in the JSON dialect. Usage: play.py [HOST:PORT [CODE]]

With a code it joins that room. Without one it makes a room and plays a short match alone.
"""

import json
import random
import sys
import time
from typing import Any

import enet  # type: ignore  # python3-enet ships no type information.


def play(server: str = "127.0.0.1:7420", code: str = "") -> None:
    name, _, port = server.partition(":")
    host = enet.Host(None, 1, 1, 0, 0)
    peer = host.connect(enet.Address(name.encode(), int(port or 7420)), 1)
    me = turn = 0
    swing_at: float | None = None

    def send(**message: Any) -> None:
        peer.send(0, enet.Packet(json.dumps(message).encode(), enet.PACKET_FLAG_RELIABLE))

    while True:
        event = host.service(10)
        if event.type == enet.EVENT_TYPE_CONNECT and code:
            send(type="join", protocol=1, name="Python", code=code)
        elif event.type == enet.EVENT_TYPE_CONNECT:
            send(type="create", protocol=1, name="Python", rules={"outs": 3, "turns_max": 5})
        elif event.type == enet.EVENT_TYPE_DISCONNECT:
            sys.exit(f"No connection to {server}. Is dingerd running there?")
        elif event.type == enet.EVENT_TYPE_RECEIVE:
            message = json.loads(event.packet.data)
            match message["type"]:
                case "error":
                    sys.exit(f"{message['code']}: {message['message']}")
                case "joined":
                    me = message.get("player", 0)
                    print("Watch at", message["watch_url"])
                    if not code:
                        send(type="start")
                case "result":
                    feet = int(message.get("distance_ft", 0))
                    print(f"Turn {message['turn']}: {message['outcome']}, {feet} ft")
                case "ended":
                    print("Final score:", message["team_score"])
                    send(type="leave")
                    host.flush()
                    return
            if "next" in message:
                due, swing_at = message["next"], None
                if due and due["player"] == me:
                    turn, swing_at = due["turn"], time.monotonic() + due["opens_in_ms"] / 1000

        if swing_at is not None and time.monotonic() >= swing_at:
            zone = random.choice(["perfect", "nice"])
            send(type="swing", turn=turn, zone=zone, aim=random.uniform(-1, 1))
            swing_at = None


if __name__ == "__main__":
    play(*sys.argv[1:3])
