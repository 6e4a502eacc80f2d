"""Matches and bans go through JetStream, and every node comes to hold the same."""
import base64
import json
import shutil
import sqlite3
from contextlib import closing

from harness import PATIENCE_S, dinger, free_port, frozen, wait_for
from http_harness import SHORT_MATCH, admin, fetch, metrics, play_match, short_rules
from nodes import (STREAMS, banned, cluster_flags, exchange, feed_ids, finish_match, history_of,
                   match_on, prefix, read_feed, wait_until_agreed, wait_until_published)
from storage_helpers import back_up, readiness, restore, sql, verified
from write_stored_data import STORED, WITH_TICKETS


def replay(node, match):
    return fetch(node.web, "/api/matches/" + match)


def is_refused(node, address):
    return fetch(node.web, "/api/parks", source=address).status == 403


def generations(node):
    return sql(node.data, "SELECT generation FROM streams ORDER BY stream")


def wait_until_renewed(nodes, before):
    wait_for(lambda: all(new != old for node in nodes
                         for new, old in zip(generations(node), before)),
             "the new streams")


def test_a_drained_nodes_last_match_stays_in_history(start_nodes, tmp_path):
    front, leaver = start_nodes(*short_rules(tmp_path), count=2)
    host = leaver.create(public=True, stay=True, room_data="last")
    turn = host.start()["next"]["turn"]
    admin(leaver, "drain")
    host.swing(host.swing(turn)["next"]["turn"])
    match = host.expect("ended")["match"]
    host.expect("error", code="shutting_down")
    assert leaver.process.wait(PATIENCE_S) == 0 and "outbox_left" not in leaver.log()

    history = wait_until_agreed([front], [match])
    assert [team["match"] for team in history["boards"][1]] == [match]
    assert replay(front, match).json["events"] == host.events
    stored = json.loads(dinger("matches", "--json", "--data", leaver.data).stdout)
    assert history["feed"][0] == [stored]
    assert match in dinger("leaders", "--data", front.data).stdout
    assert "played on node" in dinger("replay", match, "--data", front.data).stderr
    assert verified(front.data)["turns"] == 0


def test_without_the_broker_a_node_serves_what_it_has_and_then_catches_up(start_nodes, broker,
                                                                          tmp_path):
    first, second = nodes = start_nodes(*short_rules(tmp_path), "--drain-s", 1, count=2)
    matches = [match_on(first, public=True)]
    cursor = wait_until_agreed(nodes, matches)["feed"][1]
    broker.kill()
    matches += [match_on(node, "Bo", public=True) for node in nodes]
    admin(first, "ban", "127.0.0.9")
    assert is_refused(first, "127.0.0.9") and readiness(first) == 200
    wait_for(lambda: fetch(second.web, "/api/leaderboard").json["stale_ms"] > 0, "staleness")
    boards = fetch(second.web, "/api/leaderboard").json
    assert {team["match"] for team in boards["teams"]} == {matches[0], matches[2]}
    assert feed_ids(second, cursor) == [] and replay(second, matches[0]).status == 503

    admin(first, "drain")
    assert first.process.wait(PATIENCE_S) == 0
    assert "1 summaries, 1 replays and 1 changes to bans" in first.log()
    assert readiness(first.start()) == 200 and metrics(first)["cluster_stale_seconds"] > 0
    broker.start()
    wait_until_agreed(nodes, matches)
    assert sorted(feed_ids(second, cursor)) == sorted(matches[1:])
    assert is_refused(second, "127.0.0.9")


def test_a_node_that_was_down_frozen_or_new_has_the_bans(start_nodes, start_server, broker):
    front, down, cold = start_nodes()
    admin(front, "ban", "127.0.0.8/31")
    wait_for(lambda: banned(down) and banned(cold), "the first ban")
    down.kill()
    with frozen(cold.process):
        admin(front, "ban", "127.0.0.5")
        admin(front, "unban", "127.0.0.9/31")
        wait_until_published(front)
    wait_for(lambda: banned(cold) == ["127.0.0.5"], "the thawed node")
    for node in (down.start(), start_server("--nats", broker.url), cold):
        assert is_refused(node, "127.0.0.5") and not is_refused(node, "127.0.0.8")


def test_a_server_that_joins_brings_its_history_and_can_leave_again(broker, start_server, tmp_path):
    data = tmp_path / "server0/data"
    data.mkdir(parents=True)
    with closing(sqlite3.connect(data / "dinger.db")) as database:
        database.executescript((STORED / "0.1.0.sql").read_text("utf-8"))
    (data / "bans.json").write_text(
        '{"bans": [{"address": "127.0.0.5"}, {"address": "10.0.0.0/8"}]}')
    broker.kill()
    old = start_server("--nats", broker.url, **WITH_TICKETS)
    assert fetch(old.web, "/readyz").json["code"] == "catching_up"
    broker.start()
    wait_for(lambda: readiness(old) == 200, "the bans")
    admin(old, "unban", "10.0.0.0/8")
    # A server on its own draws its prefix without asking anyone.
    while prefix(alone := start_server()) == prefix(old):
        alone.stop()
    own = play_match(alone).events[-1]["match"]
    alone.stop()
    alone.flags += ["--nats", broker.url]
    matches = [id for id, in sql(data, "SELECT id FROM matches WHERE finish AND node ISNULL")]
    wait_until_agreed([old, alone.start()], matches + [own])
    assert all(replay(alone, match).body == replay(old, match).body for match in matches)
    old.stop()
    assert banned(old.start()) == banned(alone) == ["127.0.0.5"]

    cursor = read_feed(alone)[1]
    broker.kill()
    unpublished = match_on(alone)
    alone.stop()
    alone.flags = []
    later = match_on(alone.start())
    assert feed_ids(alone, cursor) == [unpublished, later]


def test_lost_streams_are_filled_again_in_the_same_order(start_nodes, start_server, broker,
                                                         tmp_path):
    *stayers, leaver = nodes = start_nodes(*short_rules(tmp_path))
    matches = [match_on(node, public=True) for node in nodes * 2]
    admin(leaver, "ban", "127.0.0.5")
    history = wait_until_agreed(nodes, matches)
    replays = [replay(leaver, match).body for match in matches]
    leaver.stop()
    before = generations(leaver)
    broker.delete_streams()
    wait_until_renewed(stayers, before)
    fresh = start_server("--nats", broker.url)
    wait_for(lambda: history_of(fresh) == history, "the same history")
    assert replay(fresh, matches[2]).status == 503

    wait_until_renewed([leaver.start()], before)
    matches.append(match_on(fresh))
    wait_until_agreed([*nodes, fresh], matches)
    assert all(feed_ids(node, history["feed"][1]) == matches[-1:] for node in nodes)
    wait_for(lambda: not any(sql(node.data, "SELECT 1 FROM outbox") for node in nodes), "the rest")
    for node in nodes:
        node.kill()
    assert [replay(fresh, match).body for match in matches[:-1]] == replays


def test_a_broker_that_forgets_what_it_acknowledged_is_given_it_again(start_nodes, start_server,
                                                                      broker, tmp_path):
    witness, busy = nodes = start_nodes(count=2)
    matches = [match_on(witness)]
    wait_until_agreed(nodes, matches)
    busy.stop()
    broker.kill()
    shutil.copytree(broker.folder / "store", tmp_path / "earlier")
    broker.start()
    matches.append(match_on(witness))
    admin(witness, "ban", "127.0.0.5")
    wait_until_published(witness)
    witness.stop()
    broker.kill()
    shutil.rmtree(broker.folder / "store")
    shutil.copytree(tmp_path / "earlier", broker.folder / "store")
    broker.start()

    # The stream of matches grows past its old end, and that of the bans stays short.
    busy.start()
    matches += [match_on(busy), match_on(busy)]
    wait_for(lambda: len(feed_ids(busy)) == 3, "the new matches")
    witness.start()
    wait_for(lambda: banned(busy), "the ban")
    wait_until_agreed([*nodes, start_server("--nats", broker.url)], matches)
    assert replay(busy, matches[1]).status == 200


def test_a_match_that_a_restore_revives_keeps_its_first_ending(start_nodes, tmp_path):
    other, node = nodes = start_nodes(*short_rules(tmp_path), count=2)
    host = node.create(public=True, stay=True)
    turn = host.swing(host.start()["next"]["turn"])["next"]["turn"]
    backup = back_up(node, tmp_path / "backup.db")
    host.swing(turn)
    matches = [host.expect("ended")["match"]]
    history = wait_until_agreed(nodes, matches)
    node.stop()
    restore(node, backup)
    assert wait_until_agreed([node.start()], matches) == history
    admin(node, "close", host.joined["code"])
    matches.append(finish_match(node.create(rules=SHORT_MATCH, stay=True)))
    assert wait_until_agreed(nodes, matches)["feed"][0][0] == history["feed"][0][0]
    assert replay(node, matches[0]).json["events"] == host.events


def test_retention_reaches_the_streams_and_the_copies(start_nodes, broker):
    owner, other = nodes = start_nodes("--retention-days", 2, count=2)
    match = match_on(owner)
    wait_until_agreed(nodes, [match])
    configs = [broker.stream(name)["config"] for name in STREAMS]
    assert [config["max_age"] / 86400e9 for config in configs] == [0, 2, 2, 1]
    assert {config["num_replicas"] for config in configs} == {1}
    owner.stop()
    other.stop()
    sql(other.data, "UPDATE node SET running_ms = running_ms + 86400000")
    other.flags[-1] = "1"
    other.start()
    wait_for(lambda: not sql(other.data, "SELECT 1 FROM players"), "the copy to expire")
    wait_for(lambda: broker.stream("DINGER_EVENTS")["config"]["max_age"] == 86400e9, "the change")


def test_the_streams_get_more_replicas_when_more_brokers_come(start_broker, start_server):
    def replicas():
        return {brokers[0].stream(name)["config"]["num_replicas"] for name in STREAMS}

    routes = [f"nats://127.0.0.1:{free_port()}" for _ in range(3)]
    brokers = [start_broker(*cluster_flags(n, routes)) for n in range(2)]
    node = start_server("--nats", brokers[0].url)
    matches = [match_on(node)]
    wait_until_agreed([node], matches)
    assert replicas() == {2}
    start_broker(*cluster_flags(2, routes))
    wait_for(lambda: replicas() == {3}, "a third replica", 90)
    assert "stream_lost" not in node.log()


def test_damaged_records_are_skipped(start_nodes, broker):
    first, second = nodes = start_nodes(count=2)
    matches = [match_on(first)]
    admin(first, "ban", "127.0.0.5")
    wait_until_agreed(nodes, matches)
    link = broker.connect()
    for name in ("DINGER_MODERATION", "DINGER_MATCHES", "DINGER_KEYS"):
        stored = broker.ask(f"STREAM.MSG.GET.{name}", {"seq": 1}, PATIENCE_S)["message"]
        record = base64.b64decode(stored["data"])
        for body in [record[:length] for length in range(0, len(record), 3)] + [b"\xff" * 99]:
            link.write(b"PUB %s %d\r\n%s\r\n" % (stored["subject"].encode(), len(body), body))
    exchange(link, b"PUB dinger.1.matches.newer.kind 1\r\nx\r\n")
    history = wait_until_agreed(nodes, [*matches, match_on(second)])
    assert len(history["bans"]["bans"]) == 1 and "malformed records" in second.log()
