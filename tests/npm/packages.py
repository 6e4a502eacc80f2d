"""Installs the packed tarballs as a user does."""
import json
import os

from harness import ROOT
from outside_programs import run

NODE = os.environ["NODE_22"]
TOOLS = ROOT / "build/js-tools/node_modules"
VERSION = json.loads((ROOT / "build/npm/package.json").read_text())["version"]
IMPORT_MAP = """<!doctype html><meta charset="utf-8"><script type="importmap">{"imports": {
    "dinger-client": "./node_modules/dinger-client/index.js",
    "dinger-sim": "./node_modules/dinger-sim/index.js"}}</script>"""


def install(folder, *names):
    run("npm", "install", "--offline", "--no-audit", "--prefix", folder,
        *(ROOT / f"build/{name}-{VERSION}.tgz" for name in names))
    return folder


def check_types(folder, *words):
    run(TOOLS / ".bin/tsc", "--noEmit", "--strict", "--module", "nodenext", "--target", "es2022",
        *words, cwd=folder)
