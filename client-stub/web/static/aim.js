// The batter's aim, which travels as the relay {"aim":-0.3}. Nothing else of a relay is ever shown.

import { DEGREE_RAD, polar, vec, YARD_M } from "./geometry.js";
import { project, strokeLine } from "./sketch.js";
/** @import {Room} from "./dinger-client/index.js" */
/** @import {Scene} from "./games.js" */
/** @import {Field, Vec} from "./messages.js" */
/** @import {Prop} from "./sketch.js" */
/** @import {Moment} from "./timeline.js" */

/** The spray of a swing with full aim. */
export const AIM_DEG = 32;
const CHANGE_MS_MIN = 50;
// An aim that holds still is sent again, since a relay may be lost.
const REPEAT_MS = 500;

/** @param {string} data @returns {number | undefined} */
function aimIn(data) {
    try {
        const { aim } = JSON.parse(data);
        return typeof aim === "number" && Math.abs(aim) <= 1 ? aim : undefined;
    } catch {
        return undefined;
    }
}

/** A point on the ground, this far from the passer along the heading of a tilted swipe.
 * @param {Field} field @param {number} tiltRad @param {number} metres */
export function alongThrow({ passer }, tiltRad, metres, asideDeg = 0) {
    const headingDeg = Math.atan(0.6 * Math.sin(tiltRad / 2)) / DEGREE_RAD;
    const { x, z } = polar(headingDeg + asideDeg, metres);
    return vec(x + passer.x_m, 0, z + passer.downfield_yd * YARD_M);
}

/** Its ends, on the ground. @param {Moment["match"]["setup"]} setup @param {number} aim
 * @returns {Vec[]} */
function lineOf({ game, park }, aim) {
    if (game === "derby") return [3, 45].map((metres) => polar(aim * AIM_DEG, metres));
    return [1, 20].map((metres) => alongThrow(/** @type {Field} */ (park), aim, metres));
}

export class SharedAim {
    /** Each player's latest. @type {Map<number, number>} */
    heard = new Map();
    sent = { data: "", atMs: -Infinity };

    /** Call it in each frame, and on a timer. @param {Room} room @param {number} aim */
    share(room, aim) {
        const data = JSON.stringify({ aim: Number(Math.max(-1, Math.min(aim, 1)).toFixed(2)) });
        const waitMs = data === this.sent.data ? REPEAT_MS : CHANGE_MS_MIN;
        if (!room.myTurn || performance.now() < this.sent.atMs + waitMs) return;
        room.relay(data);
        this.sent = { data, atMs: performance.now() };
    }

    /** Returns whether the picture changes. @param {{player: number, data: string}} relay */
    hear({ player, data }) {
        const aim = aimIn(data);
        if (aim === undefined || aim === this.heard.get(player)) return false;
        this.heard.set(player, aim);
        return true;
    }

    /** The scene, with a dashed line while no ball is up. @param {Scene} scene
     * @param {Moment} moment @returns {Scene} */
    drawnOn(scene, { match, shots }) {
        const aim = this.heard.get(match.next?.player ?? 0);
        if (aim === undefined || shots.length) return scene;
        const [from, to] = lineOf(match.setup, aim);
        /** @type {Prop} */
        const line = {
            depth: scene.depthOf(from),
            draw(pen, { pixel }) {
                const [near, far] = [project(scene.eye, from), project(scene.eye, to)];
                pen.save();
                pen.setLineDash([8 * pixel, 9 * pixel]);
                strokeLine(pen, "#a0e6ff", 4 * pixel, [near.x, near.y], [far.x, far.y]);
                pen.restore();
            },
        };
        return { ...scene, props: [...scene.props, line] };
    }
}
