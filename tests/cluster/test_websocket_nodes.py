"""Where a cluster sends a client that has only WebSocket."""
from harness import free_port, wait_for
from http_harness import fetch
from nodes import wait_until_acquainted
from websocket_harness import WebClient, upgrade_headers


def test_a_page_follows_a_redirect_to_another_node(nodes):
    ann = nodes[0].create(stay=True)
    page = {"Origin": f"http://{nodes[1].web}"}
    lost = WebClient(nodes[1].web, headers=page)
    lost.send("join", code=ann.joined["code"], name="Bo")
    assert lost.expect("redirect")["websocket_url"] == f"ws://{nodes[0].web}/api/play"
    WebClient(nodes[0].web, headers=page).enter("join", code=ann.joined["code"], name="Bo")
    assert " ws: wss:;" in fetch(nodes[1].web, "/").headers["Content-Security-Policy"]
    for origin in page["Origin"][:-1], f"https://{nodes[1].web}":
        stranger = upgrade_headers(nodes[0].web, {"Origin": origin})
        assert fetch(nodes[0].web, "/api/play", headers=stranger).status == 403

    fan = WebClient(nodes[2].web).enter("join", code=ann.joined["watch_code"])
    assert ({node["websocket_url"] for node in fan.joined["nodes"]} ==
            {f"ws://{node.web}/api/play" for node in nodes[:2]})
    assert ann.start() == fan.expect("started")


def test_a_node_gives_the_url_by_which_others_reach_it(broker, start_server):
    flags = [[], ["--public-url", "https://derby.example:8443/one"],
             ["--listen", f"0.0.0.0:{free_port()}", "--advertise", "hidden.example:0"],
             ["--http", f"0.0.0.0:{(port := free_port())}", "--advertise", "open.example:0"]]
    nodes = [start_server("--nats", broker.url, *each) for each in flags]
    wait_until_acquainted(nodes)
    fan = nodes[0].join(nodes[0].create(stay=True).joined["watch_code"])
    urls = {node["key"]: node.get("websocket_url") for node in fan.joined["nodes"]}
    assert [urls[node.key] for node in nodes[1:]] == [
        "wss://derby.example:8443/one/api/play", None, f"ws://open.example:{port}/api/play"]
    assert ["websocket_hidden" in node.log() for node in nodes] == [False, False, True, False]

    assert "url_in_use" not in nodes[1].log()
    start_server("--nats", broker.url, *flags[1])
    wait_for(lambda: "url_in_use" in nodes[1].log(), "a warning")
