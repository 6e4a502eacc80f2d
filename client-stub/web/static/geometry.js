// Units, points and the few curves that the drawing shares.

/** @import {Vec} from "./messages.js" */

export const FOOT_M = 0.3048;
export const YARD_M = 0.9144;
export const DEGREE_RAD = Math.PI / 180;

/** @param {number} x @param {number} y @param {number} z @returns {Vec} */
export function vec(x, y, z) {
    return { x, y, z };
}

/** @param {number} sprayDeg @param {number} distanceM */
export function polar(sprayDeg, distanceM, heightM = 0) {
    const angle = sprayDeg * DEGREE_RAD;
    return vec(distanceM * Math.sin(angle), heightM, distanceM * Math.cos(angle));
}

/** @param {Vec} point @param {number} heightM */
export function atHeight(point, heightM) {
    return vec(point.x, heightM, point.z);
}

/** @param {Vec} from @param {Vec} to */
export function groundDistance(from, to) {
    return Math.hypot(to.x - from.x, to.z - from.z);
}

/** @param {number} value @param {number} low @param {number} high */
export function clamp(value, low, high) {
    return Math.min(Math.max(value, low), high);
}

/** @param {number} from @param {number} to @param {number} share */
export function mix(from, to, share) {
    return from + (to - from) * share;
}

/** @param {Vec} from @param {Vec} to @param {number} share */
export function between(from, to, share) {
    return vec(mix(from.x, to.x, share), mix(from.y, to.y, share), mix(from.z, to.z, share));
}

/** Rises smoothly from 0 to 1 as `value` goes from `start` to `end`.
 * @param {number} value @param {number} start @param {number} end */
export function ease(value, start, end) {
    const share = clamp((value - start) / (end - start), 0, 1);
    return share * share * (3 - 2 * share);
}

/** Evenly spaced values, both ends included.
 * @param {number} first @param {number} last @param {number} gaps */
export function spread(first, last, gaps) {
    return Array.from({ length: gaps + 1 }, (_, index) => mix(first, last, index / gaps));
}

/** A circle on the ground. @param {Vec} centre @param {number} radiusM */
export function disc(centre, radiusM) {
    return spread(0, 360, 48).map((degrees) => {
        const rim = polar(degrees, radiusM);
        return vec(centre.x + rim.x, centre.y, centre.z + rim.z);
    });
}

/** A value from 0 to 1 that looks random, and is the same for every viewer and frame.
 * @param {number} index */
export function scatter(index) {
    const wave = Math.sin(index * 127.1 + 311.7) * 43758.5453;
    return wave - Math.floor(wave);
}
