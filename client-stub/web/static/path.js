// Reads a compact path: quadratic Bezier pieces that the server fitted to its flight.

import { between, clamp, vec } from "./geometry.js";
/** @import {Path, Vec} from "./messages.js" */

export const STEP_MS = 1000 / 60;

/** @param {Path} path */
export function pathMs(path) {
    return path.pieces.reduce((sum, [steps]) => sum + steps, 0) * STEP_MS;
}

/** Where the ball is, clamped to the path's ends.
 * @param {Path} path @param {number} elapsedMs @returns {Vec} */
export function positionAt(path, elapsedMs) {
    let from = vec(path.start[0], path.start[1], path.start[2]);
    let step = elapsedMs / STEP_MS;
    for (const [steps, controlX, controlY, controlZ, x, y, z] of path.pieces) {
        const to = vec(x, y, z);
        if (step < steps) {
            const control = vec(controlX, controlY, controlZ);
            const share = clamp(step / steps, 0, 1);
            return between(between(from, control, share), between(control, to, share), share);
        }
        step -= steps;
        from = to;
    }
    return from;
}

/** When the first mark of this kind happens, if there is one.
 * @param {Path} path @param {string} kind */
export function markMs(path, kind) {
    const mark = path.marks.find(([, name]) => name === kind);
    return mark && mark[0] * STEP_MS;
}

/** @param {Path} path */
export function landingMs(path) {
    return markMs(path, "landing") ?? pathMs(path);
}
