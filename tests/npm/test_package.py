"""The README's programs, the types and the three.js example, as a user meets them."""
import json
import re
import shutil

from harness import AT_ONCE
from outside_programs import EXAMPLES, run
from packages import IMPORT_MAP, NODE, TOOLS, check_types, install

DEFAULT_ADDRESS = "http://localhost:7420"
MISUSES = """
import { Client, type Match } from "dinger-client";
import type { ResultMessage } from "dinger-client/messages";
const room = await new Client("").create({ name: "Ann", rules: { seat_hold_ms: 1 }, tag: "eu" });
room.match satisfies Match;
room.on("result", (result, { confirmed }) => [result satisfies ResultMessage, confirmed]);
// @ts-expect-error
room.swing({ zone: "great" });
// @ts-expect-error
room.on("reslt", () => {});
// @ts-expect-error
(await room.once("ended")).outcome;
// @ts-expect-error
room.ball?.position().w;
// @ts-expect-error
(await new Client("").list({ open: true })).rooms[0].code;
"""


def readme_programs(project):
    readme = (project / "node_modules/dinger-client/README.md").read_text()
    return re.findall(r"```js\n(.*?)```", readme, re.DOTALL)


def run_program(project, program, server):
    (project / "play.mjs").write_text(program.replace(DEFAULT_ADDRESS, f"http://{server.web}"))
    return run(NODE, "play.mjs", cwd=project)


def test_alone_in_an_empty_folder_it_plays_a_match_by_its_readme(server, tmp_path):
    (tmp_path / "empty").mkdir()
    project = install(tmp_path / "empty", "dinger-client")
    assert [path.name for path in project.glob("node_modules/[!.]*")] == ["dinger-client"]
    program = readme_programs(project)[0]
    output = run_program(project, program, server)
    assert re.search(r"Turn 1: \w+\nTurn 2: \w+\nTurn 3: \w+\nAnn: \d+\n$", output), output
    (project / "play.mts").write_text(program)
    (project / "misuses.mts").write_text(MISUSES)
    check_types(project, "play.mts", "misuses.mts")


def test_the_readme_predicts_with_the_simulator(project, server):
    programs = readme_programs(project)
    assert re.match(r"predicted \{[^}]*\}\nsimulated \w+ \d+\n$",
                    run_program(project, programs[1], server))
    for number, program in enumerate(programs):
        (project / f"readme{number}.mts").write_text(program)
    check_types(project, *project.glob("readme*.mts"))


def test_the_readme_keeps_its_seat_across_a_reload(project, site, start_server, page):
    server = start_server("--origin", f"http://{site}")
    program = readme_programs(project)[2].replace("location.origin", f'"http://{server.web}"')
    (project / "reload.html").write_text(
        f'{IMPORT_MAP}<script type="module">{program} window.room = room;</script>')

    def load():
        page.open(site, "/reload.html")
        return page.wait(lambda: page.run("return window.room?.token"), "a seat")

    token = load()
    assert load() == token
    assert page.run("return room.match.players.length") == 1
    assert page.run("return room.leave()") is True
    assert page.run("return sessionStorage.length") == 0
    assert load() != token


def test_the_three_js_example_throws_a_pass(project, site, start_server, page, tmp_path):
    rules = tmp_path / "rules.json"
    rules.write_text(json.dumps({"game": "passing", **AT_ONCE}))
    server = start_server("--origin", f"http://{site}", "--rules", rules)
    shutil.copytree(EXAMPLES / "three", project, dirs_exist_ok=True,
                    ignore=shutil.ignore_patterns("node_modules", "package*.json"))
    for name in ("three", "@types"):
        (project / "node_modules" / name).symlink_to(TOOLS / name)
    shutil.copy(project / "main.js", project / "example.mjs")
    check_types(project, "--allowJs", "--checkJs", "--skipLibCheck", "example.mjs")
    main = project / "main.js"
    main.write_text(main.read_text().replace(DEFAULT_ADDRESS, f"http://{server.web}"))

    page.open(site, "/index.html")
    page.wait_text("#status", "Swipe up to throw")
    lister = server.client()
    lister.send("list", tag="three")
    fan = server.join(lister.expect("rooms")["rooms"][0]["watch_code"])
    page.run("onpointerdown = (down) => onpointerup = (up) =>"
             "    window.heldMs = up.timeStamp - down.timeStamp")
    page.drag((500, 500), (500, 200), step_ms=180)
    result = fan.expect("result")
    assert (result["dx_px"], result["dy_px"]) == (0, -300)
    assert abs(result["duration_ms"] - page.run("return heldMs")) < 1
    page.wait_text("#status", f"Complete, +{result['score']}" if result["target"] else "Incomplete")
