"""The packed npm package, installed in a fresh project, under Node and in Chromium."""
import functools
import http.server
import json
import os
import re
import shutil
import threading
from pathlib import Path

import pytest

from harness import AT_ONCE, ROOT
from outside_programs import play_out, run, vectors

PASSED = f"passed {len(vectors('plays'))} vectors and 2 matches"
DOCS_EXAMPLE = re.search(r"```js\n(.*?)```", (ROOT / "docs/engines.md").read_text(), re.DOTALL)[1]


@pytest.fixture
def project(tmp_path):
    version = json.loads((ROOT / "build/wasm/package.json").read_text())["version"]
    (tmp_path / "package.json").write_text('{"type": "module"}')
    run("npm", "install", "--offline", "--no-audit", ROOT / f"build/dinger-sim-{version}.tgz",
        cwd=tmp_path)
    return tmp_path


@pytest.fixture
def checks(project, server):
    """A module that runs check-package.mjs on the vectors and on two matches just played."""
    matches = []
    for room in ({"game": "derby", "park": "windy", "bats": "left", "batter_curve": 2},
                 {"game": "passing"}):
        player = server.create(rules={"outs": 100, "turns_max": 21, **AT_ONCE}, **room)
        assert len(play_out(player, room["game"])) == 21
        matches.append([player.joined, *player.events])
    shutil.copy(Path(__file__).with_name("check-package.mjs"), project)
    return f"""
        import {{ load }} from "dinger-sim";
        import {{ check }} from "./check-package.mjs";
        const data = {json.dumps({"vectors": vectors("plays"), "matches": matches})};
        const verdict = await check(load, data).catch(String);
    """


def test_under_node(project, checks):
    (project / "main.js").write_text(checks + "console.log(verdict);")
    assert run("node", "main.js", cwd=project).strip() == PASSED


def test_in_chromium(project, checks):
    # The picture holds back the page's load event, and so Chromium's exit, until the verdict.
    (project / "index.html").write_text(f"""<!doctype html><meta charset="utf-8"><img src="wait">
        <script type="importmap">
            {{"imports": {{"dinger-sim": "./node_modules/dinger-sim/index.js"}}}}
        </script>
        <script type="module">{checks} document.body.textContent = verdict; fetch("done");</script>
    """)
    done = threading.Event()

    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            if self.path == "/done":
                done.set()
            elif self.path == "/wait":
                done.wait(60)
            super().do_GET()

    handler = functools.partial(Handler, directory=project)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as web:
        threading.Thread(target=web.serve_forever, daemon=True).start()
        page = run("chromium", "--headless", "--disable-gpu", "--no-first-run", "--disable-sync",
                   "--disable-background-networking", "--disable-component-update",
                   *(["--no-sandbox"] if os.geteuid() == 0 else []),
                   f"--user-data-dir={project}/profile", "--dump-dom",
                   f"http://127.0.0.1:{web.server_port}/")
        web.shutdown()
    assert f"<body>{PASSED}</body>" in page


def test_docs_example_runs(project):
    (project / "main.js").write_text(DOCS_EXAMPLE)
    assert re.match(r"home_run [\d.]+ 100 \{", run("node", "main.js", cwd=project))


def test_types_describe_the_real_values(project):
    lines = [DOCS_EXAMPLE, 'import type * as D from "dinger-sim";']
    for vector in vectors("plays"):
        result = {key: value for key, value in vector["result"].items() if key != "path"}
        detail = "D.Pass" if "power" in result else "D.Hit" if "zone" in result else "{}"
        lines += [f"({json.dumps(result)}) satisfies D.Verdict & {detail};",
                  f"({json.dumps(vector['input'])}) satisfies D.Swing | D.Swipe;",
                  f"({json.dumps(vector['setup'])}) satisfies D.Setup;"]
    lines.append('import type * as Wire from "./node_modules/dinger-sim/messages.js";')
    lines += [f"({json.dumps(vector['json'])}) satisfies Wire.{vector['from'].title()}Message;"
              for vector in vectors("messages")]
    lines += ["// @ts-expect-error", 'sim.play({ zone: "great" });']
    (project / "main.ts").write_text("\n".join(lines))
    run(ROOT / "build/js-tools/node_modules/.bin/tsc", "--noEmit", "--strict", "--module",
        "nodenext", "--target", "es2022", "main.ts", cwd=project)
