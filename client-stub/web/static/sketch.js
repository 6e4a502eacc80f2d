// Perspective. The camera stays in one spot and only pans and zooms, so scenery is projected once
// onto a flat picture, and each frame just scales that picture.

import { groundDistance, vec } from "./geometry.js";
/** @import {Vec} from "./messages.js" */
/** @import {Moment} from "./timeline.js" */

/** @typedef {{left: number, right: number, top: number, bottom: number}} Box */
/** @typedef {{moment: Moment, pixel: number}} Take `pixel` is one CSS pixel, in picture units. */
/** @typedef {(pen: CanvasRenderingContext2D, take: Take) => void} Draw */
/** @typedef {{depth: number, draw: Draw}} Prop The deepest is drawn first. */

const FONT = '-apple-system, "Segoe UI", Roboto, system-ui, sans-serif';
const FOCAL_LENGTH = 1000;
const NEAREST_M = 2;

/** The horizon is at y = 0, and `scale` is picture units a metre at the point's distance.
 * @param {Vec} eye @param {Vec} point */
export function project(eye, point) {
    const scale = FOCAL_LENGTH / Math.max(point.z - eye.z, NEAREST_M);
    return { x: (point.x - eye.x) * scale, y: (eye.y - point.y) * scale, scale };
}

/** @param {Vec} eye @param {Vec[]} points @returns {Box} */
export function boxAround(eye, points) {
    const spots = points.map((point) => project(eye, point));
    const half = Math.max(...spots.map(({ x }) => Math.abs(x)));
    const heights = spots.map(({ y }) => y);
    return { left: -half, right: half, top: Math.min(...heights), bottom: Math.max(...heights) };
}

/** @param {CanvasRenderingContext2D} pen @param {string | CanvasGradient} colour
 * @param {number} x @param {number} y @param {number} width Half of it, as is `height`. */
export function fillOval(pen, colour, x, y, width, height = width, turn = 0) {
    pen.fillStyle = colour;
    pen.beginPath();
    pen.ellipse(x, y, width, height, turn, 0, 2 * Math.PI);
    pen.fill();
}

/** @param {CanvasRenderingContext2D} pen @param {string} colour As #rrggbbaa.
 * @param {number} x @param {number} y @param {number} radius */
export function fillGlow(pen, colour, x, y, radius) {
    const glow = pen.createRadialGradient(x, y, 0, x, y, radius);
    glow.addColorStop(0, colour);
    glow.addColorStop(1, `${colour.slice(0, 7)}00`);
    fillOval(pen, glow, x, y, radius);
}

/** @param {CanvasRenderingContext2D} pen @param {string} colour @param {number} width
 * @param {number[][]} corners */
export function strokeLine(pen, colour, width, ...corners) {
    pen.beginPath();
    for (const [x, y] of corners) pen.lineTo(x, y);
    pen.strokeStyle = colour;
    pen.lineWidth = width;
    pen.stroke();
}

/** A prop that is built up from shapes in the world, and draws them in that order. */
export class Sketch {
    /** @type {Draw[]} */
    strokes = [];

    /** @param {Vec} eye @param {number} depth */
    constructor(eye, depth) {
        this.eye = eye;
        this.depth = depth;
    }

    /** @type {Draw} */
    draw(pen, take) {
        for (const stroke of this.strokes) stroke(pen, take);
    }

    /** @param {string} colour @param {Path2D} shape In picture units. */
    paint(colour, shape) {
        this.strokes.push((pen) => {
            pen.fillStyle = colour;
            pen.fill(shape);
        });
    }

    /** @param {Vec[]} polygon */
    outline(polygon) {
        const shape = new Path2D();
        for (const { x, y } of polygon.map((point) => project(this.eye, point))) shape.lineTo(x, y);
        return shape;
    }

    /** @param {string} colour @param {Vec[][]} polygons */
    fill(colour, ...polygons) {
        for (const polygon of polygons) this.paint(colour, this.outline(polygon));
    }

    /** Fills between two lines that run the same way.
     * @param {string} colour @param {Vec[]} one @param {Vec[]} other */
    band(colour, one, other) {
        this.fill(colour, [...one, ...other.toReversed()]);
    }

    /** A line on the ground.
     * @param {string} colour @param {Vec} from @param {Vec} to @param {number} widthM */
    chalk(colour, from, to, widthM) {
        const share = widthM / 2 / groundDistance(from, to);
        const [dx, dz] = [(to.z - from.z) * share, (from.x - to.x) * share];
        const side = (/** @type {number} */ sign) =>
            [from, to].map(({ x, y, z }) => vec(x + sign * dx, y, z + sign * dz));
        this.band(colour, side(1), side(-1));
    }

    /** @param {string} colour @param {Vec} foot @param {number} topM @param {number} widthM */
    post(colour, { x, y, z }, topM, widthM) {
        const side = (/** @type {number} */ edge) => [vec(edge, y, z), vec(edge, topM, z)];
        this.band(colour, side(x - widthM / 2), side(x + widthM / 2));
    }

    /** @param {string} colour @param {string | ((moment: Moment) => string)} words
     * @param {Vec} centre @param {number} heightM
     * @param {{squash?: number, widestM?: number}} [fit] `squash` lays it on the ground. */
    text(colour, words, centre, heightM, { squash = 1, widestM = heightM * 20 } = {}) {
        const { x, y, scale } = project(this.eye, centre);
        // Browsers round small font sizes, so text is set large and scaled down.
        const size = 40;
        const shrink = (heightM * scale) / size;
        this.strokes.push((pen, { moment }) => {
            pen.save();
            pen.transform(shrink, 0, 0, shrink * squash, x, y);
            pen.font = `800 ${size}px ${FONT}`;
            pen.fillStyle = colour;
            const text = typeof words === "string" ? words : words(moment);
            pen.fillText(text, 0, 0, (widestM / heightM) * size);
            pen.restore();
        });
    }
}
