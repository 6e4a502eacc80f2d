// Pans and zooms after the ball. A view depends only on the moment, so a replay can be scrubbed.

import { atHeight, ease, groundDistance, mix, spread } from "./geometry.js";
import { positionAt } from "./dinger-client/path.js";
import { project } from "./sketch.js";
import { VERDICT_SHOWN_MS } from "./timeline.js";
/** @import {Path} from "./messages.js" */
/** @import {Scene} from "./games.js" */
/** @import {Moment} from "./timeline.js" */

/** @typedef {{x: number, y: number, zoom: number}} View Its centre, and CSS pixels a unit. */
/** @typedef {{width: number, height: number}} Size */

export const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

const TIGHTEST_ZOOM = 2.3;
const TAKE_UP_MS = 1500;
const RETURN_MS = 900;
const STEADYING_MS = 450;

/** @param {Scene} scene @param {Size} size @returns {View} */
function wideView({ frame }, { width, height }) {
    const zoom = Math.min(width / (frame.right - frame.left), height / (frame.bottom - frame.top));
    // Spare height goes mostly to the sky.
    const spare = height / zoom - (frame.bottom - frame.top);
    return { x: 0, y: (frame.top + frame.bottom) / 2 - spare * 0.3, zoom };
}

/** Holds the ball and the ground under it.
 * @param {Scene} scene @param {Size} size @param {Path} path @param {number} elapsedMs */
function ballView(scene, size, path, elapsedMs) {
    const position = positionAt(path, elapsedMs);
    const ball = project(scene.eye, position);
    const ground = project(scene.eye, atHeight(position, 0));
    const progress = ease(groundDistance(positionAt(path, 0), position), 0, scene.reachM);
    const wanted = wideView(scene, size).zoom * mix(1, TIGHTEST_ZOOM, progress);
    const zoom = Math.min(wanted, (size.height * 0.42) / Math.max(ground.y - ball.y, 1));
    // Aiming a little high keeps the ball clear of the score at the top.
    return { x: ball.x * 0.9, y: (ball.y + ground.y) / 2 - (size.height * 0.05) / zoom, zoom };
}

/** @param {View} from @param {View} to @param {number} share @returns {View} */
function blend(from, to, share) {
    const zoom = 1 / mix(1 / from.zoom, 1 / to.zoom, share);
    return { x: mix(from.x, to.x, share), y: mix(from.y, to.y, share), zoom };
}

/** @param {Scene} scene @param {Size} size @param {Moment} moment @returns {View} */
export function viewAt(scene, size, { shots, nowMs }) {
    const wide = wideView(scene, size);
    const path = shots[0]?.play.result.path;
    // With several balls up at once, the wide view is the one that shows them all.
    if (!path || shots.length > 1 || reducedMotion.matches) return wide;
    const elapsedMs = nowMs - shots[0].startMs;
    const overMs = shots[0].revealMs + VERDICT_SHOWN_MS;
    const interest = ease(elapsedMs, 0, TAKE_UP_MS) - ease(nowMs, overMs - RETURN_MS, overMs);
    // The mean of nearby views, so that a bounce does not jolt the picture.
    const steady = spread(elapsedMs - STEADYING_MS, elapsedMs + STEADYING_MS, 12)
        .map((ms) => ballView(scene, size, path, ms))
        .reduce((mean, view, index) => blend(mean, view, 1 / (index + 1)));
    return blend(wide, steady, Math.max(interest, 0));
}
