// The ground of a ballpark: mown grass, warning track, infield and chalk.

import { disc, FOOT_M, polar, spread, vec } from "./geometry.js";
import { Sketch } from "./sketch.js";
/** @import {Vec} from "./messages.js" */

const BASE_PATH_M = 90 * FOOT_M;
export const MOUND = vec(0, 0, 60.5 * FOOT_M);
const TRACK_M = 5;
const CHALK = "#f7f7f0";
export const PLATE = vec(0, 0, 0);

const EARTH = { apron: "#24703a", grass: "#2f8f45", mown: "#ffffff10", dirt: "#c48a55" };
const MOON = { apron: "#666c7a", grass: "#838a99", mown: "#ffffff0e", dirt: "#b4b8c2" };

/** A square with a corner toward the plate. @param {Vec} centre @param {number} reachM */
function lozenge({ x, z }, reachM) {
    return [0, 90, 180, 270].map((degrees) => {
        const corner = polar(degrees, reachM);
        return vec(x + corner.x, 0, z + corner.z);
    });
}

/** The dirt: an arc around the mound, closed just outside the foul lines. */
export function infield() {
    const arc = spread(-75, 75, 30).map((degrees) => polar(degrees, 95 * FOOT_M));
    return [vec(0, 0, -2), ...arc.map(({ x, z }) => vec(x, 0, z + MOUND.z))];
}

/** @param {Sketch} sketch @param {Vec[]} bounds @param {Sketch} part */
function addWithin(sketch, bounds, part) {
    const shape = sketch.outline(bounds);
    sketch.strokes.push((pen, take) => {
        pen.save();
        pen.clip(shape);
        part.draw(pen, take);
        pen.restore();
    });
}

/** Stripes along both foul lines, which cross as a chequerboard.
 * @param {Sketch} sketch @param {string} colour @param {Vec[]} fence */
function addMowing(sketch, colour, fence) {
    const reachM = Math.max(...fence.map(({ x, z }) => Math.hypot(x, z)));
    const stripes = new Sketch(sketch.eye, 0);
    const widthM = reachM / 22;
    for (const offsetM of spread(widthM / 2, widthM * 20.5, 10)) {
        for (const side of [-45, 45]) {
            const [from, along] = [polar(side, offsetM), polar(-side, reachM)];
            stripes.chalk(colour, from, vec(from.x + along.x, 0, from.z + along.z), widthM);
        }
    }
    addWithin(sketch, [PLATE, ...fence], stripes);
}

/** @param {Sketch} sketch @param {typeof EARTH} colours */
function addInfield(sketch, colours) {
    const middle = vec(0, 0, BASE_PATH_M / Math.SQRT2);
    sketch.fill(colours.dirt, infield());
    sketch.fill(colours.grass, lozenge(middle, middle.z - 2));
    const bases = lozenge(middle, middle.z - 0.6).filter(({ z }) => z > 1);
    for (const base of bases) sketch.fill(colours.dirt, disc(base, 3.2));
    sketch.fill(colours.dirt, disc(PLATE, 4.2), disc(MOUND, 2.8));
    sketch.fill("#ffffff20", disc(MOUND, 1.7));
    sketch.fill(CHALK, ...bases.map((base) => lozenge(base, 0.6)), lozenge(PLATE, 0.35));
    sketch.chalk(CHALK, vec(-0.45, 0, MOUND.z), vec(0.45, 0, MOUND.z), 0.3);
    for (const side of [-1, 1]) {
        const box = [
            vec(0.5, 0, -0.95),
            vec(1.7, 0, -0.95),
            vec(1.7, 0, 0.95),
            vec(0.5, 0, 0.95),
        ].map(({ x, z }) => vec(x * side, 0, z));
        box.forEach((corner, index) => sketch.chalk(CHALK, corner, box[(index + 1) % 4], 0.08));
    }
}

/** @param {Vec} eye @param {(depthM: number) => Vec[]} lineAt The wall's foot, moved outward.
 * @param {boolean} isLunar */
export function diamond(eye, lineAt, isLunar) {
    const colours = isLunar ? MOON : EARTH;
    const sketch = new Sketch(eye, 1e5);
    const fence = lineAt(0);
    const poles = [fence[0], fence[fence.length - 1]];
    const [left, right] = poles.map(({ x, z }) => [vec(x * 40, 0, z), vec(x * 40, 0, eye.z)]);
    const ground = [...left.toReversed(), ...fence, ...right];
    sketch.fill(colours.apron, ground);
    sketch.fill(colours.grass, [PLATE, ...fence]);
    addMowing(sketch, colours.mown, fence);
    sketch.band(colours.dirt, fence, lineAt(-TRACK_M));
    // A near wall cuts the infield short.
    const inner = new Sketch(eye, 0);
    addInfield(inner, colours);
    addWithin(sketch, ground, inner);
    for (const pole of poles) sketch.chalk(CHALK, polar(Math.sign(pole.x) * 45, 1.4), pole, 0.2);
    return sketch;
}
