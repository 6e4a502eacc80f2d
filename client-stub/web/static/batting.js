// A turn in the derby: call for the pitch, aim, and time the swing. A player may hold and let go,
// or press twice.

import { AIM_DEG } from "./aim.js";
import { reducedMotion } from "./camera.js";
import { cropped, device, isTurnOpen } from "./controls.js";
import { shout } from "./deck.js";
import { PLATE } from "./diamond.js";
import { byId } from "./dom.js";
import { clamp, polar, spread } from "./geometry.js";
import { judge, nextPitch, PASSED_MS, WINDOWS_MS } from "./pitch.js";
import { PlateView } from "./plate.js";
import { sounds } from "./sound.js";
import { dotted } from "./words.js";
/** @import {Room} from "./dinger-client/index.js" */
/** @import {Controls, Spot} from "./controls.js" */
/** @import {Scene} from "./games.js" */
/** @import {Park, Result} from "./messages.js" */
/** @import {Pitch, Zone} from "./pitch.js" */
/** @import {Moment} from "./timeline.js" */

/** @typedef {{zone: Zone, aim: number, lateMs: number, atMs: number}} Swing */

// The view stays at the plate for this long after contact, while the swing goes to the server and
// its result comes back. The cut to the broadcast then hides the step from one ball to the other.
const CONTACT_SHOWN_MS = 480;
const AIM_STEP = 0.125;
const FULL_AIM_PX = 110;
const WEDGE_DEG = 8;
const FRAME_HALF_LEAST = 340;
const HINTS = {
    touch: "Hold and slide to aim. Let go to swing.",
    mouse: "Point to aim. Click to pitch, then to swing.",
    keys: "← → aim. Space to pitch, then to swing.",
};
const FEEL = {
    perfect: { words: "Perfect!", shakePx: 12, buzzMs: 60 },
    nice: { words: "Nice!", shakePx: 6, buzzMs: 30 },
    sour: { words: "Mishit", shakePx: 3, buzzMs: 12 },
    miss: { words: "Whiff", shakePx: 0, buzzMs: 0 },
};

/** Where a swing falls on the gauge. @param {number} lateMs */
function gaugeShare(lateMs) {
    return clamp(0.5 + lateMs / PASSED_MS / 2, 0, 1);
}

const BANDS = Object.entries({ perfect: "#ffd34d", nice: "#3f9fd0", sour: "#46527c" })
    .map(([zone, colour]) => {
        const reachMs = WINDOWS_MS[/** @type {keyof WINDOWS_MS} */ (zone)];
        const [from, to] = [-reachMs, reachMs].map((ms) => `${100 * gaugeShare(ms)}%`);
        return `linear-gradient(90deg, #0000 ${from}, ${colour} ${from} ${to}, #0000 ${to})`;
    })
    .concat("#090e1f")
    .join();

/** Lets the player hear, see and feel a swing before the server knows of it.
 * @param {Swing} swing @param {Pitch} pitch */
function feel({ zone, lateMs }, pitch) {
    const { words, shakePx, buzzMs } = FEEL[zone];
    const timing = `${Math.round(Math.abs(lateMs))} ms ${lateMs < 0 ? "early" : "late"}`;
    shout(zone, words, dotted(pitch.name, zone !== "perfect" && timing));
    sounds.bat(zone);
    if (!shakePx || reducedMotion.matches) return;
    if (device === "touch") navigator.vibrate?.(buzzMs);
    const jolts = [1, -0.8, 0.5, -0.3, 0].map((share) => ({
        translate: `${share * shakePx * 0.6}px ${-share * shakePx}px`,
        scale: 1 + (Math.abs(share) * shakePx) / 200,
    }));
    byId("picture").animate(jolts, 280);
}

/** @implements {Controls} */
export class Batting {
    view = new PlateView();
    aim = 0;
    streak = 0;
    isMoving = false;
    isSettled = true;
    /** @type {Pitch | undefined} */
    pitch;
    /** The swing at `pitch`. @type {Swing | undefined} */
    swing;
    /** @type {number | undefined} */
    lastLateMs;
    /** Where the finger that is down last was. @type {number | undefined} */
    fingerX;
    /** Whether what called for the pitch is still down, so that letting go swings. */
    isHeld = false;
    isLive = false;
    pitchTurn = 0;
    advancedMs = 0;

    /** @param {Room} room */
    constructor(room) {
        this.room = room;
    }

    get isOpen() {
        return isTurnOpen(this.room);
    }

    get isBallAway() {
        return !this.isSettled && this.swing !== undefined && this.swing.zone !== "miss";
    }

    /** The pitch that can still be swung at. */
    get livePitch() {
        return this.isLive && this.isOpen ? this.pitch : undefined;
    }

    get step() {
        if (this.livePitch) return "pitch";
        return this.isOpen ? "aim" : "wait";
    }

    get words() {
        const prompt = this.streak > 1 ? `${this.streak} in a row!` : "Your turn";
        if (!this.livePitch) return [prompt, HINTS[device]];
        const verb = this.isHeld ? "Let go" : "Swing";
        return ["Here it comes", `${verb} when the two rings meet.`];
    }

    get gauge() {
        const mark = this.lastLateMs === undefined ? undefined : gaugeShare(this.lastLateMs);
        return { low: "Early", high: "Late", bands: BANDS, mark };
    }

    /** @param {Scene} scene */
    wedge({ reachM }) {
        const sprays = spread(-WEDGE_DEG, WEDGE_DEG, 4).map((deg) => deg + this.aim * AIM_DEG);
        return [PLATE, ...sprays.map((spray) => polar(spray, reachM))];
    }

    /** @param {number} atMs @param {Spot} [spot] */
    press(atMs, spot) {
        if (spot && !spot.isMouse) this.fingerX = spot.x;
        this.isHeld = !this.livePitch;
        if (this.livePitch) this.swingAt(atMs);
        else if (this.isOpen) this.callPitch(atMs);
    }

    /** @param {number} atMs */
    callPitch(atMs) {
        this.pitch = nextPitch(atMs, this.lastLateMs === undefined, this.streak);
        this.pitchTurn = this.room.turn?.turn ?? 0;
        this.swing = undefined;
        this.isLive = true;
        byId("shout").replaceChildren();
    }

    /** @param {number} _atMs @param {Spot} spot */
    move(_atMs, { x, isMouse }) {
        if (isMouse) {
            const { left, width } = byId("stage").getBoundingClientRect();
            this.aim = clamp(((x - left) / width - 0.5) * 3, -1, 1);
        } else if (this.fingerX !== undefined) {
            this.aim = clamp(this.aim + (x - this.fingerX) / FULL_AIM_PX, -1, 1);
            this.fingerX = x;
        }
    }

    /** @param {number} atMs */
    release(atMs) {
        if (this.isHeld) this.swingAt(atMs);
        this.isHeld = false;
        this.fingerX = undefined;
    }

    /** @param {number} side */
    steer(side) {
        this.aim = clamp(this.aim + side * AIM_STEP, -1, 1);
    }

    cancel() {
        if (this.isLive) this.pitch = undefined;
        this.isLive = this.isHeld = false;
        this.fingerX = undefined;
    }

    /** Does nothing while the pitcher still has the ball. @param {number} atMs */
    swingAt(atMs) {
        const pitch = this.livePitch;
        if (!pitch || atMs < pitch.thrownMs) return;
        this.swing = { ...judge(pitch, atMs, this.aim), atMs: performance.now() };
        this.lastLateMs = this.swing.lateMs;
        this.send(this.swing);
        feel(this.swing, pitch);
    }

    /** @param {{zone: Zone, aim: number}} swing */
    send({ zone, aim }) {
        this.isSettled = this.isLive = this.isHeld = false;
        this.room.swing({ zone, aim: Number(aim.toFixed(2)) });
    }

    /** @param {Result} result */
    settled({ outcome }) {
        if (this.isLive) this.cancel();
        this.isSettled = true;
        this.streak = outcome === "home_run" ? this.streak + 1 : 0;
    }

    /** @param {number} nowMs */
    advance(nowMs) {
        if (this.isLive && !this.isOpen) this.cancel();
        // An eager player was already holding when the turn opened.
        if (this.isHeld && !this.isLive && this.isOpen) this.callPitch(nowMs);
        const { pitch, swing, advancedMs } = this;
        const reaches = (/** @type {number} */ ms) => advancedMs < ms && ms <= nowMs;
        this.advancedMs = nowMs;
        // A refusal, or a snapshot after a gap, ends the wait as a result does.
        this.isSettled ||= this.room.myTurn || this.room.turn?.turn !== this.pitchTurn;
        const lastMs = Math.max(pitch?.dueMs ?? -Infinity, swing?.atMs ?? -Infinity);
        this.isMoving = nowMs < lastMs + 2 * CONTACT_SHOWN_MS;
        if (!pitch) return;
        if (reaches(pitch.thrownMs)) sounds.whoosh();
        if (reaches(pitch.dueMs + PASSED_MS) && (!swing || swing.zone === "miss")) sounds.mitt();
        if (this.livePitch && nowMs > pitch.dueMs + PASSED_MS) {
            this.send({ zone: "miss", aim: this.aim });
            shout("miss", "No swing", pitch.name);
        }
    }

    /** @param {Moment} moment @param {number} nowMs */
    isAtPlate({ shots, verdict, match, nowMs: serverMs }, nowMs) {
        const me = this.room.joined.player;
        if (match.phase !== "playing") return false;
        if (this.livePitch || !this.isSettled) return true;
        if (this.swing && nowMs < this.swing.atMs + CONTACT_SHOWN_MS) return true;
        if (shots.some((shot) => shot.revealMs > serverMs)) return false;
        if (this.isOpen) return true;
        return verdict
            ? verdict.result.player === me && !verdict.result.path
            : match.next?.player === me;
    }

    /** @param {Scene} scene @param {Moment} moment @param {number} nowMs
     * @returns {[Scene, Moment]} */
    picture(scene, moment, nowMs) {
        if (!this.isAtPlate(moment, nowMs)) return [cropped(scene, FRAME_HALF_LEAST), moment];
        const isPast = this.isOpen ? !this.livePitch : !this.isMoving && this.isSettled;
        const { pitch, swing } = isPast ? {} : this;
        const atBat = { player: this.room.joined.player, aim: this.aim, pitch, swing, nowMs };
        return this.view.picture(/** @type {Park} */ (moment.match.setup.park), moment, atBat);
    }
}
