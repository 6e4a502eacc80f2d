// Checks of the npm package that run alike under Node and in a browser. A failure throws.

function expectSame(actual, expected) {
    const [a, b] = [JSON.stringify(actual), JSON.stringify(expected)];
    if (a !== b) throw new Error(`got ${a}, expected ${b}`);
}

function expectRefusal(action, words) {
    try {
        action();
    } catch (error) {
        return expectSame(error.message.includes(words) ? words : error.message, words);
    }
    throw new Error(`expected a refusal: ${words}`);
}

function checkVector(sim, { setup, player, input, seed, result, full_path = [], sim_version }) {
    const { path, ...verdict } = result;
    expectSame(sim.version, sim_version);
    const builtin = sim.builtin(setup.game, setup.park.name);
    const isTuned = JSON.stringify(setup.rules.physics) !== JSON.stringify(builtin.rules.physics);
    if (!isTuned) expectSame(builtin.park, setup.park);
    sim.use(setup);
    expectSame(sim.play(input, seed, player), verdict);
    if (!path) return;
    for (const [step, x, y, z] of full_path) expectSame(sim.positionAt(step / 60), { x, y, z });
    const marks = path.marks.map(([step, kind]) => ({ seconds: step / 60, kind }));
    expectSame(sim.marks(), marks);
}

function checkFilesAndPaddle(sim) {
    const { park } = sim.builtin("derby", "moon");
    const setup = sim.read(JSON.stringify(park), '{"physics": {"drag_per_m": 0.00517}}');
    expectSame([setup.park, setup.rules.physics.drag_per_m], [park, 0.00517]);
    const passing = sim.builtin("passing", sim.builtinNames("passing")[0]);
    const field = JSON.stringify({ game: "passing", ...passing.park });
    expectSame(sim.read(field).game, "passing");
    expectRefusal(() => sim.read(field, '{"game": "derby"}'), "are for derby");
    expectRefusal(() => sim.read(JSON.stringify(park), '{"physics": {"drag": 1}}'), "drag");
    expectSame(sim.read(`\uFEFF${field}`, '\uFEFF{"game": null}'), sim.read(field));
    expectRefusal(() => sim.read(field, "{,}"), "the rules file is not valid JSON");
    expectRefusal(() => sim.read("null"), "the park file is not an object");
    expectRefusal(() => sim.read(JSON.stringify({ ...park, name: "a\tb" })), "control character");
    for (const rules of ["5", "[]", '{"physics": []}']) {
        expectRefusal(() => sim.read(field, rules), "is not an object");
    }

    const moves = [-1, 0.5, 1].reduce((before, move) => sim.batTrack(before, move), []);
    expectSame([moves, sim.batSpeed(moves), sim.batDeflect(90, 0.75)], [[0.5, 1], 0.75, 247.5]);
    expectRefusal(() => sim.batSpeed(Array(1000).fill(1)), "at most");
}

// The first message is `joined`, and each later one with a `next` announces a turn's seed.
function checkLiveMatch(sim, messages) {
    sim.use(messages[0]);
    const [batter] = messages[0].players;
    let seed;
    for (const message of messages) {
        if (message.type === "result") {
            const { zone, aim, dx_px, dy_px, duration_ms, path_hash } = message;
            const predicted = sim.play({ zone, aim, dx_px, dy_px, duration_ms }, seed, batter);
            for (const key of Object.keys(predicted)) expectSame(predicted[key], message[key]);
            expectSame(sim.play(message, seed, batter).path_hash, path_hash);
            expectSame(sim.play(message, "1", batter).path_hash, path_hash);
        }
        seed = message.next?.seed;
    }
}

function checkPreview(sim) {
    sim.use(sim.builtin("passing", sim.builtinNames("passing")[0]));
    const swipe = { dx_px: 0, dy_px: -300, duration_ms: 180 };
    const line = sim.preview(swipe);
    expectSame([line.length, line[0].y, line.at(-1).z.toFixed(2)], [100, 1.8, "35.44"]);
}

function checkAverage(sim) {
    sim.use(sim.builtin("derby", "classic"));
    const hit = sim.playAverage({ zone: "perfect", aim: -0.5 });
    expectSame([hit.exit_mph, hit.launch_deg, hit.spray_deg], [108, 30, -16]);
}

function checkOwnModel(sim) {
    const rules = { judge: "client", physics: { drag_per_m: 0.00517 } };
    sim.use({ ...sim.builtin("derby", "classic"), rules });
    const hit = sim.play({ zone: "none", exit_mph: 106, launch_deg: 28, target: "blimp" });
    expectSame([hit.distance_ft < 400, hit.target], [true, "blimp"]);
    expectSame(sim.play(hit), hit);
    sim.use(sim.builtin("passing", "gridiron"));
    const pass = sim.play({ velocity_m_s: { x: 0, y: 9, z: 20 }, passer_dx_m: 2 });
    expectSame([pass.launch.z, sim.positionAt(0).x], [20, 2]);
    expectSame(sim.play(pass), pass);
}

function checkRefusals(sim) {
    const moon = sim.builtin("derby", "Moon");
    sim.use(moon);
    const before = sim.play({ zone: "nice" }, 5n);
    const usePark = (changes) => () => sim.use({ ...moon, park: { ...moon.park, ...changes } });
    expectRefusal(() => sim.play({ zone: "nice", aim: 2 }), "input.aim: 2 is outside -1 to 1");
    expectRefusal(() => sim.play({ zone: "nice", aim: NaN }), "input.aim: NaN is outside");
    expectRefusal(() => sim.play({ zone: "nice", aim: "1" }), "input.aim is not a number");
    expectRefusal(() => sim.play({ zone: "nice", bat: Array(11).fill(0) }), "input.bat.length");
    expectRefusal(() => sim.play({ zone: "nice" }, "xyz"), "seed");
    expectRefusal(() => sim.play({ zone: "nice" }, 5), "seed");
    expectRefusal(() => sim.preview({ zone: "great" }), "is not one of perfect, nice, sour, miss");
    expectRefusal(() => sim.play({ dy_px: -300 }), "input.zone is missing");
    expectRefusal(() => sim.play({ zone: "nice" }, 0n, { batter_curve: 0.5 }), "(1 to 2)");
    expectRefusal(() => sim.builtin("derby", "mars"), "is not one of classic");
    expectRefusal(usePark({ name: "é".repeat(17) }), "setup.park.name is longer than 32 bytes");
    expectRefusal(usePark({ wall: [...moon.park.wall].reverse() }), "wall[0]");
    expectRefusal(usePark({ wind_mhp: 20 }), "wind_mhp");
    expectSame(sim.play({ zone: "nice" }, 5n), before);
}

export async function check(load, { vectors, matches }) {
    const sim = await load();
    for (const vector of vectors) checkVector(sim, vector);
    for (const messages of matches) checkLiveMatch(sim, messages);
    checkPreview(sim);
    checkAverage(sim);
    checkOwnModel(sim);
    checkFilesAndPaddle(sim);
    checkRefusals(sim);
    return `passed ${vectors.length} vectors and ${matches.length} matches`;
}
