// The pitch, and how well a swing met it. The server never sees either: it is told the zone.

import { clamp, mix, vec } from "./geometry.js";
import { MOUND } from "./diamond.js";

/** @typedef {"perfect" | "nice" | "sour" | "miss"} Zone */
/** @typedef {{name: string, flightMs: number, arcM: number, bendM: number}} Kind */
/** @typedef {Kind & {thrownMs: number, dueMs: number}} Pitch `dueMs` is when it is over the plate. */

export const WIND_UP_MS = 750;
export const CONTACT = vec(0, 1, 0);
/** How far a swing may be from the pitch's time, either way. */
export const WINDOWS_MS = { perfect: 35, nice: 85, sour: 150 };
/** Past this, a pitch is in the catcher's mitt. */
export const PASSED_MS = 240;

const RELEASE = vec(-0.45, 2.1, MOUND.z - 0.6);
// A screen shows a frame about this long after it is drawn.
const DISPLAY_LAG_MS = 20;
// Each home run in a row takes this share off the next pitch's time, so a hot batter cools off.
const STREAK_SHARE = 0.07;
const STREAK_MAX = 6;

/** @type {Kind[]} */
const KINDS = [
    { name: "Meatball", flightMs: 1000, arcM: 0.7, bendM: 0 },
    { name: "Fastball", flightMs: 760, arcM: 0.2, bendM: 0 },
    { name: "Curveball", flightMs: 940, arcM: 1, bendM: 1.3 },
    { name: "Slider", flightMs: 830, arcM: 0.3, bendM: -1 },
    { name: "Change-up", flightMs: 1180, arcM: 1.3, bendM: 0.3 },
];

/** @param {number} calledMs @param {boolean} isFirst A player's first is the easy one.
 * @param {number} streak @returns {Pitch} */
export function nextPitch(calledMs, isFirst, streak) {
    const kind = KINDS[isFirst ? 0 : Math.floor(Math.random() * KINDS.length)];
    const flightMs = kind.flightMs * (1 - STREAK_SHARE * Math.min(streak, STREAK_MAX));
    const thrownMs = calledMs + WIND_UP_MS;
    return { ...kind, flightMs, thrownMs, dueMs: thrownMs + flightMs };
}

/** @param {Pitch} pitch @param {number} nowMs */
export function pitchAt({ thrownMs, flightMs, arcM, bendM }, nowMs) {
    const share = (nowMs - thrownMs) / flightMs;
    const bow = 4 * share * Math.max(1 - share, 0);
    return vec(
        mix(RELEASE.x, CONTACT.x, share) + bendM * bow,
        mix(RELEASE.y, CONTACT.y, share) + arcM * bow,
        mix(RELEASE.z, CONTACT.z, share),
    );
}

/** An early swing pulls the ball, and a late one pushes it.
 * @param {Pitch} pitch @param {number} swungMs @param {number} aim
 * @returns {{zone: Zone, aim: number, lateMs: number}} */
export function judge(pitch, swungMs, aim) {
    const lateMs = swungMs - pitch.dueMs - DISPLAY_LAG_MS;
    const zone = /** @type {const} */ (["perfect", "nice", "sour"]).find(
        (each) => Math.abs(lateMs) <= WINDOWS_MS[each],
    );
    const drift = zone === "perfect" ? 0 : (0.25 * lateMs) / WINDOWS_MS.sour;
    return { zone: zone ?? "miss", aim: clamp(aim + drift, -1, 1), lateMs };
}
