"""A studio's own files, each with inputs that need them, for the tests of a live match."""
import json

CLIENTS = {"contact": "client", "judge": "client"}
SWING = {"type": "swing", "zone": "perfect", "aim": -0.8}
THROW = {"type": "throw", "dx_px": 20, "dy_px": -300, "duration_ms": 180}


def park(*points):
    return {"wall": [dict(zip(("spray_deg", "distance_ft", "height_ft", "straight"), point))
                     for point in points]}


PLAIN = park((-45, 330, 10), (45, 330, 10))
STRAIGHT = park((-45, 345, 200), (-10, 421.17, 200, True), (45, 330, 8))
STEPPED = park((-45, 330, 37), (-20, 360, 37, True), (-20, 400, 9), (45, 330, 9))
FIELD = {"game": "passing", "pocket_width_m": 6, "pocket_depth_m": 4, "targets": [
    {"name": "tyre", "x_m": 1, "height_m": 1.5, "downfield_yd": 15, "radius_m": 0.4}]}

# For each: the place, the rules, and inputs with what their results must hold.
GAMES = {
    "physics": (PLAIN, {"physics": {"drag_per_m": 0.00517, "ground_restitution": 0.9},
                        "zones": {"perfect": {"curve_factor": 2, "gravity": 0.8}}},
                [(SWING, {"gravity": 0.8})]),
    "straight": (STRAIGHT, {}, [(SWING, {"hit_wall": True})]),
    "stepped": (STEPPED, {}, [(SWING, {})]),
    "stated": (PLAIN, {**CLIENTS, "physics": {"drag_per_m": 0}}, [
        ({**SWING, "zone": "nice", "curve": 1.8, "gravity": 1.03}, {"curve": 1.8, "gravity": 1.03}),
        ({**SWING, "zone": "none", "exit_mph": 250, "launch_deg": 40, "spray_deg": -175,
          "curve": 50, "gravity": 0}, {"outcome": "foul", "spray_deg": -175}),
        ({**SWING, "home_run": True, "target": "blimp", "hit_wall": True,
          "smashed_scoreboard": True}, {"target": "blimp", "smashed_scoreboard": True})]),
    "passing": (FIELD, {"game": "passing", **CLIENTS, "physics": {"drag_per_m": 0.00517}}, [
        ({**THROW, "passer_dx_m": -3, "passer_dz_m": 1.5}, {"passer_dx_m": -3}),
        ({"type": "throw", "velocity_m_s": {"x": 0, "y": 30, "z": 40}, "target": "wide receiver",
          "spin_rad_s": {"x": -60, "y": 0, "z": -80}, "score": 6},
         {"outcome": "complete", "score": 6, "launch": {"x": 0, "y": 30, "z": 40}})]),
}


def serve(start_server, folder, name):
    """Returns a server with that game's files, and the host of a room that plays it."""
    place, rules, turns = GAMES[name]
    (folder / "park.json").write_text(json.dumps({"name": "own", **place}))
    (folder / "rules.json").write_text(json.dumps(
        {**rules, "pause_ms": 0, "show_ms": 0, "turn_ms": 600000, "turns_max": len(turns)}))
    server = start_server("--park", folder / "park.json", "--rules", folder / "rules.json")
    return server, server.create(game=place.get("game", "derby"), park="own")


def play(host, name):
    """Plays the whole match, and returns its `started`."""
    started = host.start()
    for turn, (sent, expected) in enumerate(GAMES[name][2], 1):
        host.send(**sent, turn=turn)
        result = host.expect("result", turn=turn)
        assert {key: result[key] for key in expected} == expected
    host.expect("ended")
    return started
