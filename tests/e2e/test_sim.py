"""`dinger sim`, and the examples in the pages about the games."""
import json
import math
import re
import subprocess
from xml.etree import ElementTree

import pytest

from harness import FAST_BIN, ROOT, dinger

BELL = ("--exit-mph", 102, "--launch-deg", 28, "--spray-deg", -38)
THROW = ("--dx-px", 0, "--dy-px", -300, "--duration-ms", 180)
SWING = '{"exit_mph": 106, "launch_deg": 28, "spray_deg": -20}'
SVG = "{http://www.w3.org/2000/svg}"


def sim(*arguments, **options):
    done = dinger("sim", *arguments, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def results(*arguments, **options):
    return [json.loads(line) for line in sim(*arguments, **options).splitlines()]


def examples(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)


def saved(folder, content):
    path = folder / f"{len(list(folder.iterdir()))}.json"
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def test_report_is_plain_and_fits_a_terminal():
    report = sim(*BELL)
    assert report.startswith("HOME RUN: 382.9 ft, through the target bell, 882 points\n")
    assert "side view" in report and "top view" in report and report.count("X") == 3
    assert "\x1b" not in report and max(map(len, report.splitlines())) <= 80
    assert "35.44 m" in sim(*THROW)
    assert sim("--zone", "miss") == "Strike: a swing and a miss\n"


def test_options_reach_the_swing():
    hit, = results("--zone", "NICE", "--exit-mph", 120, "--launch-deg", 28, "--aim", 1, "--json",
                   "--batter-curve", 2, "--gravity", 0.5, "--bat", "1,-0.4,-0.6", "--park", "Moon")
    assert (hit["exit_mph"], hit["spray_deg"], hit["curve"]) == (120, 10, 2.88)
    assert (hit["gravity"], hit["adjusted"], hit["landing_s"]) == (1.05, True, 14)


@pytest.mark.parametrize("arguments", [BELL, THROW])
def test_the_documented_script_draws_the_compact_path(arguments):
    result, = results(*arguments, "--paths")
    scope = {"path": result["path"]}
    exec(examples("compact-path.md", "python")[0], scope)
    assert len(scope["points"]) == round(result["path_s"] * 60) + 1
    for drawn, compact, full in zip(scope["points"], result["compact_path"], result["full_path"],
                                    strict=True):
        assert math.dist(drawn, compact) < 1e-5 and math.dist(drawn, full) <= 0.05
    assert 0 < result["path_bytes"] <= 128


def test_documented_files_and_swings_give_what_the_page_says(tmp_path):
    files = examples("games.md", "json")
    rules, physics, park, corners, contact, swing, verdict, field, throw = files
    assert sim("--print-park") == park
    assert sim("--park", saved(tmp_path, park), *BELL, "--json") == sim(*BELL, "--json")
    smash, = results("--rules", saved(tmp_path, rules), "--exit-mph", 112, "--launch-deg", 32,
                     "--json")
    assert smash["score"] == 1430
    lines = swing + verdict.replace("\n", "")
    judging = saved(tmp_path, json.loads(contact) | {"judge": "client"})
    stated, claimed = results("--batch", "-", "--rules", judging, input=lines)
    assert (stated["outcome"], stated["score"]) == ("home_run", 399)
    assert (claimed["outcome"], claimed["distance_ft"], claimed["score"]) == ("home_run", 351, 1200)
    assert "backyard" in sim("--park", saved(tmp_path, field), *THROW)
    thrown, = results("--batch", "-", "--park", saved(tmp_path, field),
                      input=throw.replace("\n", ""))
    assert thrown["target"] == "tyre"
    assert results("--park", saved(tmp_path, field), "--velocity-m-s", "3.5,4,16", "--spin-rad-s",
                   "0,0,30", "--passer-m=-2,0", "--json") == [thrown]
    heavier, = results("--rules", saved(tmp_path, physics), *BELL, "--json")
    assert heavier["distance_ft"] < 370
    assert '"straight": true' in sim("--park", saved(tmp_path, corners), "--print-park")


def test_the_top_view_draws_a_straight_fence_and_both_ends_of_a_step(tmp_path):
    park = saved(tmp_path, examples("games.md", "json")[3])
    picture = ElementTree.fromstring(sim("--park", park, *BELL, "--svg", "-"))
    shapes = [[tuple(map(float, pair.split(","))) for pair in shape.get("points").split()]
              for shape in picture.iter(f"{SVG}polygon")]
    *wall, plate = max(shapes, key=len)
    feet = [math.dist(plate, spot) * 345 / math.dist(plate, wall[0]) for spot in wall]
    assert [feet[18], feet[35], feet[36]] == pytest.approx([362.8, 421.17, 400], abs=0.5)


def test_a_comparison_plays_the_same_swings_on_both_sides(tmp_path):
    heavy = saved(tmp_path, {"physics": {"drag_per_m": 0.00517}})
    rows = results("--compare-rules", heavy, "--swings", 40, "--aim", 0.5, "--seed", "a", "--json")
    assert [row["zone"] for row in rows] == ["perfect", "nice", "sour"]
    for row in rows:
        for side, rules in (("a", ()), ("b", ("--rules", heavy))):
            hits = results("--batch", "-", "--seed", "a", *rules,
                           input=f'{{"zone": "{row["zone"]}", "aim": 0.5}}\n' * 40)
            means = [sum(hit[key] for hit in hits) / 40
                     for key in ("home_run", "distance_ft", "score")]
            assert list(row[side].values()) == pytest.approx(means, abs=0.006)
    same, = results("--rules", heavy, "--park", "tower", "--compare-park", "tower", "--zone",
                    "nice", "--swings", 50, "--json")
    assert same["a"] == same["b"]
    assert sim("--compare-park", "tower", bin=FAST_BIN) == examples("games.md", "text")[0]
    for arguments, reason in ((("--compare-park", "gridiron"), "is for passing"),
                              (("--compare-rules", heavy, *BELL), "draws each exit speed"),
                              (("--swings", 5, *BELL), "--swings needs")):
        done = dinger("sim", *arguments)
        assert done.returncode == 2 and reason in done.stderr


def test_documented_commands_run(tmp_path):
    subprocess.run(["/bin/sh", "-ec", "".join(examples("games.md", "sh"))], cwd=tmp_path,
                   env={"PATH": str(FAST_BIN)}, capture_output=True, check=True)


def test_every_built_in_place_prints_as_a_file_that_reads_back(tmp_path):
    names = [line.split()[0] for line in sim("--list-parks").splitlines()]
    assert names == ["classic", "windy", "tower", "thin-air", "moon", "gridiron"]
    for name in names:
        text = sim("--park", name, "--print-park")
        assert sim("--park", saved(tmp_path, text), "--print-park") == text


def test_a_rules_file_picks_the_passing_flight(tmp_path):
    rules = saved(tmp_path, {"game": "passing", "flight": "basic"})
    line = '{"type": "throw", "dx_px": 0, "dy_px": -300, "duration_ms": 180}'
    assert results("--batch", "-", "--rules", rules, input=line)[0]["distance_m"] == 31.64


def test_a_batchs_seed_repeats_its_draw():
    first, second = results("--batch", "-", input='{"zone": "sour", "data": "a"}\n' * 2)
    assert first["exit_mph"] != second["exit_mph"] and second.pop("data") == "a"
    assert results("--zone", "sour", "--seed", second["seed"], "--json") == [second]


def test_a_batch_reads_files_as_people_save_them(tmp_path):
    clean = sim("--batch", "-", input=f'{SWING}\n{{"zone": "nice"}}\n')
    for end in ("\r\n", "\r", "\n \n"):
        path = tmp_path / "swings.jsonl"
        path.write_bytes(f'\ufeff{SWING}{end}{{"Zone": "Nice"}}'.encode())
        assert sim("--batch", path) == clean


@pytest.mark.parametrize("text, format", [
    ("exit_mph,launch_deg\n100,28\n101,29\n", "CSV"),
    ("\ufeff\r\nMy swings\r\nexit_mph;launch_deg\r\n100;28\r\n", "CSV"),
    (json.dumps([{"zone": "nice"}] * 3, indent=2), "a JSON array"),
    (json.dumps([{"zone": "nice"}] * 1000), "a JSON array"),
    (json.dumps({"zone": "nice"}, indent=2), "JSON spread over several lines"),
], ids=range(5))
def test_a_batch_in_another_format_gets_one_message(text, format):
    done = dinger("sim", "--batch", "-", input=text)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert f"this is {format}" in done.stderr and "JSON Lines" in done.stderr


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("lead", ["", "\r\n"], ids=["at once", "after a blank line"])
def test_a_batch_in_utf_16_is_named(tmp_path, encoding, lead):
    path = tmp_path / "swings.jsonl"
    path.write_bytes(f"{lead}{SWING}\r\n".encode(encoding))
    done = dinger("sim", "--batch", path)
    assert (done.returncode, done.stdout) == (2, "") and "this is UTF-16" in done.stderr


def test_bad_lines_are_named_and_keep_their_place():
    lines = [SWING, "", '{"exit_mhp": 1}', "{", '{"exit_mph": 900, "launch_deg": 1}', " " * 9000,
             '{"launch_deg": 1}', '{"dx_px": 1}', '{"zone": "nice", "bat": %s}' % ([0] * 11),
             f"[{SWING}]", SWING]
    done = dinger("sim", "--batch", "-", input="\r\n".join(lines))
    output = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.returncode == 2 and output[0] == output[-1] and output[0]["home_run"]
    causes = ['did you mean "exit_mph"', "not valid JSON", "exit_mph: 900 is outside 0 to 250",
              "longer than", "exit_mph: is needed", "--game passing", "bat: has 11 items",
              "one object a line"]
    for number, (cause, result) in enumerate(zip(causes, output[1:-1], strict=True), 3):
        assert result["line"] == number and cause in result["error"]
        assert f"line {number}: {result['error']}" in done.stderr


def test_a_batch_answers_each_line_and_keeps_no_more_memory():
    def peak_kb():
        with open(f"/proc/{process.pid}/status") as status:
            return int(re.search(r"VmHWM:\s*(\d+)", status.read())[1])

    def play(rounds):
        for _ in range(rounds):
            process.stdin.write('{"zone": "perfect"}\n' * 50)
            process.stdin.flush()
            assert all(process.stdout.readline() for _ in range(50))

    with subprocess.Popen([FAST_BIN / "dinger", "sim", "--batch", "-"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, text=True) as process:
        play(10)
        before_kb = peak_kb()
        play(400)
        assert peak_kb() - before_kb < 256


@pytest.mark.parametrize("arguments, cause", [
    ((), "needs --exit-mph and --launch-deg, or --zone"),
    (("--exit-mph", "nan", "--launch-deg", 28), "--exit-mph"),
    ((*BELL, "--gravity", -1), "gravity: is out of range, 0 to 10"),
    ((*BELL, "--park", "clasic"), "did you mean classic"),
    ((*BELL, "--park", "none.json"), "none.json: No such file"),
    ((*BELL, "--park", "gridiron"), "the game is passing"),
    ((*BELL, "--bat", "1,,1"), "--bat"),
    ((*BELL, "--seed", "xyz"), "--seed"),
    ((*BELL, "--batch", "-"), "each line gives its own"),
    (("--dx-px", 0, "--dy-px", 0, "--duration-ms", 9), "no length"),
    (("--dy-px", -9, "--duration-ms", 0), "--duration-ms"),
    (("--batch", "-", "--game", "passing", "--park", "moon"), "moon is for derby"),
    (("--batch", "."), "Is a directory"),
])
def test_bad_usage_is_named(arguments, cause):
    done = dinger("sim", *arguments, input="")
    assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr


def test_a_picture_shows_the_park_and_keeps_names_as_text(tmp_path):
    park = json.loads(sim("--print-park"))
    park["name"], park["targets"][0]["name"] = '<a href="x">\\', "</text>&\uffff"
    path = saved(tmp_path, park)
    assert json.loads(sim("--park", path, "--print-park")) == park
    picture = ElementTree.fromstring(sim(*BELL, "--park", path, "--svg", "-"))
    texts = [element.text for element in picture.iter(SVG + "text")]
    assert texts.count("</text>&?") == 2 and texts[1].startswith(park["name"])
    assert len(list(picture.iter(SVG + "polygon"))) == 3  # The grass, and the stands twice.


def test_a_picture_that_cannot_be_saved_fails():
    done = dinger("sim", *BELL, "--svg", "/dev/full")
    assert done.returncode == 1 and "No space left" in done.stderr


def test_each_cell_of_the_map_just_clears_the_wall(tmp_path):
    cells = results("--park", "tower", "--map", tmp_path / "map.svg", "--json")
    possible = [cell for cell in cells if cell["exit_mph"]]
    assert 700 < len(possible) < len(cells)
    assert len(list(ElementTree.parse(tmp_path / "map.svg").iter(SVG + "rect"))) > len(cells)
    for less_mph, clears in ((0, True), (0.1, False)):
        lines = [json.dumps(cell | {"exit_mph": cell["exit_mph"] - less_mph}) for cell in possible]
        hits = results("--batch", "-", "--park", "tower", input="\n".join(lines))
        assert {hit["home_run"] for hit in hits} == {clears}
