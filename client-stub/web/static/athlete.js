// The batter or passer: a few thick strokes that move between two poses.

import { ease, mix } from "./geometry.js";
import { findPlayer } from "./dinger-client/match.js";
import { fillOval, project, strokeLine } from "./sketch.js";
/** @import {Vec} from "./messages.js" */
/** @import {Prop} from "./sketch.js" */
/** @import {Moment} from "./timeline.js" */

/** @typedef {Record<"elbow" | "hand" | "tip", number[]>} Pose Metres right and up from the feet. */
/** @typedef {{set: Pose, through: Pose, standsAsideM: number, holds: string}} Action */

const ACTION_MS = 220;
export const JERSEYS = ["#e5484d", "#2f7ff0", "#f59e0b", "#9b6bf2", "#12b5a5", "#f06bb0"];

/** @type {Action} */
export const BATTING = {
    set: { elbow: [0.34, 1.16], hand: [0.2, 1.42], tip: [-0.3, 2.2] },
    through: { elbow: [-0.24, 1.26], hand: [-0.42, 1.5], tip: [-1.25, 1.8] },
    standsAsideM: 1,
    holds: "#e9c088",
};

/** @type {Action} */
export const THROWING = {
    set: { elbow: [0.46, 1.42], hand: [0.4, 1.76], tip: [0.42, 1.9] },
    through: { elbow: [0.3, 1.2], hand: [0.14, 1.04], tip: [0.14, 1.04] },
    standsAsideM: 0.4,
    holds: "#9a5326",
};

/** The turn whose player still stands there, if the next has not stepped up.
 * @param {Moment} moment */
export function shotInView({ shots, nowMs, verdict }) {
    const shot = shots.at(-1);
    return shot && (nowMs < shot.revealMs || verdict) ? shot : undefined;
}

/** Who stands there, and how far through the action they are. @param {Moment} moment */
function performer(moment) {
    const { match, nowMs } = moment;
    const shot = shotInView(moment);
    if (!shot) return { player: findPlayer(match, match.next?.player), progress: 0 };
    const { player, timed_out: timedOut } = shot.play.result;
    const progress = timedOut ? 0 : ease(nowMs - shot.startMs, 0, ACTION_MS);
    return { player: findPlayer(match, player), progress };
}

/** @param {CanvasRenderingContext2D} pen @param {Action} action @param {string} jersey
 * @param {number} progress */
export function drawBody(pen, { set, through, holds }, jersey, progress) {
    const [elbow, hand, tip] = /** @type {const} */ (["elbow", "hand", "tip"]).map((joint) =>
        set[joint].map((from, axis) => mix(from, through[joint][axis], progress)),
    );
    fillOval(pen, "#00000045", 0, 0, 0.62, 0.17);
    strokeLine(pen, "#f1f3f8", 0.2, [-0.27, 0.08], [-0.19, 0.5], [-0.08, 0.9]);
    strokeLine(pen, "#dde1ea", 0.2, [0.27, 0.08], [0.23, 0.5], [0.08, 0.9]);
    for (const x of [-0.28, 0.28]) fillOval(pen, "#161c30", x, 0.05, 0.15, 0.09);
    strokeLine(pen, jersey, 0.44, [0, 1.03], [0.02, 1.33]);
    strokeLine(pen, jersey, 0.15, [-0.18, 1.42], [-0.32, 1.16]);
    strokeLine(pen, jersey, 0.15, [0.14, 1.42], elbow);
    strokeLine(pen, "#d9a47c", 0.12, elbow, hand);
    fillOval(pen, "#d9a47c", 0.04, 1.63, 0.13);
    fillOval(pen, "#161c30", 0.02, 1.72, 0.17, 0.155);
    strokeLine(pen, holds, 0.11, hand, tip);
}

/** @param {Vec} eye @param {Vec} spot @param {number} depth @param {Action} action
 * @param {number} enlarged Life size is hard to make out on a phone. @returns {Prop} */
export function athlete(eye, spot, depth, action, enlarged) {
    const { x, y, scale } = project(eye, spot);
    return {
        depth,
        draw(pen, { moment }) {
            const { player, progress } = performer(moment);
            if (!player || moment.match.phase !== "playing") return;
            const side = player.bats === "left" ? -1 : 1;
            const metre = scale * enlarged;
            pen.save();
            pen.transform(metre * side, 0, 0, -metre, x - side * action.standsAsideM * scale, y);
            drawBody(pen, action, JERSEYS[player.id % JERSEYS.length], progress);
            pen.restore();
        },
    };
}
