// Shows a room as it is played: feeds its stream into a timeline that runs on the server's clock.

import { getMatchEvents } from "./api.js";
import { Broadcast } from "./broadcast.js";
import { showDeadEnd, showEmote, showNotice, showStatus } from "./chatter.js";
import { findPlayer, shownName } from "./dinger-client/match.js";
import { afterEvent, beforeHit, fromSnapshot } from "./match.js";
import { followRoom } from "./stream.js";
import { Timeline } from "./timeline.js";
/** @import {Joined, Message, Refusal, RoomEvent} from "./messages.js" */

// Each event may move the clock back by this much, which absorbs drift between the machines.
const DRIFT_ALLOWED_MS = 5;

/** @param {Joined} joined */
export function timelineFrom(joined) {
    const match = fromSnapshot(joined);
    if (!joined.hit) return new Timeline(match);
    const timeline = new Timeline(beforeHit(match, joined.hit));
    timeline.add({ ...joined.hit, type: "result" }, joined.at_ms - joined.hit.elapsed_ms);
    const landed = timeline.last;
    // The snapshot may include events that followed the hit.
    landed.match = { ...match, plays: landed.match.plays };
    return timeline;
}

class LiveRoom {
    broadcast = new Broadcast();
    /** @type {Timeline | undefined} */
    timeline;
    serverAheadMs = 0;
    framePending = false;

    get nowMs() {
        return performance.now() + this.serverAheadMs;
    }

    /** @param {Message} message */
    heard(message) {
        if (message.type === "joined" || message.type === "resumed") {
            this.serverAheadMs = message.at_ms - performance.now();
            showStatus("live", "Live");
        }
        if (message.type === "joined") {
            this.timeline = timelineFrom(message);
            void this.recallEarlierPlays(message, this.timeline);
        } else if (message.type === "emote") {
            const sender = this.timeline && findPlayer(this.timeline.last.match, message.player);
            showEmote(sender && shownName(sender), message.data);
        } else if (message.type === "notice") {
            showNotice(message.message);
        } else if (message.type !== "resumed" && message.type !== "error" && "at_ms" in message) {
            this.addEvent(message);
        }
        this.requestFrame();
    }

    /** @param {RoomEvent} event */
    addEvent(event) {
        const aheadMs = event.at_ms - performance.now();
        this.serverAheadMs = Math.max(aheadMs, this.serverAheadMs - DRIFT_ALLOWED_MS);
        this.timeline?.add(event, event.at_ms);
        this.timeline?.forget(this.nowMs);
    }

    /** Fills the chart and the log with the turns from before this viewer came.
     * @param {Joined} joined @param {Timeline} timeline */
    async recallEarlierPlays(joined, timeline) {
        if (!joined.match || joined.turns <= Number(Boolean(joined.hit))) return;
        // The match can be watched without them, so a failure is not the viewer's concern.
        const events = await getMatchEvents(joined.match).catch(() => []);
        const lastSeq = joined.hit ? joined.hit.seq - 1 : joined.seq;
        const { plays } = events
            .filter((event) => event.seq <= lastSeq)
            .reduce(afterEvent, fromSnapshot(joined));
        for (const cue of timeline.cues.filter(({ match }) => match.id === joined.match)) {
            cue.match = { ...cue.match, plays: [...plays, ...cue.match.plays] };
        }
        this.requestFrame();
    }

    requestFrame() {
        if (this.framePending) return;
        this.framePending = true;
        requestAnimationFrame(() => {
            this.framePending = false;
            const moment = this.timeline?.at(this.nowMs);
            if (moment) this.broadcast.show(moment);
            if (moment?.moving) this.requestFrame();
        });
    }

    /** @param {Refusal} [refusal] */
    interrupted(refusal) {
        const reason = refusal?.message ?? "The server is not answering. Trying again…";
        showStatus("waiting", this.timeline ? "Reconnecting" : "Connecting", reason);
    }

    /** @param {Refusal} refusal */
    refused({ code, message }) {
        const match = this.timeline?.last.match;
        showStatus("off", "Off air", "This room has closed.");
        if (code === "banned" || code === "kicked") {
            showDeadEnd("You cannot watch this room", message);
        } else if (!match) {
            const advice = "Check it for typing slips. If it is right, the room has closed.";
            showDeadEnd("No room has this watch code", advice);
        } else if (match.phase !== "ended") {
            // A match that did end stays on screen: its last ball may still be in the air.
            showDeadEnd("This room has closed", "Thanks for watching.", match.id);
        }
    }
}

/** @param {string} code As it stands in a URL. */
export function watchLive(code) {
    followRoom(code, new LiveRoom());
}
