// Plays a stored match back, with the waits between turns cut out, under the viewer's control.

import { BackOff, getMatchEvents, Refused } from "./api.js";
import { Broadcast } from "./broadcast.js";
import { showDeadEnd, showStatus } from "./chatter.js";
import { byId, setShown, setText } from "./dom.js";
import { clamp } from "./geometry.js";
import { freshMatch } from "./match.js";
import { Timeline, VERDICT_SHOWN_MS } from "./timeline.js";
/** @import {RoomEvent, Started} from "./messages.js" */

const LEAD_IN_MS = 700;
const SPEEDS = [1, 2, 4, 0.5];
// A hidden tab gets no frames, and should pick up where it was left.
const FRAME_LONGEST_MS = 250;

/** @param {Started} started @param {RoomEvent[]} events */
function schedule(started, events) {
    const timeline = new Timeline(freshMatch(started));
    /** @type {{number: number, startMs: number, verdictMs: number}[]} */
    const turns = [];
    let endMs = 0;
    for (const event of events) {
        const isTurn = event.type === "result";
        timeline.add(event, isTurn ? endMs + LEAD_IN_MS : endMs);
        if (isTurn) {
            const verdictMs = Math.ceil(timeline.last.revealMs);
            turns.push({ number: event.turn, startMs: endMs, verdictMs });
            endMs = verdictMs + VERDICT_SHOWN_MS;
        }
    }
    return { timeline, turns, endMs: endMs + LEAD_IN_MS };
}

class Replay {
    broadcast = new Broadcast();
    scrubber = /** @type {HTMLInputElement} */ (byId("scrubber"));
    nowMs = 0;
    speed = SPEEDS[0];
    frame = 0; // The pending animation frame; 0 while paused.

    /** @param {Started} started @param {RoomEvent[]} events */
    constructor(started, events) {
        this.reel = schedule(started, events);
        this.scrubber.max = String(this.reel.endMs);
        this.scrubber.oninput = () => this.seek(this.scrubber.valueAsNumber);
        this.scrubber.onkeydown = (event) => this.skipByKey(event);
        byId("play").onclick = () => (this.frame ? this.pause() : this.play());
        byId("previous").onclick = () => this.skip(-1);
        byId("next").onclick = () => this.skip(1);
        byId("speed").onclick = () => {
            this.speed = SPEEDS[(SPEEDS.indexOf(this.speed) + 1) % SPEEDS.length];
            setText("speed", `${this.speed}×`);
        };
        setShown("controls", true);
        this.seek(0);
    }

    get turnIndex() {
        return this.reel.turns.findLastIndex(({ startMs }) => startMs <= this.nowMs);
    }

    /** @param {number} toMs */
    seek(toMs) {
        this.nowMs = clamp(toMs, 0, this.reel.endMs);
        const { timeline, turns } = this.reel;
        const position = turns.length
            ? `Turn ${this.turnIndex + 1} of ${turns.length}`
            : "No turns";
        this.scrubber.valueAsNumber = this.nowMs;
        this.scrubber.setAttribute("aria-valuetext", position);
        setText("position", position);
        const moment = timeline.at(this.nowMs);
        // The last turn's figures must not stand under this turn's number.
        const shots = moment.shots.filter((shot) => shot.startMs >= turns[this.turnIndex].startMs);
        this.broadcast.show({ ...moment, shots });
    }

    /** A turn is played from its start, and a still of it shows its verdict. @param {number} index */
    goToTurn(index) {
        const turn = this.reel.turns[index];
        if (turn) this.seek(this.frame ? turn.startMs : turn.verdictMs);
        else this.seek(index < 0 ? 0 : this.reel.endMs);
    }

    /** @param {number} way 1 or -1. */
    skip(way) {
        const verdictMs = this.reel.turns[this.turnIndex]?.verdictMs;
        const isOnTheWay = way > 0 ? this.nowMs < verdictMs : this.nowMs >= this.reel.endMs;
        this.goToTurn(this.turnIndex + (!this.frame && isOnTheWay ? 0 : way));
    }

    /** Left to itself, an arrow key would move the scrubber by a millisecond.
     * @param {KeyboardEvent} event */
    skipByKey(event) {
        const way = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
        if (!way) return;
        event.preventDefault();
        this.skip(way);
    }

    play() {
        if (this.nowMs >= this.reel.endMs) this.seek(0);
        let previousMs = performance.now();
        /** @param {number} frameMs */
        const advance = (frameMs) => {
            this.seek(this.nowMs + clamp(frameMs - previousMs, 0, FRAME_LONGEST_MS) * this.speed);
            previousMs = frameMs;
            if (this.nowMs < this.reel.endMs) this.frame = requestAnimationFrame(advance);
            else this.pause();
        };
        this.frame = requestAnimationFrame(advance);
        setText("play", "Pause");
    }

    pause() {
        cancelAnimationFrame(this.frame);
        this.frame = 0;
        setText("play", "Play");
    }
}

/** Gives nothing if there is no such match. @param {string} id */
async function load(id) {
    for (const backOff = new BackOff(); ; await backOff.wait()) {
        try {
            return await getMatchEvents(id);
        } catch (error) {
            if (error instanceof Refused && error.isFinal) return undefined;
            showStatus("waiting", "Connecting", "The replay has not loaded. Trying again…");
        }
    }
}

/** @param {string} id As it stands in a URL. @param {boolean} autoplay
 * @param {number} firstTurn The `turn` to open at. */
export async function watchReplay(id, autoplay, firstTurn) {
    const events = await load(id);
    if (!events) {
        showStatus("off", "Off air");
        showDeadEnd("No match has this link", "It may be cut short, or the match deleted.");
        return;
    }
    const replay = new Replay(/** @type {Started} */ (events[0]), events.slice(1));
    showStatus("replay", "Replay");
    if (autoplay) replay.play();
    replay.goToTurn(replay.reel.turns.findIndex(({ number }) => number === firstTurn));
}
