// Stepped stands with a crowd on them.

import { atHeight, between, groundDistance, scatter } from "./geometry.js";
import { project, Sketch } from "./sketch.js";
/** @import {Vec} from "./messages.js" */

// Dim, so that the ball stands out against them.
const SHIRTS = ["#8f97b0", "#963c42", "#35589e", "#9c8250", "#27406f", "#596b96"];
const FACES = ["#b08c74", "#77523c"];
const SEAT_NARROWEST_M = 0.85;
// Holds the cost of a frame, however large the stands are.
const CROWD_MAX = 3000;
const SEATS_BETWEEN_AISLES = 22;

/** @param {Vec[]} line */
function lengthM(line) {
    return line.slice(1).reduce((sum, point, at) => sum + groundDistance(line[at], point), 0);
}

/** @param {Sketch} sketch @param {Vec[]} row @param {number} seats @param {number} seed */
function addCrowd(sketch, row, seats, seed) {
    const shirts = SHIRTS.map(() => new Path2D());
    const faces = FACES.map(() => new Path2D());
    for (let seat = 0; seat < seats; seat++) {
        const luck = (/** @type {number} */ salt) => scatter(seed * 977 + seat + salt);
        if (seat % SEATS_BETWEEN_AISLES === 0 || luck(0.1) < 0.12) continue;
        const along = ((seat + luck(0.2) * 0.5) / seats) * (row.length - 1);
        const index = Math.floor(along);
        const spot = between(row[index], row[index + 1], along - index);
        const { x, y, scale } = project(sketch.eye, spot);
        const tall = (0.62 + luck(0.3) * 0.3) * scale;
        const shirt = shirts[Math.floor(luck(0.4) * shirts.length)];
        shirt.rect(x - 0.3 * scale, y - tall, 0.6 * scale, tall);
        const face = faces[Math.floor(luck(0.5) * faces.length)];
        face.rect(x - 0.16 * scale, y - tall - 0.34 * scale, 0.32 * scale, 0.34 * scale);
    }
    shirts.forEach((shape, index) => sketch.paint(SHIRTS[index], shape));
    faces.forEach((shape, index) => sketch.paint(FACES[index], shape));
}

/**
 * One prop for each step, so that a ball can be among them.
 * @param {Vec} eye
 * @param {(depthM: number) => Vec[]} lineAt The stands' line on the ground at a depth.
 * @param {{frontM: number, steps: number, treadM: number, riseM: number}} shape
 */
export function grandstand(eye, lineAt, { frontM, steps, treadM, riseM }) {
    const seats = Math.floor(
        Math.min(lengthM(lineAt(frontM)) / SEAT_NARROWEST_M, CROWD_MAX / steps),
    );
    return Array.from({ length: steps }, (_, step) => {
        const nearM = frontM + step * treadM;
        const topM = (step + 1) * riseM;
        const edge = (/** @type {number} */ depthM, /** @type {number} */ heightM) =>
            lineAt(depthM).map((point) => atHeight(point, heightM));
        const sketch = new Sketch(eye, nearM + treadM);
        sketch.band("#39435f", edge(nearM, topM), edge(nearM + treadM, topM));
        sketch.band("#1c233a", edge(nearM, topM), edge(nearM, 0));
        addCrowd(sketch, edge(nearM + treadM / 2, topM), seats, step);
        return sketch;
    });
}
