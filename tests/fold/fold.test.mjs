// The page folds events in JavaScript. This checks it against the C fold, on made-up rooms.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import test from "node:test";
import { afterEvent, beforeHit, fromSnapshot } from "../../client-stub/web/static/match.js";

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

/** What the page shows. It has no countdown, and a player's figures appear only at the end. */
function shown({ setup, id, phase, teamScore, outs, strikes, next, players }) {
    const seat = ({ id, name, connected, ready, score }) => ({ id, name, connected, ready, score });
    return {
        ...{ setup, id, phase, teamScore, outs, strikes },
        next: next && { turn: next.turn, player: next.player },
        players: phase === "ended" ? players : players.map(seat),
    };
}

/** The same, read straight from the C fold's snapshot. */
function expected({ game, park, rules, match = "", team_score: teamScore, ...rest }) {
    return shown({ ...rest, setup: { game, park, rules }, id: match, teamScore });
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
});

test("a viewer who saw every event holds the C fold's state", () => {
    let match;
    for (const { before, event, after, where } of steps) {
        match = afterEvent(event.seq === 1 ? fromSnapshot(before) : match, event);
        assert.deepEqual(shown(match), expected(after), where);
    }
});

test("so does one who joined just before any event", () => {
    for (const { before, event, after, where } of steps) {
        assert.deepEqual(shown(afterEvent(fromSnapshot(before), event)), expected(after), where);
    }
});

test("taking a ball in the air out of a snapshot gives the state before it", () => {
    for (const { before, event, after, where } of steps.filter(({ event }) => event.path)) {
        const unknownStrikes = { ...expected(before), strikes: null };
        assert.deepEqual(shown(beforeHit(fromSnapshot(after), event)), unknownStrikes, where);
    }
});
