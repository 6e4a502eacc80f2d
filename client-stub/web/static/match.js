// What the pages add to dinger-client's fold: the plays, and a score that keeps the suspense.

import * as fold from "./dinger-client/match.js";
/** @import {Joined, Result, RoomEvent, Started} from "./messages.js" */

/** @typedef {{result: Result, name: string}} Play A turn, named as it was when it was played. */

/**
 * @typedef {fold.Match & {plays: Play[], strikesUnknown?: boolean}} Match
 */

/** @param {Match} match @param {Result} result @returns {Play} */
export function playOf(match, result) {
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

/** @param {Match} match @param {RoomEvent} event @returns {Match} */
export function afterEvent(match, event) {
    const earlier = event.type === "started" ? [] : match.plays;
    const plays = event.type === "result" ? [...earlier, playOf(match, event)] : earlier;
    return { ...fold.afterEvent(match, event), plays, strikesUnknown: false };
}
