// Folds a room's events into its state, as shared/match.c does. No state is changed in place.

/** @import * as Wire from "./messages.js" */

/** @typedef {(Wire.ResultMessage | Wire.MovingBall) & Partial<Wire.Hit & Wire.Pass>} Result */

/**
 * @typedef {object} Match A room as of one event. The names are those of the JSON dialect.
 * @property {number} seq The last event that it includes.
 * @property {number} at_ms The server's time, from which `next` and `starts_in_ms` count.
 * @property {Wire.JoinedMessage["phase"]} phase
 * @property {string} id Of the current or last match. It is empty before the first.
 * @property {Wire.Setup} setup The game, its park or field, and its rules.
 * @property {number} host
 * @property {boolean} locked
 * @property {Wire.Player[]} players Those who have a seat, in batting order.
 * @property {number} team_score
 * @property {number} turns
 * @property {number} outs
 * @property {number} strikes
 * @property {Wire.Turn | null} next The turn that is due.
 * @property {number | null} starts_in_ms Null unless the room is about to start by itself.
 * @property {number} audience
 * @property {Wire.Player[]} standings Once a match has ended, a row for everyone who was in it,
 *     best first. A snapshot knows only of those who still have a seat.
 * @property {Wire.EndedMessage["reason"]} [reason] Why it ended. A snapshot does not say.
 * @property {Wire.StartedMessage["unranked"]} [unranked] Why it is on no leaderboard. A snapshot
 *     does not say.
 */

const SCORE_MAX = 2 ** 31 - 1;

/** The name to show, such as "Ann (2)" for a second Ann. Show it as text, never as markup.
 * @param {{name: string, namesake?: number}} player */
export function shownName({ name, namesake }) {
    return namesake ? `${name} (${namesake})` : name;
}

/** @param {{players: Wire.Player[]}} match @param {number | undefined} id */
export function findPlayer(match, id) {
    return match.players.find((player) => player.id === id);
}

/** Whether it was a home run or a complete pass. @param {{outcome: string}} result */
export function succeeded(result) {
    return result.outcome === "home_run" || result.outcome === "complete";
}

/** @param {Wire.Player[]} players */
function bestFirst(players) {
    return [...players].sort((first, second) => second.score - first.score);
}

/** The state as a match begins. A replay needs no earlier event.
 * @param {Wire.StartedMessage | Wire.JoinedMessage} message @returns {Match} */
export function fromStart(message) {
    const { seq, at_ms, match: id = "", game, park, rules, host, locked, players, next } = message;
    const setup = /** @type {Wire.Setup} */ ({ game, park, rules });
    return {
        ...{ seq, at_ms, id, setup, host, locked, players, next },
        ...{ team_score: 0, turns: 0, outs: 0, strikes: 0, audience: 0 },
        phase: "playing",
        starts_in_ms: null,
        standings: [],
        unranked: message.type === "started" ? message.unranked : undefined,
    };
}

/** @param {Wire.JoinedMessage} joined @returns {Match} */
export function fromSnapshot(joined) {
    const { phase, team_score, turns, outs, strikes, audience, starts_in_ms = null } = joined;
    return {
        ...fromStart(joined),
        ...{ phase, team_score, turns, outs, strikes, audience, starts_in_ms },
        standings: phase === "ended" ? bestFirst(joined.players) : [],
    };
}

/** The same state with its delays counted down to a later time on the server's clock.
 * @param {Match} match @param {number} atMs @returns {Match} */
export function atTime(match, atMs) {
    // A restarted server's clock may be behind its last event, and no delay grows because of that.
    const elapsedMs = Math.max(atMs - match.at_ms, 0);
    /** @param {number} delayMs */
    const left = (delayMs) => Math.max(delayMs - elapsedMs, 0);
    const { next, starts_in_ms } = match;
    return {
        ...match,
        at_ms: atMs,
        starts_in_ms: starts_in_ms && left(starts_in_ms),
        next: next && {
            ...next,
            opens_in_ms: left(next.opens_in_ms),
            closes_in_ms: left(next.closes_in_ms),
        },
    };
}

/** The player with this turn of theirs counted.
 * @param {Wire.Player} player @param {Result} result @returns {Wire.Player} */
export function credited(player, result) {
    const success = succeeded(result);
    const distanceFt = success ? (result.distance_ft ?? result.target_distance_ft ?? 0) : 0;
    return {
        ...player,
        score: Math.min(player.score + result.score, SCORE_MAX),
        turns: player.turns + 1,
        successes: player.successes + Number(success),
        longest_ft: Math.max(player.longest_ft, distanceFt),
    };
}

/** @param {Match} match @param {Result} result @returns {Match} */
function afterResult(match, result) {
    const { team_score, outs, strikes, next, audience } = result;
    const players = match.players.map((player) =>
        player.id === result.player ? credited(player, result) : player,
    );
    return { ...match, team_score, outs, strikes, next, audience, players, turns: match.turns + 1 };
}

/** @param {Match} match @param {Wire.EndedMessage} ended @returns {Match} */
function afterEnded(match, { players, more_players = [], reason, team_score }) {
    return {
        ...match,
        ...{ reason, team_score },
        phase: "ended",
        next: null,
        players: players.filter((player) => !player.left),
        standings: bestFirst([...players, ...more_players]),
    };
}

/** Folds in the next event. One of an unknown type changes only `seq` and the time.
 * @param {Match} before @param {Wire.RoomEvent} event @returns {Match} */
export function afterEvent(before, event) {
    const match = { ...atTime(before, event.at_ms ?? before.at_ms), seq: event.seq };
    switch (event.type) {
        case "started":
            return { ...fromStart(event), audience: match.audience };
        case "result":
            return afterResult(match, event);
        case "roster": {
            const { host, locked, players, strikes } = event;
            const { next = match.next, starts_in_ms = null } = event;
            return { ...match, host, locked, players, strikes, next, starts_in_ms };
        }
        case "ended":
            return afterEnded(match, event);
        default:
            return match;
    }
}
