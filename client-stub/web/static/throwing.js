// A turn in the passing game: swipe toward a target, or aim with keys and hold for power.

import { alongThrow } from "./aim.js";
import { cropped, device, isTurnOpen } from "./controls.js";
import { landingMs, positionAt } from "./dinger-client/path.js";
import { distanceText, GAMES } from "./games.js";
import { atHeight, clamp, DEGREE_RAD, spread, vec, YARD_M } from "./geometry.js";
import { boxAround, fillOval, project, Sketch } from "./sketch.js";
import { sounds } from "./sound.js";
import { tabStorage } from "./visit.js";
/** @import {Room} from "./dinger-client/index.js" */
/** @import {Controls, Spot} from "./controls.js" */
/** @import {Game, Scene} from "./games.js" */
/** @import {Field, Path, Result, Vec} from "./messages.js" */
/** @import {Prop} from "./sketch.js" */
/** @import {Moment} from "./timeline.js" */

// A ball strays from straight ahead by less than its swipe does. With this gain, it goes about
// where the finger pointed in the picture.
const TILT_GAIN = 1.75;
const TILT_MAX_RAD = 80 * DEGREE_RAD;
const TILT_STEP_RAD = 4 * DEGREE_RAD;
const SWIPE_LEAST_PX = 24;
const FULL_SWIPE_PX = 340;
const USUAL_PACE_PX_MS = 1;
const CHARGE_MS = 1500;
const POWER_LEAST = 0.05;
// The server takes a swipe of this length in this time as full power.
const SENT = { lengthPx: 250, fullPowerMs: 100 };
const PASSING = /** @type {Game} */ (GAMES.get("passing"));
const LAST_THROW_KEY = "dinger-last-throw";
const HINTS = {
    touch: "Swipe at a target. Longer goes further.",
    mouse: "Drag at a target. Longer goes further.",
    keys: "← → aim. Hold Space, and let go to throw.",
};

/** From 0 to 1. Length counts for most, since a thumb repeats a length better than a speed, and it
 * is measured against the screen, so a small phone throws as far as a large one.
 * @param {number} lengthPx @param {number} durationMs */
function swipePower(lengthPx, durationMs) {
    const reach = lengthPx / Math.min(FULL_SWIPE_PX, innerHeight * 0.45);
    const pace = clamp(lengthPx / Math.max(durationMs, 1) / USUAL_PACE_PX_MS, 0.4, 3);
    return clamp(reach * pace ** 0.25, POWER_LEAST, 1);
}

/** The last throw, as a dotted line and a ring where it came down.
 * @param {Scene} scene @param {Path} path @returns {Prop} */
function guideProp({ eye }, path) {
    const points = spread(0, landingMs(path), 44).map((ms) => positionAt(path, ms));
    const end = project(eye, atHeight(points[points.length - 1], 0));
    return {
        depth: -1e4,
        draw(pen, { pixel }) {
            for (const { x, y } of points.map((point) => project(eye, point))) {
                fillOval(pen, "#090e1f90", x, y, 3.2 * pixel);
                fillOval(pen, "#ffd34d", x, y, 2.2 * pixel);
            }
            pen.beginPath();
            pen.ellipse(end.x, end.y, 13 * pixel, 5 * pixel, 0, 0, 2 * Math.PI);
            pen.strokeStyle = "#ffd34d";
            pen.lineWidth = 2.5 * pixel;
            pen.stroke();
        },
    };
}

/** @implements {Controls} */
export class Throwing {
    tiltRad = 0;
    power = 0;
    /** A swipe or a held key. @type {{sinceMs: number, from?: Spot} | undefined} */
    hold;
    /** @type {Result | undefined} */
    last;
    /** The turn whose throw awaits its result. */
    thrownTurn = 0;

    /** @param {Room} room */
    constructor(room) {
        this.room = room;
        this.last = JSON.parse(tabStorage.getItem(LAST_THROW_KEY) ?? "{}")[room.watchCode];
    }

    get aim() {
        return this.tiltRad;
    }

    get isOpen() {
        return isTurnOpen(this.room);
    }

    get isBallAway() {
        return this.room.turn?.turn === this.thrownTurn && !this.room.myTurn;
    }

    get isMoving() {
        return this.hold !== undefined && !this.hold.from;
    }

    get step() {
        if (this.hold) return "throw";
        return this.isOpen ? "aim" : "wait";
    }

    get words() {
        return [this.hold ? `Power ${Math.round(this.power * 100)}` : "Your turn", HINTS[device]];
    }

    get gauge() {
        if (!this.last) return { low: "Short", high: "Deep", fill: this.power };
        const { power = 0 } = this.last;
        const low = `Last: ${Math.round(power)}`;
        const high = this.isOpen ? distanceText(PASSING, PASSING.distanceM(this.last)) : "";
        return { low, high, fill: this.power, mark: power / 100 };
    }

    /** A narrow triangle from the passer along the throw's heading.
     * @param {number} lengthM @param {number} halfDeg @returns {Vec[]} */
    beam(lengthM, halfDeg) {
        const field = /** @type {Field} */ (this.room.match.setup.park);
        const ends = [-halfDeg, halfDeg].map((deg) =>
            alongThrow(field, this.tiltRad, lengthM, deg),
        );
        return [alongThrow(field, this.tiltRad, 0), ...ends];
    }

    wedge() {
        return this.beam(50, 2);
    }

    /** @param {number} atMs @param {Spot} [from] */
    press(atMs, from) {
        if (!this.isOpen) return;
        this.hold = { sinceMs: atMs, from };
        this.power = 0;
    }

    /** @param {number} atMs @param {Spot} spot */
    move(atMs, { x, y }) {
        const { hold } = this;
        if (!hold?.from) return;
        const [rightPx, upPx] = [x - hold.from.x, hold.from.y - y];
        const lengthPx = Math.hypot(rightPx, upPx);
        // A finger that rests before it sets off has not begun its swipe.
        if (lengthPx < SWIPE_LEAST_PX / 3) hold.sinceMs = atMs;
        this.power = upPx < SWIPE_LEAST_PX ? 0 : swipePower(lengthPx, atMs - hold.sinceMs);
        if (this.power) this.tilt(Math.atan2(rightPx, upPx) * TILT_GAIN);
    }

    /** @param {number} atMs @param {Spot} [spot] */
    release(atMs, spot) {
        if (!this.hold || Boolean(spot) !== Boolean(this.hold.from)) return;
        if (spot) this.move(atMs, spot);
        else this.advance(atMs);
        // A tap, or a swipe that was taken back, throws nothing.
        if (!this.isOpen || this.power < POWER_LEAST) return this.cancel();
        this.hold = undefined;
        this.thrownTurn = this.room.turn?.turn ?? 0;
        const hundredths = (/** @type {number} */ value) => Number(value.toFixed(2));
        this.room.throw({
            dx_px: hundredths(SENT.lengthPx * Math.sin(this.tiltRad)),
            dy_px: hundredths(-SENT.lengthPx * Math.cos(this.tiltRad)),
            duration_ms: hundredths(SENT.fullPowerMs / this.power),
        });
        sounds.whoosh();
    }

    /** @param {number} radians */
    tilt(radians) {
        this.tiltRad = clamp(radians, -TILT_MAX_RAD, TILT_MAX_RAD);
    }

    /** @param {number} side */
    steer(side) {
        this.tilt(this.tiltRad + side * TILT_STEP_RAD);
    }

    cancel() {
        this.hold = undefined;
        this.power = 0;
    }

    /** @param {Result} result */
    settled(result) {
        this.cancel();
        this.thrownTurn = 0;
        if (!result.path) return;
        this.last = result;
        tabStorage.setItem(LAST_THROW_KEY, JSON.stringify({ [this.room.watchCode]: result }));
    }

    /** A held key's power rises and falls until it is let go. @param {number} nowMs */
    advance(nowMs) {
        if (!this.hold) return;
        if (!this.isOpen) this.cancel();
        else if (this.isMoving)
            this.power = 1 - Math.abs((((nowMs - this.hold.sinceMs) / CHARGE_MS) % 2) - 1);
    }

    /** @param {Scene} scene @param {Moment} moment @returns {[Scene, Moment]} */
    picture(scene, moment) {
        const goals = scene.plan
            .filter(({ kind }) => kind === "goal")
            .flatMap(({ points }) => points);
        // The targets matter more than the sky, so the picture gives up most of it.
        const { targets } = /** @type {Field} */ (moment.match.setup.park);
        const crowns = targets.map((each) =>
            vec(each.x_m, each.height_m + each.radius_m, each.downfield_yd * YARD_M),
        );
        const top = Math.min(
            scene.frame.top / 3,
            boxAround(scene.eye, crowns).top + scene.frame.top / 2,
        );
        const half = boxAround(scene.eye, goals).right * 1.3;
        const framed = cropped({ ...scene, frame: { ...scene.frame, top } }, half);
        const isInFlight = moment.shots.some((shot) => shot.revealMs > moment.nowMs);
        if (!this.isOpen || (isInFlight && !this.hold)) return [framed, moment];
        const aim = new Sketch(scene.eye, 9e3);
        aim.fill("#a0e6ff38", this.beam(50, 1.6));
        aim.fill("#a0e6ffb0", this.beam(3 + 14 * this.power, 4));
        const guide = this.last?.path ? [guideProp(scene, this.last.path)] : [];
        const props = [...scene.props, aim, ...guide];
        return [
            { ...framed, props },
            { ...moment, shots: [] },
        ];
    }
}
