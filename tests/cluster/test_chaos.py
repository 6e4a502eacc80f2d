"""Three brokers and three nodes play under bots, while each part fails in turn.

CHAOS_ROUNDS adds that many failures, drawn from CHAOS_SEED. `make chaos-test` sets both.
"""
import os
import random
import signal

from harness import FAST_BIN, PATIENCE_S, frozen, wait_for
from http_harness import admin, metrics
from long_matches import fetch_when_available
from nodes import STREAMS, feed_ids, wait_until_agreed
from storage_helpers import sql, verified

ROUNDS = int(os.environ.get("CHAOS_ROUNDS", 0))
RULES = '{"turns_max": 3, "turn_ms": 2000, "show_ms": 100, "pause_ms": 100}'


def own_matches(node):
    return [id for id, in sql(node.data, "SELECT id FROM matches WHERE finish AND node ISNULL")]


def wait_for_matches(nodes, count=2):
    def ended():
        return sum(metrics(node)["matches_ended_total"] for node in nodes)
    wanted = ended() + count
    wait_for(lambda: ended() >= wanted, "play to go on", 90)


class Chaos:
    def __init__(self, brokers, start_node, start_bots):
        self.brokers, self.start_node, self.start_bots = brokers, start_node, start_bots
        self.nodes, self.drained, self.bots, self.bans = [], [], [], []
        for _ in range(3):
            self.add_node()

    def add_node(self):
        self.nodes.append(self.start_node())
        self.bots.append(self.start_bots(self.nodes[-1]))

    def play_without(self, node=None):
        """Matches end and a ban is made, whatever is missing."""
        others = [each for each in self.nodes if each is not node]
        self.bans.append(f"10.0.{len(self.bans) // 256}.{len(self.bans) % 256}")
        admin(others[len(self.bans) % len(others)], "ban", self.bans[-1])
        wait_for_matches(others)

    def leader(self, n):
        """The broker that leads one of the streams."""
        name = wait_for(lambda: self.brokers[0].stream(STREAMS[n % 3])["cluster"].get("leader"),
                        "a leader", 90)
        return self.brokers[int(name[1:])]

    def kill_node(self, n):
        node = self.nodes[n % len(self.nodes)]
        node.kill()
        self.play_without(node)
        node.start()

    def freeze_node(self, n):
        node = self.nodes[n % len(self.nodes)]
        with frozen(node.process):
            self.play_without(node)

    def kill_broker(self, n):
        broker = self.leader(n)
        broker.kill()
        self.play_without()
        self.wait_until_published()
        broker.start()

    def freeze_broker(self, n):
        with frozen(self.leader(n).process):
            self.play_without()

    def kill_all_brokers(self, _):
        for broker in self.brokers:
            broker.kill()
        self.play_without()
        for broker in self.brokers:
            broker.start()

    def delete_streams(self, n):
        self.brokers[n % 3].delete_streams()
        self.play_without()

    def wait_until_published(self):
        due = {match for node in self.nodes for match in own_matches(node)}
        wait_for(lambda: due <= set(feed_ids(self.nodes[0])), "the matches so far", 120)

    def replace_node(self):
        node = self.nodes.pop()
        node.process.send_signal(signal.SIGTERM)
        assert node.process.wait(4 * PATIENCE_S) == 0
        assert "outbox_left" not in node.log()
        self.drained.append(node)
        self.add_node()
        wait_for(lambda: metrics(self.nodes[-1])["swings_total"], "the new node's bots")
        self.play_without()


def test_every_node_ends_with_the_same_history(three_brokers, start_server, run, tmp_path):
    (tmp_path / "rules.json").write_text(RULES)
    urls = ",".join(broker.url for broker in three_brokers)
    chaos = Chaos(
        three_brokers,
        lambda: start_server("--nats", urls, "--rules", tmp_path / "rules.json"),
        lambda node: run("bots", "--server", node.game, "--public", "--count", 2, "--think-ms", 50))
    chaos.play_without()
    wait_for(lambda: all(three_brokers[0].stream(name)["config"]["num_replicas"] == 3
                         for name in STREAMS), "three replicas", 60)

    failures = [chaos.kill_node, chaos.freeze_broker, chaos.freeze_node, chaos.delete_streams,
                chaos.kill_broker]
    seed = int(os.environ.get("CHAOS_SEED", 1))
    chance = random.Random(seed)
    for failure in failures + chance.choices([*failures, chaos.kill_all_brokers], k=ROUNDS):
        print(f"seed {seed}: {failure.__name__}")
        failure(chance.randrange(6))
    chaos.wait_until_published()
    chaos.replace_node()

    for bots in chaos.bots:
        bots.process.send_signal(signal.SIGINT)
        bots.process.wait(PATIENCE_S)
    everyone = chaos.nodes + chaos.drained
    wait_for(lambda: not any(metrics(node)["matches_running"] for node in chaos.nodes),
             "the last matches", 90)
    history = wait_until_agreed(chaos.nodes, [id for node in everyone for id in own_matches(node)],
                                120)
    assert sorted(ban["address"] for ban in history["bans"]["bans"]) == sorted(chaos.bans)
    # The bots have the same names on every node, so they are one team with one row.
    assert history["boards"][1][0]["team_score"] == max(
        match["team_score"] for match in history["feed"][0] if match["ranked"])
    for node in everyone:
        assert verified(node.data, FAST_BIN)["turns"] > 0

    # With the others gone, the newest node can only have these from the stream.
    *others, fresh = chaos.nodes
    for node in others:
        node.process.send_signal(signal.SIGTERM)
        assert node.process.wait(PATIENCE_S) == 0
    for match in history["feed"][0]:
        events = fetch_when_available(fresh.web, "/api/matches/" + match["match"]).json["events"]
        assert [event["seq"] - events[0]["seq"] for event in events] == list(range(len(events)))
        assert (events[0]["match"], events[-1]["match"]) == (match["match"], match["match"])
        assert sum(event.get("score", 0) for event in events) == match["team_score"]
