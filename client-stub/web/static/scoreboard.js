// The park's scoreboard, which shows the match and keeps the holes that are knocked in it.

import { FOOT_M, mix, polar, scatter, spread, vec } from "./geometry.js";
import { markMs } from "./dinger-client/path.js";
import { fillGlow, project, Sketch } from "./sketch.js";
import { counted, figure } from "./words.js";
/** @import {Scoreboard, Vec} from "./messages.js" */
/** @import {Moment} from "./timeline.js" */

const HOLE_RADIUS_M = 1.1;

/** Those of earlier turns, and that of a ball in play from the instant it strikes.
 * @param {Moment} moment */
function holesAt({ match, shots, nowMs }) {
    const struck = shots.filter(({ play: { result }, startMs }) => {
        const hitMs = result.path && markMs(result.path, "scoreboard");
        return hitMs !== undefined && nowMs >= startMs + hitMs;
    });
    return [...new Set([...match.plays, ...struck.map(({ play }) => play)].map((p) => p.result))]
        .filter((result) => result.smashed_scoreboard)
        .flatMap((result) => result.scoreboard_hole ?? []);
}

/** @param {CanvasRenderingContext2D} pen @param {Vec} eye @param {Vec} hole */
function drawHole(pen, eye, hole) {
    const { x, y, scale } = project(eye, hole);
    fillGlow(pen, "#ff9a3cc0", x, y, HOLE_RADIUS_M * scale * 1.8);
    pen.beginPath();
    spread(0, 2 * Math.PI, 14).forEach((angle, index) => {
        const reach = HOLE_RADIUS_M * scale * (index % 2 ? 0.4 : 0.6 + scatter(hole.x + index) / 2);
        pen.lineTo(x + Math.cos(angle) * reach, y + Math.sin(angle) * reach);
    });
    pen.fillStyle = "#000000";
    pen.fill();
}

/** A point on its face.
 * @param {Scoreboard} board @param {number} across From -1 to 1. @param {number} up From 0 to 1. */
export function onScoreboard(board, across, up) {
    const foot = polar(board.spray_deg, board.distance_ft * FOOT_M);
    const aside = polar(board.spray_deg + 90, (across * board.width_ft * FOOT_M) / 2);
    return vec(foot.x + aside.x, mix(board.bottom_ft, board.top_ft, up) * FOOT_M, foot.z + aside.z);
}

/** @param {Vec} eye @param {number} depth @param {Scoreboard} board */
export function scoreboardProp(eye, depth, board) {
    const sketch = new Sketch(eye, depth);
    const [widthM, bottomM] = [board.width_ft * FOOT_M, board.bottom_ft * FOOT_M];
    const heightM = board.top_ft * FOOT_M - bottomM;
    /** @param {number} across @param {number} up */
    const onFace = (across, up) => onScoreboard(board, across, up);
    /** @param {string} colour @param {number} half @param {number} low @param {number} high */
    const panel = (colour, half, low, high) =>
        sketch.band(
            colour,
            [onFace(-half, low), onFace(half, low)],
            [onFace(-half, high), onFace(half, high)],
        );

    for (const across of [-0.7, 0.7]) {
        sketch.post("#2a3350", onFace(across, -bottomM / heightM), bottomM, widthM * 0.04);
    }
    panel("#56648c", 1, 0, 1);
    panel("#080d1f", 0.95, 0.03, 0.97);
    panel("#c9333a", 0.95, 0.74, 0.97);
    const fit = { widestM: Math.abs(onFace(0.85, 0).x - onFace(-0.85, 0).x) };
    sketch.text("#ffffff", "DINGER", onFace(0, 0.845), heightM * 0.17, fit);
    const score = (/** @type {Moment} */ { match }) => figure(match.team_score);
    sketch.text("#ffd34d", score, onFace(0, 0.47), heightM * 0.36, fit);
    const outs = (/** @type {Moment} */ { match }) => counted(match.outs, "out").toUpperCase();
    sketch.text("#9fb4e0", outs, onFace(0, 0.16), heightM * 0.15, fit);
    sketch.strokes.push((pen, { moment }) => {
        for (const hole of holesAt(moment)) drawHole(pen, eye, hole);
    });
    return sketch;
}
