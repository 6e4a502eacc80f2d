// Shows a room as it is played: feeds its stream into a timeline that runs on the server's clock.

import { BackOff, getMatchEvents, Refused } from "./api.js";
import { Broadcast } from "./broadcast.js";
import { showDeadEnd, showEmote, showNotice, showStatus } from "./chatter.js";
import { findPlayer, shownName } from "./dinger-client/match.js";
import { setText } from "./dom.js";
import { beforeHit, freshMatch, fromSnapshot } from "./match.js";
import { followRoom } from "./stream.js";
import { Timeline } from "./timeline.js";
import { WRONG_CODE_ADVICE } from "./words.js";
/** @import {Refusal} from "./feed.js" */
/** @import {Joined, Message, RoomEvent, Started} from "./messages.js" */

// Each event may move the clock back by this much, which absorbs drift between the machines.
const DRIFT_ALLOWED_MS = 5;
const CARD_SHOWN_MS = 7000;
const HISTORY_PATIENCE_MS = 4000;

/** What a snapshot alone can tell. @param {Joined} joined */
export function timelineFrom(joined, cardShownMs = 0) {
    const match = fromSnapshot(joined);
    if (!joined.hit) return new Timeline(match, cardShownMs);
    const timeline = new Timeline(beforeHit(match, joined.hit), cardShownMs);
    timeline.add({ ...joined.hit, type: "result" }, joined.at_ms - joined.hit.elapsed_ms);
    const landed = timeline.last;
    // The snapshot may include events that followed the hit.
    landed.match = { ...match, plays: landed.match.plays };
    return timeline;
}

/** The timeline of a viewer who had been there from the start, with every ball that is still up.
 * @param {Joined} joined @param {RoomEvent[]} history */
function timelineOfHistory(joined, [started, ...events]) {
    const timeline = new Timeline(freshMatch(/** @type {Started} */ (started)), CARD_SHOWN_MS);
    for (const event of events.filter(({ seq }) => seq <= joined.seq)) {
        timeline.add(event, Math.min(event.at_ms, joined.at_ms));
        timeline.forget(joined.at_ms);
    }
    const { last } = timeline;
    // Comings and goings after a match's end are no part of its history.
    last.match = { ...last.match, players: joined.players, audience: joined.audience };
    return timeline;
}

class LiveRoom {
    broadcast = new Broadcast();
    /** @type {Timeline | undefined} */
    timeline;
    /** The events since a snapshot whose history has not come yet. @type {RoomEvent[] | undefined} */
    sinceSnapshot;
    /** Whether the timeline is from before that snapshot. */
    isOutdated = false;
    /** Why no more will come, which is told once all that came is shown. @type {Refusal | undefined} */
    refusal;
    serverAheadMs = 0;
    framePending = false;

    get nowMs() {
        return performance.now() + this.serverAheadMs;
    }

    /** @param {Message} message */
    heard(message) {
        if (message.type === "relay" && !this.broadcast.aim.hear(message)) return;
        if (message.type === "joined" || message.type === "resumed") {
            this.serverAheadMs = message.at_ms - performance.now();
            showStatus("live", "Live");
        }
        if (message.type === "joined") {
            void this.enter(message);
        } else if (message.type === "emote") {
            const sender = this.timeline && findPlayer(this.timeline.last.match, message.player);
            showEmote(sender && shownName(sender), message.data);
        } else if (message.type === "notice") {
            showNotice(message.message);
        } else if ("seq" in message) {
            this.addEvent(message);
        }
        this.requestFrame();
    }

    /** @param {RoomEvent} event */
    addEvent(event) {
        const aheadMs = event.at_ms - performance.now();
        this.serverAheadMs = Math.max(aheadMs, this.serverAheadMs - DRIFT_ALLOWED_MS);
        this.sinceSnapshot?.push(event);
        if (this.isOutdated) return;
        this.timeline?.add(event, event.at_ms);
        this.timeline?.forget(this.nowMs);
    }

    /** A snapshot counts balls that have not landed, so it is shown only if its history is slow.
     * @param {Joined} joined */
    async enter(joined) {
        /** @type {RoomEvent[]} */
        const since = (this.sinceSnapshot = []);
        const isCurrent = () => this.sinceSnapshot === since;
        /** @param {Timeline} timeline */
        const adopt = (timeline, gap = "") => {
            for (const event of since) timeline.add(event, event.at_ms);
            Object.assign(this, { timeline, isOutdated: false });
            setText("log-gap", gap);
            this.requestFrame();
        };
        const makeDo = (gap = "The earlier turns have not loaded. Trying again…") =>
            isCurrent() && adopt(timelineFrom(joined, CARD_SHOWN_MS), gap);
        this.isOutdated = true;
        setTimeout(() => this.isOutdated && makeDo(), HISTORY_PATIENCE_MS);
        const backOff = new BackOff();
        while (isCurrent()) {
            try {
                const events = joined.match && joined.turns && (await getMatchEvents(joined.match));
                if (!isCurrent()) return;
                adopt(
                    events
                        ? timelineOfHistory(joined, events)
                        : timelineFrom(joined, CARD_SHOWN_MS),
                );
                this.sinceSnapshot = undefined;
            } catch (error) {
                if (error instanceof Refused && error.isFinal && isCurrent()) {
                    makeDo("The server no longer has the earlier turns.");
                    this.sinceSnapshot = undefined;
                }
                await backOff.wait();
            }
        }
    }

    requestFrame() {
        if (this.framePending) return;
        this.framePending = true;
        requestAnimationFrame(() => {
            this.framePending = false;
            const moment = this.timeline?.at(this.nowMs);
            if (moment) this.broadcast.show(moment);
            if (moment?.moving) this.requestFrame();
            else if (this.refusal && !this.isOutdated) this.signOff(this.refusal);
        });
    }

    /** @param {Refusal} [refusal] */
    interrupted(refusal) {
        const reason = refusal?.message ?? "The server is not answering. Trying again…";
        showStatus("waiting", this.timeline ? "Reconnecting" : "Connecting", reason);
    }

    /** @param {Refusal} refusal */
    refused(refusal) {
        this.refusal = refusal;
        this.requestFrame();
    }

    /** @param {Refusal} refusal */
    signOff({ code, message }) {
        const match = this.timeline?.last.match;
        showStatus("off", "Off air", "This room has closed.");
        if (code === "banned" || code === "kicked") {
            showDeadEnd("You cannot watch this room", message);
        } else if (code === "player_code") {
            // The address may be on a stream, and whoever reads it could take a seat.
            history.replaceState(null, "", "watch/");
            showDeadEnd(
                "That is a player code",
                "To play, paste it into the box on the front page.",
            );
        } else if (!match) {
            showDeadEnd("No room has this watch code", WRONG_CODE_ADVICE);
        } else if (match.phase !== "ended") {
            showDeadEnd("This room has closed", "Thanks for watching.", match.id);
        }
    }
}

/** @param {string} code As it stands in a URL. */
export function watchLive(code) {
    void followRoom(code, new LiveRoom());
}
