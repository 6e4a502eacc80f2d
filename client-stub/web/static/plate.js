// The ballpark from behind the plate: the batter, the pitcher, the pitch and the moment of contact.

import { AIM_DEG } from "./aim.js";
import { BATTING, drawBody, JERSEYS, THROWING } from "./athlete.js";
import { buildBallpark } from "./ballpark.js";
import { MOUND } from "./diamond.js";
import { atHeight, clamp, ease, mix, polar, scatter, spread, vec } from "./geometry.js";
import { CONTACT, nextPitch, PASSED_MS, pitchAt, WIND_UP_MS } from "./pitch.js";
import { fillGlow, fillOval, project, Sketch } from "./sketch.js";
/** @import {Action} from "./athlete.js" */
/** @import {Swing} from "./batting.js" */
/** @import {Scene} from "./games.js" */
/** @import {Park, Vec} from "./messages.js" */
/** @import {Pitch} from "./pitch.js" */
/** @import {Stage} from "./stage.js" */
/** @import {Moment} from "./timeline.js" */

/** @typedef {{player: number, aim: number, pitch?: Pitch, swing?: Swing, nowMs: number}} AtBat */
/** @typedef {CanvasRenderingContext2D} Pen */

const EYE = vec(0, 4.2, -9);
const FRAME = { left: -235, right: 235, top: -170, bottom: 530 };
const SWEET_SPOT = project(EYE, CONTACT);
const SWEET_RADIUS = 25;
const BALL_RADIUS_M = 0.15;
// The picture holds still at contact, which gives the hit its weight.
const HIT_STOP_MS = 80;
const FOLLOW_THROUGH_MS = 170;
// The ball that leaves the bat before the server has said how it flies.
const LEAVING = {
    perfect: { speedMS: 46, rise: 0.55, colour: "#ffd34d", burst: 1 },
    nice: { speedMS: 42, rise: 0.5, colour: "#6fd6ff", burst: 0.65 },
    sour: { speedMS: 26, rise: 0.35, colour: "#b9c4e0", burst: 0.35 },
};
const LOADED = { elbow: [0.16, 1.14], hand: [-0.08, 1.5], tip: [-0.72, 2.12] };
const EXTENDED = { elbow: [0.3, 1.2], hand: [0.42, 1.04], tip: [1.28, 0.88] };
const WOUND = { elbow: [0.5, 1.6], hand: [0.46, 1.98], tip: [0.46, 2.02] };
const AT_EASE = { elbow: [0.32, 1.14], hand: [0.06, 1.2], tip: [0.04, 1.22] };

/** @param {Pen} pen @param {Vec} spot @param {number} side -1 mirrors the figure.
 * @param {Action} action @param {string} jersey @param {number} progress */
function drawFigure(pen, spot, side, action, jersey, progress) {
    const { x, y, scale } = project(EYE, spot);
    pen.save();
    pen.transform(scale * 1.15 * side, 0, 0, -scale * 1.15, x, y);
    drawBody(pen, action, jersey, progress);
    pen.restore();
}

/** @param {Pen} pen @param {AtBat} atBat */
function drawPitcher(pen, { pitch, nowMs }) {
    const sinceMs = pitch ? nowMs - pitch.thrownMs : -WIND_UP_MS;
    const action =
        sinceMs < 0
            ? { ...THROWING, set: AT_EASE, through: WOUND, holds: "#ffffff" }
            : { ...THROWING, set: WOUND, holds: "#d9a47c" };
    const progress = sinceMs < 0 ? ease(sinceMs, -WIND_UP_MS, -120) : ease(sinceMs, 0, 140);
    drawFigure(pen, MOUND, -1, action, "#39446e", progress);
}

/** @param {Pen} pen @param {AtBat} atBat */
function drawBatter(pen, { player, pitch, swing, nowMs }) {
    let action = { ...BATTING, through: LOADED };
    let progress = pitch ? ease(nowMs, pitch.thrownMs - WIND_UP_MS / 2, pitch.dueMs) : 0;
    if (swing) {
        const heldMs = swing.zone === "miss" ? HIT_STOP_MS / 3 : HIT_STOP_MS;
        action = { ...BATTING, set: EXTENDED };
        progress = ease(nowMs - swing.atMs, heldMs, heldMs + FOLLOW_THROUGH_MS);
        const { x, y, scale } = project(EYE, vec(-1.1, 1.25, 0));
        pen.beginPath();
        pen.ellipse(
            x,
            y,
            scale * 1.3,
            scale * 0.5,
            0.15,
            mix(2.2, 0, progress),
            -2.6 * progress,
            true,
        );
        pen.strokeStyle = `rgb(255 255 255 / ${0.5 * (1 - progress)})`;
        pen.lineWidth = scale * 0.24;
        pen.stroke();
    }
    drawFigure(pen, vec(-1.15, 0, 0), 1, action, JERSEYS[player % JERSEYS.length], progress);
}

/** Chevrons on the ground, which point where the batter aims. @param {number} aim */
function aimProp(aim) {
    const sketch = new Sketch(EYE, -1e4);
    const spray = aim * AIM_DEG;
    for (const [index, metres] of [2.6, 4.2, 6, 8, 10.2].entries()) {
        const corner = (/** @type {number} */ along, /** @type {number} */ across) => {
            const [ahead, aside] = [polar(spray, metres + along), polar(spray + 90, across)];
            return vec(ahead.x + aside.x, 0, ahead.z + aside.z);
        };
        const edge = (/** @type {number} */ along) =>
            [-0.55, 0, 0.55].map((across) => corner(along - Math.abs(across) * 1.3, across));
        sketch.band(`rgb(160 230 255 / ${0.9 - index * 0.12})`, edge(0), edge(0.6));
    }
    return sketch;
}

/** @param {Pen} pen @param {string} colour @param {number} radius @param {number} width */
function drawRing(pen, colour, radius, width) {
    pen.beginPath();
    pen.arc(SWEET_SPOT.x, SWEET_SPOT.y, radius, 0, 2 * Math.PI);
    pen.strokeStyle = colour;
    pen.lineWidth = width;
    pen.stroke();
}

/** A ring closes at a steady pace, and meets the sweet spot as the ball does.
 * @param {Pen} pen @param {AtBat} atBat */
function drawTiming(pen, { pitch, swing, nowMs }) {
    if (swing) return;
    fillOval(pen, "#090e1f60", SWEET_SPOT.x, SWEET_SPOT.y, SWEET_RADIUS);
    drawRing(pen, "#ffd34d", SWEET_RADIUS, 5);
    if (!pitch || nowMs < pitch.thrownMs) return;
    const left = (pitch.dueMs - nowMs) / pitch.flightMs;
    const radius = SWEET_RADIUS + left * 170;
    if (radius > 0) drawRing(pen, `rgb(255 255 255 / ${clamp(2.4 * (1 - left), 0, 1)})`, radius, 5);
}

/** @param {Pen} pen @param {(ms: number) => Vec} at @param {number} nowMs @param {number} tailMs
 * @param {string} colour Of the tail, as #rrggbb. */
function drawBall(pen, at, nowMs, tailMs, colour) {
    const shadow = project(EYE, atHeight(at(nowMs), 0));
    fillOval(pen, "#00000050", shadow.x, shadow.y, shadow.scale * 0.18, shadow.scale * 0.06);
    for (const age of spread(1, 0, 24)) {
        const { x, y, scale } = project(EYE, at(nowMs - age * tailMs));
        fillOval(pen, `${colour}38`, x, y, BALL_RADIUS_M * scale * (1 - age * 0.7));
    }
    const { x, y, scale } = project(EYE, at(nowMs));
    const radius = BALL_RADIUS_M * scale;
    fillOval(pen, "#090e1f", x, y, radius + 1.5);
    fillOval(pen, "#ffffff", x, y, radius);
    pen.beginPath();
    pen.ellipse(x, y, radius * 0.85, radius * 0.4, nowMs / 45, 0, Math.PI);
    pen.strokeStyle = "#d5343c";
    pen.lineWidth = radius * 0.16;
    pen.stroke();
}

/** @param {Pen} pen @param {typeof LEAVING.perfect} leaving @param {number} aim
 * @param {number} sinceMs */
function drawContact(pen, { speedMS, rise, colour, burst }, aim, sinceMs) {
    const { x, y } = SWEET_SPOT;
    const age = clamp(sinceMs / 380, 0, 1);
    const reach = burst * mix(90, 260, 1 - (1 - age) ** 3);
    pen.globalAlpha = 1 - age;
    fillGlow(pen, `${colour}f0`, x, y, reach);
    drawRing(pen, "#ffffff", reach * 0.6, 8 * (1 - age) + 1);
    pen.beginPath();
    for (let ray = 0; ray < 16; ray++) {
        const angle = ((ray + scatter(ray)) * Math.PI) / 8;
        const tip = reach * mix(0.7, 1.2, scatter(ray + 50));
        pen.moveTo(x + Math.cos(angle) * tip * 0.55, y + Math.sin(angle) * tip * 0.55);
        pen.lineTo(x + Math.cos(angle) * tip, y + Math.sin(angle) * tip);
    }
    pen.stroke();
    pen.globalAlpha = 1;
    /** @param {number} ms */
    const at = (ms) => {
        const metres = (speedMS * Math.max(ms - HIT_STOP_MS, 0)) / 1000;
        return polar(aim * AIM_DEG, metres, CONTACT.y + metres * rise);
    };
    drawBall(pen, at, sinceMs, 130, colour);
}

/** @param {Pen} pen @param {AtBat} atBat */
function drawAtBat(pen, atBat) {
    const { pitch, swing, nowMs } = atBat;
    drawPitcher(pen, atBat);
    drawTiming(pen, atBat);
    drawBatter(pen, atBat);
    if (swing && swing.zone !== "miss") {
        drawContact(pen, LEAVING[swing.zone], swing.aim, nowMs - swing.atMs);
    } else if (pitch && nowMs >= pitch.thrownMs && nowMs < pitch.dueMs + PASSED_MS) {
        const tailMs = Math.min(nowMs - pitch.thrownMs, 90);
        drawBall(pen, (ms) => pitchAt(pitch, ms), nowMs, tailMs, "#ffffff");
    }
}

export class PlateView {
    /** @type {{park: Park, scene: Scene} | undefined} */
    built;

    /** @param {Park} park @param {Moment} moment @param {AtBat} atBat @returns {[Scene, Moment]} */
    picture(park, moment, atBat) {
        if (this.built?.park !== park) this.built = { park, scene: buildBallpark(park, EYE) };
        const { scene } = this.built;
        const front = { depth: -1e5, draw: (/** @type {Pen} */ pen) => drawAtBat(pen, atBat) };
        const props = [...scene.props, aimProp(atBat.aim), front];
        // With no shots and nobody up, the broadcast's camera, ball and batter stay out of it.
        const still = { ...moment, shots: [], match: { ...moment.match, next: null } };
        return [{ ...scene, frame: FRAME, props }, still];
    }
}

/** The picture at the door, where there is no room yet to take a park from. @param {Stage} stage */
export function showPoster(stage) {
    const park = /** @type {Park} */ ({
        wall: [330, 400, 330].map((feet, index) => ({
            spray_deg: 45 * (index - 1),
            distance_ft: feet,
            height_ft: 10,
        })),
        stands: { gap_ft: 25, steps: 12, step_depth_ft: 8, step_rise_ft: 4 },
    });
    const moment = /** @type {Moment} */ (/** @type {unknown} */ ({ match: { players: [] } }));
    const pitch = nextPitch(0, true, 0);
    const atBat = { player: 0, aim: 0.5, pitch, nowMs: pitch.dueMs - 130 };
    stage.show(...new PlateView().picture(park, moment, atBat));
}
