"""In a cluster, each webhook is sent by the node on which its fact happened."""
from harness import wait_for
from http_harness import ask_admin, fetch, metrics, play_match
from nodes import play_in_order, wait_until_agreed
from webhook_harness import receiver

__all__ = ["receiver"]


def test_each_event_is_sent_by_one_node(start_nodes, broker, receiver):
    receiver.listen()
    nodes = start_nodes(*receiver.flags, count=2)
    matches = play_in_order(nodes, lambda node: play_match(node, stay=True).events[-1]["match"])
    feed = wait_until_agreed(nodes, matches)["feed"][0]
    assert [receiver.expect("match.ended", match=match)["body"]["data"]
            for match in matches] == feed
    expected = ["match_ended_" + match for match in matches]

    ask_admin(nodes[0], f"/admin/matches/{matches[1]}/unrank", "POST")
    expected.append(receiver.expect("match.unranked", match=matches[1])["id"])
    wait_for(lambda: fetch(nodes[1].web, "/api/matches/" + matches[1]).json["unranked"] == "admin",
             "the match's own node")

    broker.kill()
    alone = play_match(nodes[0], stay=True).events[-1]["match"]
    expected.append(receiver.expect("match.ended", match=alone)["id"])
    wait_for(lambda: not any(metrics(node)["webhooks_pending"] for node in nodes), "delivery")
    assert sorted(hook["id"] for hook in receiver.attempts) == sorted(expected)
