// Plays a stored match back, with the waits between turns cut out, under the viewer's control.

import { getMatchEvents, Refused } from "./api.js";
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
    /** @type {number[]} */
    const turnStartsMs = [];
    let endMs = 0;
    for (const event of events) {
        const isTurn = event.type === "result";
        timeline.add(event, isTurn ? endMs + LEAD_IN_MS : endMs);
        if (isTurn) {
            turnStartsMs.push(endMs);
            endMs = Math.ceil(timeline.last.revealMs + VERDICT_SHOWN_MS);
        }
    }
    return { timeline, turnStartsMs, endMs: endMs + LEAD_IN_MS };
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
        return this.reel.turnStartsMs.findLastIndex((startMs) => startMs <= this.nowMs);
    }

    /** @param {number} toMs */
    seek(toMs) {
        this.nowMs = clamp(toMs, 0, this.reel.endMs);
        const position = `Turn ${this.turnIndex + 1} of ${this.reel.turnStartsMs.length}`;
        this.scrubber.valueAsNumber = this.nowMs;
        this.scrubber.setAttribute("aria-valuetext", position);
        setText("position", position);
        this.broadcast.show(this.reel.timeline.at(this.nowMs));
    }

    /** @param {number} turns */
    skip(turns) {
        this.seek(this.reel.turnStartsMs[Math.max(this.turnIndex + turns, 0)] ?? this.reel.endMs);
    }

    /** Left to itself, an arrow key would move the scrubber by a millisecond.
     * @param {KeyboardEvent} event */
    skipByKey(event) {
        const turns = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
        if (!turns) return;
        event.preventDefault();
        this.skip(turns);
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

/** @param {unknown} error */
function explain(error) {
    showStatus("off", "Off air");
    if (error instanceof Refused && [400, 404].includes(error.status)) {
        showDeadEnd("No match has this link", "It may be cut short, or the match deleted.");
    } else {
        showDeadEnd("The replay did not load", "The server is busy or away. Try again shortly.");
    }
}

/** @param {string} id As it stands in a URL. @param {boolean} autoplay */
export async function watchReplay(id, autoplay) {
    const events = await getMatchEvents(id).catch(explain);
    if (!events) return;
    const replay = new Replay(/** @type {Started} */ (events[0]), events.slice(1));
    showStatus("replay", "Replay");
    if (autoplay) replay.play();
}
