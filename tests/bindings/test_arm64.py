"""An arm64 spectator, under QEMU, flies again every ball of this machine's server."""
import os

import pytest

from harness import ROOT
from outside_programs import check_c_spectator


@pytest.mark.parametrize("room", [{"park": "windy"}, {"park": "thin-air"}, {"game": "passing"}])
def test_spectator_has_no_desync(server, room):
    command = [*os.environ["RUN_ARM64"].split(), ROOT / "build/cross/arm64/cmake/spectator"]
    check_c_spectator(server, command, turns=40, **room)
