// dinger-client folds events in JavaScript. This checks it against the C fold, on made-up rooms.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import test from "node:test";
import { afterEvent, fromSnapshot, shownName } from "../../client-stub/bindings/js/src/match.js";
import { beforeHit } from "../../client-stub/web/static/match.js";

const rooms = Array.from({ length: 20 }, (_, seed) =>
    execFileSync(process.env.WRITE_ROOM, [String(seed)], { encoding: "utf8", maxBuffer: 1e8 })
        .trimEnd()
        .split("\n")
        .map((line) => JSON.parse(line)),
);
const steps = rooms.flatMap((lines, seed) =>
    lines.slice(1).map(({ event, joined }, i) => ({
        before: lines[i].joined,
        event,
        after: joined,
        where: `seed ${seed}, event ${event.seq}`,
    })),
);

/** Everything that the C fold keeps. */
function kept(state) {
    const names = ["seq", "at_ms", "phase", "id", "setup", "host", "locked", "players", "next"];
    names.push("team_score", "turns", "outs", "strikes", "starts_in_ms");
    return Object.fromEntries(names.map((name) => [name, state[name]]));
}

/** The same, read straight from the C fold's snapshot. */
function expected({ game, park, rules, match = "", starts_in_ms = null, ...rest }) {
    return kept({ ...rest, setup: { game, park, rules }, id: match, starts_in_ms });
}

/** What the page shows while a ball is in the air. */
function shown({ phase, team_score, outs, next, players }) {
    const scores = players.map(({ id, score }) => ({ id, score }));
    return { phase, team_score, outs, turn: next.turn, player: next.player, scores };
}

test("the rooms have every event and outcome, leavers, pauses and rematches", () => {
    const kinds = steps.map(({ before, event }) => {
        if (event.type === "result") return event.timed_out ? "timeout" : event.outcome;
        if (event.type !== "roster") return `${event.type} from ${before.phase}`;
        if (event.players.length < before.players.length) return `leaver in ${before.phase}`;
        return event.next === null ? "pause" : event.next ? "new batter" : "roster";
    });
    const wanted = [
        ...["home_run", "out", "foul", "strike", "complete", "timeout"],
        ...["started from lobby", "started from ended", "ended from playing"],
        ...["leaver in playing", "leaver in ended", "pause", "new batter", "roster"],
    ];
    for (const kind of wanted) assert.ok(kinds.includes(kind), kind);
    const text = JSON.stringify(steps.map(({ event }) => ({ ...event, park: null, path: null })));
    for (const field of ["idle", "left", "sealed", "locked"]) {
        assert.ok(text.includes(`"${field}":true`), field);
    }
    for (const field of ["namesake", "more_players", "starts_in_ms"]) {
        assert.ok(text.includes(`"${field}":`), field);
    }
});

test("a viewer who saw every event holds the C fold's state", () => {
    let match;
    for (const { before, event, after, where } of steps) {
        match = afterEvent(event.seq === 1 ? fromSnapshot(before) : match, event);
        assert.deepEqual(kept(match), expected(after), where);
    }
});

test("so does one who joined just before any event", () => {
    for (const { before, event, after, where } of steps) {
        assert.deepEqual(kept(afterEvent(fromSnapshot(before), event)), expected(after), where);
    }
});

test("taking a ball in the air out of a snapshot gives the state before it", () => {
    for (const { before, event, after, where } of steps.filter(({ event }) => event.path)) {
        assert.deepEqual(shown(beforeHit(fromSnapshot(after), event)), shown(before), where);
    }
});

test("the standings have every row, best first, and outlast later rosters", () => {
    const ids = (players) => players.map(({ id }) => id).sort();
    let match, rows;
    for (const { before, event, where } of steps) {
        if (event.seq === 1 || event.type === "started") rows = [];
        if (event.type === "ended") rows = [...event.players, ...(event.more_players ?? [])];
        match = afterEvent(event.seq === 1 ? fromSnapshot(before) : match, event);
        assert.deepEqual(ids(match.standings), ids(rows), where);
        const scores = match.standings.map(({ score }) => score);
        assert.deepEqual(scores, scores.toSorted((first, second) => second - first), where);
    }
});

test("a namesake is shown with a number", () => {
    const players = [{ name: "Ann" }, { name: "Ann", namesake: 2 }];
    assert.deepEqual(players.map(shownName), ["Ann", "Ann (2)"]);
});
