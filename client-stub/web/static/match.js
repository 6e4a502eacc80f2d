// What the pages add to dinger-client's fold: the plays, and a score that keeps the suspense.

import * as fold from "./dinger-client/match.js";
/** @import {Joined, Player, Result, RoomEvent, Started} from "./messages.js" */

/** @typedef {{result: Result, name: string}} Play A turn, named as it was when it was played. */

/**
 * @typedef {fold.Match & {plays: Play[], strikesUnknown?: boolean}} Match
 */

/** @param {Match} match @param {Result} result @returns {Play} */
function playOf(match, result) {
    const player = fold.findPlayer(match, result.player);
    return { result, name: player ? fold.shownName(player) : "" };
}

/** @param {Started} started @returns {Match} */
export function freshMatch(started) {
    return { ...fold.fromStart(started), plays: [] };
}

/** @param {Joined} joined @returns {Match} */
export function fromSnapshot(joined) {
    return { ...fold.fromSnapshot(joined), plays: [] };
}

/** A snapshot already counts the ball in the air. This takes it out, to keep the suspense.
 * @param {Match} match @param {Result} hit @returns {Match} */
export function beforeHit(match, hit) {
    const { turn, player, score } = hit;
    return {
        ...match,
        phase: "playing",
        players: match.players.map((each) =>
            each.id === player ? { ...each, score: each.score - score } : each,
        ),
        team_score: hit.team_score - score,
        outs: hit.outs - Number(hit.outcome === "out"),
        strikesUnknown: true,
        next: { turn, player, seed: "", sealed: true, opens_in_ms: 0, closes_in_ms: 0 },
    };
}

/** A match that release 0.1.0 stored ends without those who left, so their turns are added up.
 * @param {Match} match @returns {Player[]} */
function withLeavers({ standings, plays }) {
    const rows = new Map(standings.map((player) => [player.id, player]));
    for (const { result, name } of plays.filter((play) => !rows.has(play.result.player))) {
        const id = result.player;
        const blank = { id, name, left: true, score: 0, turns: 0, successes: 0, longest_ft: 0 };
        rows.set(id, fold.credited(rows.get(id) ?? /** @type {Player} */ (blank), result));
    }
    return [...rows.values()].sort((first, second) => second.score - first.score);
}

/** @param {Match} match @param {RoomEvent} event @returns {Match} */
export function afterEvent(match, event) {
    const earlier = event.type === "started" ? [] : match.plays;
    const plays = event.type === "result" ? [...earlier, playOf(match, event)] : earlier;
    const after = { ...fold.afterEvent(match, event), plays, strikesUnknown: false };
    return event.type === "ended" ? { ...after, standings: withLeavers(after) } : after;
}
