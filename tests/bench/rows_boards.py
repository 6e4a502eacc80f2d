"""Boards, ranks and accounts through HTTP, with a million matches and 200,000 accounts."""

import http.client
import json
import statistics
import time

from rig import BUILD, Figure, row

QUERIES_A_KIND = 20


class Asker:
    def __init__(self, address, headers):
        self.address, self.headers = address, headers

    def ask(self, path, method="GET"):
        """The answer, and the milliseconds from connecting to its last byte."""
        began = time.perf_counter()
        connection = http.client.HTTPConnection(self.address)
        connection.request(method, path, headers=self.headers)
        response = connection.getresponse()
        body = response.read()
        took_ms = 1000 * (time.perf_counter() - began)
        connection.close()
        if response.status != 200:
            raise RuntimeError(f"{path}: {body.decode()}")
        return json.loads(body), took_ms

    def figures(self, label, paths, key, method="GET"):
        times_ms = []
        for path in paths:
            # The web port makes an address wait in proportion to its last answer.
            time.sleep(0.05)
            answer, took_ms = self.ask(path, method)
            if not answer[key]:
                raise RuntimeError(f"{path} has no {key}")
            times_ms.append(took_ms)
        return [Figure(f"{label}, median", statistics.median(times_ms), "ms", at_most=10),
                Figure(f"{label}, slowest", max(times_ms), "ms", at_most=10)]


@row("boards")
def boards(rig):
    data = rig.folder()
    stored = rig.figures_of(BUILD / "bench/boards", data, *["short"] * rig.short, cpu=None)
    server = rig.dingerd(data=data)
    token = (data / "admin.token").read_text().strip()
    web, admin = Asker(server.web, {}), Asker(server.admin, {"Authorization": f"Bearer {token}"})
    board, turns = "/api/leaderboard?", range(QUERIES_A_KIND)
    top, _ = web.ask(board)
    last = top["longest_total"] - QUERIES_A_KIND
    bottom, _ = admin.ask(f"{board}after={last}&limit={QUERIES_A_KIND}")
    accounts = [hit["account"] for hit in bottom["longest"]]
    days_ago = [1 + i % (5 if rig.short else QUERIES_A_KIND) for i in turns]
    days = [time.strftime("%F", time.gmtime(time.time() - 86400 * ago)) for ago in days_ago]
    parks = ["", "classic", "moon", "windy"] * (QUERIES_A_KIND // 4)
    leaders, _ = admin.ask(f"{board}limit={QUERIES_A_KIND}")
    return [
        Figure("matches", stored["matches"], at_least=1000000),
        Figure("accounts", stored["accounts"], at_least=200000),
        Figure("teams with a rank", top["team_total"]),
        Figure("stored for a match, without events",
               (data / "dinger.db").stat().st_size / stored["matches"], "bytes"),
        *web.figures("the top ten", (f"{board}park={park}" for park in parks), "teams"),
        *(figure for period in ("day", "week", "month") for figure in web.figures(
            f"a past {period}", (f"{board}period={period}&date={day}" for day in days), "teams")),
        *web.figures("100 rows near the bottom",
                     (f"{board}limit=100&after={last - 500 * (1 + i)}" for i in turns), "longest"),
        *web.figures("the last teams",
                     (f"{board}after={top['team_total'] - 500 * i - 10}" for i in turns), "teams"),
        *admin.figures("a rank near the bottom",
                       (f"{board}around={account}" for account in accounts), "longest_rank"),
        *admin.figures("an account", (f"/admin/accounts/{each}" for each in accounts), "matches"),
        *admin.figures("the busiest account", ("/admin/accounts/account-0" for _ in turns),
                       "games"),
        *admin.figures("perfect swings", (f"/admin/perfects?after={20 * i}" for i in turns),
                       "accounts"),
        *admin.figures("unranking a leader", (f"/admin/matches/{team['match']}/unrank"
                                              for team in leaders["teams"]), "ok", "POST"),
    ]
