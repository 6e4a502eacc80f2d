// Decides what a viewer may know at each moment. A result arrives at contact, and is held back,
// with every event after it, until the ball gets there. Live pages and replays share this.

import { clamp } from "./geometry.js";
import { afterEvent } from "./match.js";
import { landingMs, markMs, pathMs } from "./dinger-client/path.js";
/** @import {Match, Play} from "./match.js" */
/** @import {Result, RoomEvent} from "./messages.js" */

export const VERDICT_SHOWN_MS = 2600;
// Matches that are over in seconds would otherwise leave a viewer further and further behind.
const LAG_MAX_MS = 30000;

/**
 * @typedef {object} Cue
 * @property {number} startMs
 * @property {number} revealMs
 * @property {Match} match The state once this is revealed.
 * @property {Play} [play]
 */

/** @typedef {Cue & {play: Play}} Shot A cue that is a turn. */

/**
 * @typedef {object} Moment
 * @property {number} nowMs
 * @property {Match} match
 * @property {Shot[]} shots The latest turn last, after any whose ball is still on its way.
 * @property {Play | undefined} verdict
 * @property {boolean} moving Whether the next frame differs from this one.
 */

/** How long after contact the outcome and all of its points are plain to see.
 * @param {Result} result */
export function suspenseMs({ path, outcome }) {
    if (!path) return 0;
    const targetMs = markMs(path, "target");
    if (outcome === "complete" && targetMs !== undefined) return targetMs;
    return Math.max(landingMs(path), targetMs ?? 0, markMs(path, "scoreboard") ?? 0);
}

/** @param {Cue} cue @returns {cue is Shot} */
function isShot(cue) {
    return cue.play !== undefined;
}

/** When the last thing that this turn set moving has stopped. @param {Shot} shot */
function stillMs({ startMs, revealMs, play }) {
    const { path } = play.result;
    return Math.max(revealMs + VERDICT_SHOWN_MS, startMs + (path ? pathMs(path) : 0));
}

export class Timeline {
    /** When the latest verdict leaves the screen. */
    verdictOverMs = -Infinity;
    /** When the latest final score has had its time. */
    cardOverMs = -Infinity;

    /** @param {Match} match
     * @param {number} cardShownMs How long a final score holds up a rematch. A player cannot wait. */
    constructor(match, cardShownMs = 0) {
        this.cardShownMs = cardShownMs;
        /** @type {Cue[]} */
        this.cues = [{ startMs: -Infinity, revealMs: -Infinity, match }];
    }

    get last() {
        return this.cues[this.cues.length - 1];
    }

    /** @param {RoomEvent} event @param {number} atMs */
    add(event, atMs) {
        const before = this.last;
        const match = afterEvent(before.match, event);
        const play = event.type === "result" ? match.plays.at(-1) : undefined;
        // A rematch waits behind the final score, and so does a ball that is hit meanwhile.
        const isHeld = this.cardShownMs > 0 && match.phase === "playing";
        const startMs = isHeld ? clamp(this.cardOverMs, atMs, atMs + LAG_MAX_MS) : atMs;
        let revealMs = Math.max(startMs + (play ? suspenseMs(play.result) : 0), before.revealMs);
        if (play) this.verdictOverMs = revealMs + VERDICT_SHOWN_MS;
        if (event.type === "ended") {
            revealMs = Math.max(revealMs, this.verdictOverMs);
            this.cardOverMs = revealMs + this.cardShownMs;
        }
        this.cues.push({ startMs, revealMs, play, match });
    }

    /** Drops what can no longer be shown, so that a page left open does not grow.
     * @param {number} nowMs */
    forget(nowMs) {
        const [oldestShot] = this.at(nowMs).shots;
        const keepFrom = this.cues.findIndex(
            (cue, index) => cue === oldestShot || this.cues[index + 1]?.revealMs > nowMs,
        );
        this.cues.splice(0, keepFrom < 0 ? this.cues.length - 1 : keepFrom - 1);
    }

    /** @param {number} nowMs @returns {Moment} */
    at(nowMs) {
        const { match } = this.cues.findLast((cue) => cue.revealMs <= nowMs) ?? this.cues[0];
        const begun = this.cues
            .filter(isShot)
            .filter((shot) => shot.startMs <= nowMs && shot.match.id === match.id);
        const latest = begun.at(-1);
        const told = begun.findLast((shot) => shot.revealMs <= nowMs);
        // The next swing clears a verdict, unless play is so quick that flights overlap.
        const isFresh =
            told &&
            nowMs < told.revealMs + VERDICT_SHOWN_MS &&
            !begun.some((shot) => shot !== told && shot.startMs > told.revealMs);
        return {
            nowMs,
            match,
            shots: begun.filter((shot) => shot === latest || shot.revealMs > nowMs),
            verdict: isFresh ? told.play : undefined,
            moving: this.last.revealMs > nowMs || (latest !== undefined && stillMs(latest) > nowMs),
        };
    }
}
