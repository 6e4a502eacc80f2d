// The batter's aim, which travels as the relay {"aim":-0.3}. Nothing else of a relay is ever shown.

import { DEGREE_RAD, polar, vec, YARD_M } from "./geometry.js";
import { project } from "./sketch.js";
/** @import {Room} from "./dinger-client/index.js" */
/** @import {Scene} from "./games.js" */
/** @import {Field, Vec} from "./messages.js" */
/** @import {Prop} from "./sketch.js" */
/** @import {Moment} from "./timeline.js" */

const FULL_AIM_DEG = 32;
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

/** Its ends, on the ground. @param {Moment["match"]["setup"]} setup @param {number} aim
 * @returns {Vec[]} */
function lineOf({ game, park }, aim) {
    if (game === "derby") return [3, 45].map((metres) => polar(aim * FULL_AIM_DEG, metres));
    const { passer } = /** @type {Field} */ (park);
    const headingDeg = Math.atan(0.6 * Math.sin(aim / 2)) / DEGREE_RAD;
    return [1, 20]
        .map((metres) => polar(headingDeg, metres))
        .map(({ x, z }) => vec(x + passer.x_m, 0, z + passer.downfield_yd * YARD_M));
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
                pen.save();
                pen.beginPath();
                for (const { x, y } of [from, to].map((end) => project(scene.eye, end))) {
                    pen.lineTo(x, y);
                }
                pen.setLineDash([8 * pixel, 9 * pixel]);
                pen.strokeStyle = "#a0e6ff";
                pen.lineWidth = 4 * pixel;
                pen.stroke();
                pen.restore();
            },
        };
        return { ...scene, props: [...scene.props, line] };
    }
}
