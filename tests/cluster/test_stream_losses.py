"""What a backend and a new node meet after the broker has lost records."""
import contextlib
import shutil
import sqlite3

from harness import PATIENCE_S, wait_for
from http_harness import admin, ask_admin, fetch
from nodes import banned, exchange, feed_ids, match_on, wait_until_agreed, wait_until_published
from storage_helpers import readiness, sql


@contextlib.contextmanager
def forgetting(broker, stream):
    """The stream loses all that it is given within the block, as in a power cut."""
    folder = broker.folder / "store/jetstream/$G/streams" / stream
    earlier = broker.folder / "earlier"
    broker.kill()
    shutil.copytree(folder, earlier)
    broker.start()
    yield
    broker.kill()
    shutil.rmtree(folder)
    earlier.rename(folder)
    broker.start()


def test_no_page_of_the_feed_ends_between_two_matches_with_one_place(start_nodes, broker):
    witness, busy = nodes = start_nodes(count=2)
    matches = [match_on(witness)]
    wait_until_agreed(nodes, matches)
    busy.stop()
    with forgetting(broker, "DINGER_MATCHES"):
        matches.append(match_on(witness))
        wait_until_published(witness)
        witness.stop()
    matches.append(match_on(busy.start()))
    wait_until_published(busy)
    wait_until_agreed([witness.start(), busy], matches)

    read, cursor = [], 0
    while (page := ask_admin(busy, f"/admin/matches?limit=1&after={cursor}").json)["matches"]:
        read += [match["match"] for match in page["matches"]]
        cursor = page["cursor"]
    assert read == feed_ids(busy)


def test_lost_events_are_noticed_though_their_stream_has_grown_again(start_nodes, broker):
    owner, busy = nodes = start_nodes(count=2)
    wait_until_agreed(nodes, [match_on(owner)])
    busy.stop()
    with forgetting(broker, "DINGER_EVENTS"):
        lost = match_on(owner)
        wait_until_published(owner)
        owner.stop()
    match_on(busy.start())
    match_on(busy)
    wait_until_published(busy)
    owner.start()
    newest = {"last_by_subj": f"dinger.1.events.part.{lost}-0"}
    wait_for(lambda: "message" in broker.ask("STREAM.MSG.GET.DINGER_EVENTS", newest), "the events")
    owner.stop()
    wait_for(lambda: fetch(busy.web, "/api/matches/" + lost).status == 200, "the replay")


def test_a_new_node_is_not_ready_on_a_stream_that_still_lacks_the_bans(start_server, broker):
    old = start_server("--nats", broker.url)
    admin(old, "ban", "127.0.0.5")
    wait_until_published(old)
    # The old node is heard, but cannot fill its outbox again while its database is locked.
    with contextlib.closing(sqlite3.connect(old.data / "dinger.db")) as database:
        database.execute("BEGIN IMMEDIATE")
        assert broker.ask("STREAM.DELETE.DINGER_MODERATION", timeout_s=PATIENCE_S)["success"]
        fresh = start_server("--nats", broker.url)
        wait_for(lambda: sql(fresh.data, "SELECT 1 FROM streams WHERE stream = 0"), "the stream")
        assert banned(fresh) == [] and fetch(fresh.web, "/readyz").json.get("code") == "catching_up"
    wait_for(lambda: readiness(fresh) == 200, "the bans")
    assert banned(fresh) == ["127.0.0.5"]


def test_a_new_nodes_feed_skips_nothing_in_a_stream_that_was_filled_again(start_server, broker):
    old = start_server("--nats", broker.url)
    matches = [match_on(old)]
    wait_until_published(old)
    old.stop()
    broker.delete_streams()
    busy = start_server("--nats", broker.url)
    matches.append(match_on(busy))
    wait_until_published(busy)
    busy.stop()
    # These put a while between the newer match and the older, which comes last.
    exchange(broker.connect(), b"PUB dinger.1.matches.newer.kind 1\r\nx\r\n" * 30000)
    wait_until_agreed([old.start()], matches)

    fresh = start_server("--nats", broker.url)
    assert wait_for(lambda: feed_ids(fresh), "the feed") == matches


def test_a_match_past_retention_does_not_come_back(start_nodes, broker):
    old, other = start_nodes("--retention-days", 1, count=2)
    old.stop()
    old.flags = []
    match_on(old.start())
    old.stop()
    # Its running clock stood still for these two days, so it keeps the match.
    sql(old.data, "UPDATE matches SET ended_ms = ended_ms - ?1, wall_lead_ms = wall_lead_ms - ?1",
        2 * 86400000)
    old.flags = ["--nats", broker.url, "--retention-days", "1"]
    old.start()

    def has_read_it():
        (sequence, matches), = sql(other.data, "SELECT sequence, (SELECT count(*) FROM matches)"
                                               " FROM streams WHERE stream = 1") or [(0, 0)]
        assert matches == 0
        return sequence
    wait_for(has_read_it, "the summary")
    wait_until_published(old)
    assert len(feed_ids(old)) == 1
