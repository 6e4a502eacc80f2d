"""Runs docs/your-own-game.md, in a copy of the tree's build folder and on ports of its own."""
import contextlib
import re
import shlex
import subprocess
from pathlib import Path

from harness import PATIENCE_S, ROOT
from outside_programs import environment, run
from packages import NODE


def test_two_languages_fly_a_studios_balls_with_no_desync(start_server, tmp_path):
    page = (ROOT / "docs/your-own-game.md").read_text()
    build, tune, play = re.findall(r"```sh\n(.*?)```", page, re.DOTALL)
    (tmp_path / "build").mkdir()
    for path in (ROOT / "client-stub", *(ROOT / "build").glob("dinger-*.tgz"),
                 *(ROOT / "build" / name for name in ("bin", "lib", "csharp"))):
        (tmp_path / path.relative_to(ROOT)).symlink_to(path)
    assert "perfect" in run("sh", "-ec", build + tune, cwd=tmp_path)

    folder = tmp_path / "build/studio"
    serve, bat, watch_in_javascript, watch_in_csharp = play.splitlines()
    server = start_server(*shlex.split(serve)[1:], cwd=folder)
    env = environment()
    env["PATH"] = f"{Path(NODE).parent}:{env['PATH']}"
    with contextlib.ExitStack() as stack:
        def start(command, address):
            process = stack.enter_context(subprocess.Popen(
                ["env", *shlex.split(command), address], cwd=folder, env=env, text=True,
                stdin=subprocess.PIPE, stdout=subprocess.PIPE))
            stack.callback(process.kill)
            return process

        batter = start(bat, f"http://{server.web}")
        code = re.search(r"code (\w+)", batter.stdout.readline())[1]
        fans = [start(watch_in_javascript.replace("WATCH_CODE", code), f"http://{server.web}"),
                start(watch_in_csharp.replace("WATCH_CODE", code), server.game)]
        assert [fan.stdout.readline() for fan in fans] == ["Watching at harbour\n"] * 2
        score = int(batter.communicate("\n", PATIENCE_S)[0].split()[-1])
        outputs = [fan.communicate(timeout=PATIENCE_S)[0] for fan in fans]

    assert 0 < score < 6 * 7 and score % 7 == 0
    for output in outputs:
        assert re.findall(r"Turn \d: (\w+)", output) == ["simulated"] * 6
        assert sum(map(int, re.findall(r"lands for (\d+)", output))) == score
        assert "Player 1 takes aim" in output
        assert output.endswith(f"Final score {score}, desyncs 0\n")
