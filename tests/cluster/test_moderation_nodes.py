"""A ban or an erasure that one node takes reaches the others, and the broker's files."""
import pytest

from harness import wait_for
from http_harness import admin, ask_admin, short_rules
from moderation_helpers import (ACCOUNT, ERASED, TRACE, erase, mate, person, play_together, replay,
                                teams, traces, wait_until_erased)
from nodes import feed_ids, wait_until_agreed, wait_until_current, wait_until_published
from storage_helpers import back_up, restore, sql, verified
from write_stored_data import WITH_TICKETS


@pytest.fixture
def start_node(broker, start_server, tmp_path):
    return lambda: start_server("--nats", broker.url, *short_rules(tmp_path), **WITH_TICKETS)


def wait_until_gone(broker, *nodes):
    folders = [broker.folder, *(node.folder for node in nodes)]
    wait_for(lambda: not any(map(traces, folders)), "the last trace")
    wait_until_erased(*nodes)
    assert not any(map(traces, folders))


def test_a_ban_holds_on_every_node(start_node):
    front, owner, down = nodes = [start_node() for _ in range(3)]
    wait_until_current(nodes)
    wait_until_agreed(nodes, [play_together(owner)])
    host = owner.create(**mate(), stay=True)
    player = owner.join(host.joined["code"], **person())
    fan = front.join(host.joined["watch_code"], **person())
    sleeper = down.create(**person(), stay=True)
    down.kill()
    admin(front, "ban-account", ACCOUNT)
    player.expect("error", code="banned")
    fan.expect("error", code="banned")
    refusal = down.start().client().refused("resume", token=sleeper.joined["token"])
    assert refusal["code"] == "bad_token"
    for node in nodes:
        assert node.client().refused("create", name="any", **person())["code"] == "banned"
        assert teams(node) == []
    admin(owner, "unban-account", ACCOUNT)
    wait_for(lambda: all(map(teams, nodes)), "the rows to come back")


def test_an_erasure_needs_no_owner_and_keeps_the_order(start_node, broker):
    front, other, gone = nodes = [start_node() for _ in range(3)]
    matches = [play_together(node) for node in nodes]
    admin(gone, "ban-account", ACCOUNT, "zebedee cheats")
    admin(gone, "unban-account", ACCOUNT)
    admin(gone, "ban-account", ACCOUNT)
    wait_until_agreed(nodes, matches)
    order = feed_ids(front)
    gone.stop()
    assert traces(broker.folder)
    erase(front)
    wait_until_gone(broker, front, other)

    fresh = start_node()
    history = wait_until_agreed([front, other, fresh], matches)
    assert feed_ids(fresh) == order and len(history["bans"]["bans"]) == 1
    for match in matches:
        answer = replay(fresh, match)
        assert answer.json["events"][0]["players"][1]["name"] == ERASED and TRACE not in answer.body
    assert traces(fresh.folder) == [] and verified(other.data)["turns"] == 2


def test_what_comes_back_from_before_an_erasure_is_erased(start_node, broker, tmp_path):
    front, away = nodes = [start_node() for _ in range(2)]
    matches = [play_together(front)]
    wait_until_agreed(nodes, matches)
    backup = back_up(front, tmp_path / "backup.db")
    broker.kill()
    matches.append(play_together(away))
    ask_admin(away, "/admin/bans", "POST", {"account": ACCOUNT})
    away.kill()
    erase(front)
    broker.start()
    wait_until_gone(broker, front)
    away.start()
    wait_until_agreed(nodes, matches)
    wait_until_gone(broker, *nodes)

    admin(away, "unban-account", ACCOUNT)
    wait_until_published(away)
    front.stop()
    restore(front, backup)
    broker.delete_streams()
    front.start()
    wait_for(lambda: sql(front.data, "SELECT 1 FROM erasures"), "the erasure")
    wait_until_agreed(nodes, matches)
    wait_until_gone(broker, *nodes)
    matches.append(play_together(front))
    wait_until_agreed(nodes, matches)
    assert sorted(teams(away)) == [["Ann", ERASED], ["Ann", "zebedee"]]


def test_an_erasure_reaches_every_replica(three_brokers, start_server, tmp_path):
    urls = ",".join(broker.url for broker in three_brokers)
    nodes = [start_server("--nats", urls, *short_rules(tmp_path), **WITH_TICKETS) for _ in range(2)]
    matches = [play_together(node) for node in nodes]
    wait_until_agreed(nodes, matches)
    # Beside these, a broker has its log of replication, which no client can have overwritten.
    streams = [broker.folder / "store/jetstream/$G/streams" for broker in three_brokers]
    wait_for(lambda: all(map(traces, streams)), "the replicas")
    erase(nodes[0])
    wait_for(lambda: not any(map(traces, streams)), "the last trace")
    assert all(replay(node, match).status == 200 for node in nodes for match in matches)
