"""Every kind of player in one match, across a kill -9 of the server."""
import json
import re
import shutil
import subprocess
from pathlib import Path

from http_harness import fetch
from packages import IMPORT_MAP, NODE

TURNS = 24


def test_four_kinds_of_player_agree_on_every_result(project, site, start_server, page, run):
    server = start_server("--origin", f"http://{site}")
    host = server.create(rules={"outs": 100, "turns_max": TURNS, "seats": 5, "show_ms": 200})
    code = host.joined["code"]
    fan = server.join(host.joined["watch_code"])
    shutil.copy(Path(__file__).with_name("player.mjs"), project)

    def script(name):
        return f"""import {{ play }} from "./player.mjs";
                   const report = await play("http://{server.web}", "{code}", "{name}");"""

    (project / "mixed.mjs").write_text(script("Node") + "console.log(JSON.stringify(report));")
    (project / "mixed.html").write_text(
        f'{IMPORT_MAP}<script type="module">{script("Chromium")} window.report = report;</script>')
    bots = [run("bots", code, "--server", server.game, "--transport", transport, "--count", 1,
                "--matches", 1, "--think-ms", 0, "--websocket-url", f"ws://{server.web}/api/play")
            for transport in ("udp", "websocket")]
    with subprocess.Popen([NODE, "mixed.mjs"], cwd=project, stdout=subprocess.PIPE) as node:
        try:
            page.open(site, "/mixed.html")
            host.wait(lambda: host.events and len(host.events[-1]["players"]) == 5, "the players")
            match = host.start()["match"]
            host.send("leave")
            fan.expect("result", turn=TURNS // 2)
            server.kill()
            server.start()
            reports = [page.wait(lambda: page.run("return window.report"), "the match's end"),
                       json.loads(node.communicate(timeout=30)[0])]
        finally:
            node.kill()

    stored = json.loads(fetch(server.web, f"/api/matches/{match}").body)["events"]
    results = [event for event in stored if event["type"] == "result"]
    assert len(results) == TURNS and not any(result.get("timed_out") for result in results)
    for half in (results[:TURNS // 2], results[TURNS // 2:]):
        assert len({result["player"] for result in half}) == 4
    for report in reports:
        events, first_seq = report["events"], report["first_seq"]
        seqs = [event["seq"] for event in events]
        assert seqs == list(range(first_seq, first_seq + len(events)))
        assert stored[-1]["type"] == "ended" and stored[-1] in events
        assert [event for event in events if event["type"] == "result"] == results
        assert report["reconnects"] >= 1 and set(report["balls"]) == {"simulated"}
    told = [(str(result["turn"]), str(result["team_score"]), str(result["outs"]))
            for result in results]
    for bot in bots:
        assert bot.process.wait(30) == 0
        output = bot.path.read_text()
        assert re.findall(r"^ *(\d+)  .* \[(\d+), (\d+) out\]$", output, re.MULTILINE) == told
        assert "Reconnected" in output
