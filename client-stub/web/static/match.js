// Folds a room's events into the state that the page shows. States are never changed in place.

/** @import {Joined, Next, Player, Result, RoomEvent, Setup, Started} from "./messages.js" */

/** @typedef {{result: Result, name: string}} Play A turn, named as it was when it was played. */

/**
 * @typedef {object} Match
 * @property {Setup} setup
 * @property {string} id
 * @property {string} phase
 * @property {Player[]} players
 * @property {number} teamScore
 * @property {number} outs
 * @property {number | null} strikes Null while they are not known.
 * @property {number} audience
 * @property {Next | null} next
 * @property {Play[]} plays
 * @property {string} [reason] Why it ended.
 */

/** @param {Result} result */
export function succeeded(result) {
    return result.outcome === "home_run" || result.outcome === "complete";
}

/** @param {Match} match @param {number | undefined} id */
export function findPlayer(match, id) {
    return match.players.find((player) => player.id === id);
}

/** @param {Match} match @param {Result} result @returns {Play} */
export function playOf(match, result) {
    return { result, name: findPlayer(match, result.player)?.name ?? "" };
}

/** @param {Started | Joined} message @returns {Match} */
export function freshMatch({ game, park, rules, match = "", players, next }) {
    const count = { teamScore: 0, outs: 0, strikes: 0, audience: 0 };
    const setup = { game, park, rules };
    return { setup, id: match, phase: "playing", players, next, plays: [], ...count };
}

/** @param {Joined} joined @returns {Match} */
export function fromSnapshot(joined) {
    const { phase, team_score: teamScore, outs, strikes, audience } = joined;
    return { ...freshMatch(joined), phase, teamScore, outs, strikes, audience };
}

/** @param {Player[]} players @param {number} id @param {number} points */
function credited(players, id, points) {
    return players.map((each) => (each.id === id ? { ...each, score: each.score + points } : each));
}

/** A snapshot already counts the ball in the air. This takes it out, to keep the suspense.
 * @param {Match} match @param {Result} hit @returns {Match} */
export function beforeHit(match, hit) {
    return {
        ...match,
        phase: "playing",
        players: credited(match.players, hit.player, -hit.score),
        teamScore: hit.team_score - hit.score,
        outs: hit.outs - Number(hit.outcome === "out"),
        strikes: null,
        next: { turn: hit.turn, player: hit.player },
    };
}

/** @param {Match} match @param {Result} result @returns {Match} */
function afterResult(match, result) {
    const { team_score: teamScore, outs, strikes, next, audience } = result;
    const players = credited(match.players, result.player, result.score);
    const plays = [...match.plays, playOf(match, result)];
    return { ...match, teamScore, outs, strikes, next, audience, players, plays };
}

/** @param {Match} match @param {RoomEvent} event @returns {Match} */
export function afterEvent(match, event) {
    switch (event.type) {
        case "started":
            return { ...freshMatch(event), audience: match.audience };
        case "result":
            return afterResult(match, event);
        case "roster": {
            const { players, strikes, next = match.next } = event;
            return { ...match, players, strikes, next };
        }
        case "ended": {
            const { reason, team_score: teamScore } = event;
            const players = event.players.filter((player) => !player.left);
            return { ...match, phase: "ended", next: null, players, reason, teamScore };
        }
        default:
            return match;
    }
}
