// Reads a compact path: quadratic Bezier pieces that the server fitted to its flight.

/** @import {CompactPath, MarkKind, Vector} from "./messages.js" */

export const STEP_MS = 1000 / 60;

/** @param {Vector} from @param {Vector} to @param {number} share @returns {Vector} */
export function between(from, to, share) {
    return {
        x: from.x + (to.x - from.x) * share,
        y: from.y + (to.y - from.y) * share,
        z: from.z + (to.z - from.z) * share,
    };
}

/** How long the ball moves. @param {CompactPath} path */
export function pathMs(path) {
    return path.pieces.reduce((sum, [steps]) => sum + steps, 0) * STEP_MS;
}

/** Where the ball is, clamped to the path's ends.
 * @param {CompactPath} path @param {number} elapsedMs @returns {Vector} */
export function positionAt(path, elapsedMs) {
    let from = { x: path.start[0], y: path.start[1], z: path.start[2] };
    let step = Math.max(elapsedMs / STEP_MS, 0);
    for (const [steps, controlX, controlY, controlZ, x, y, z] of path.pieces) {
        const to = { x, y, z };
        if (step < steps) {
            const control = { x: controlX, y: controlY, z: controlZ };
            const share = step / steps;
            return between(between(from, control, share), between(control, to, share), share);
        }
        step -= steps;
        from = to;
    }
    return from;
}

/** When the first mark of this kind happens, if there is one.
 * @param {CompactPath} path @param {MarkKind} kind */
export function markMs(path, kind) {
    const mark = path.marks.find(([, name]) => name === kind);
    return mark && mark[0] * STEP_MS;
}

/** When the ball first touches the floor. @param {CompactPath} path */
export function landingMs(path) {
    return markMs(path, "landing") ?? pathMs(path);
}
