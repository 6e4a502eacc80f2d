// Gets into a room, stays in it across lost links, and leaves it.

import { DingerError, errorOf, meansNoSeat } from "./error.js";
import { encode, Link } from "./link.js";
import { Route } from "./route.js";
/** @import * as Wire from "./messages.js" */

export const PROTOCOL = 1;
const BACK_OFF_MS_MIN = 100;
const BACK_OFF_DOUBLINGS_MAX = 5;
// By then the server has noticed the silence, and the team no longer waits for this player.
const LEAVE_MS = 25000;
const PASSING = [
    "reset",
    "timed_out",
    "unreachable",
    "shutting_down",
    "too_slow",
    "room_unavailable",
];
// A newcomer should hear these at once, but a member has a place to wait for.
const BUSY = ["server_full", "rate_limited", "draining", "storage_failed"];
const DISMISSALS = [...PASSING, "kicked", "replaced", "room_closed", "banned", "left"];
// What a browser announces when a link that was fine may have died, or a dead one may work again.
const WAKE_EVENTS = ["online", "visibilitychange"];

/**
 * @typedef {Wire.CreateRequest | Wire.JoinRequest | Wire.QuickJoinRequest | Wire.ResumeRequest |
 *     Wire.ListRequest | Wire.BoardRequest} Opening
 * @typedef {{connectTimeoutMs: number, reconnectTimeoutMs: number, silenceMs: number}} Timeouts
 * @typedef {"joining" | "joined" | "reconnecting" | "closed"} State
 */

/**
 * @typedef {object} SessionOwner
 * @property {(message: Wire.ServerMessage) => void} heard
 * @property {(error: DingerError) => void} closed Nothing is called after this.
 * @property {(error: DingerError) => void} [interrupted] The link was lost, and attempts follow.
 * @property {() => Wire.JoinedMessage["rules"]} [rules]
 * @property {() => {epoch: number, seq: number}} [position] The last event that it has.
 */

export class Session {
    /** @type {State} */
    state = "joining";
    leaving = false;
    /** The newest ticket, which is presented on coming back. @type {string | undefined} */
    #ticket;
    #owesTicket = false;
    #route;
    #timeouts;
    /** The request that gets this client in, or back in. @type {Opening} */
    #opening;
    /** @type {Link | undefined} */
    #link;
    /** @type {ReturnType<typeof setTimeout> | undefined} */
    #dialTimer;
    #failures = 0;
    #giveUpMs;
    #dialledMs = 0;

    /** @param {string} url @param {Timeouts} timeouts @param {Opening} opening
     * @param {SessionOwner} owner */
    constructor(url, timeouts, opening, owner) {
        encode(opening);
        this.owner = owner;
        this.#ticket = "ticket" in opening ? opening.ticket : undefined;
        this.#route = new Route(url);
        this.#timeouts = timeouts;
        this.#opening = opening;
        this.#giveUpMs = performance.now() + timeouts.connectTimeoutMs;
        this.#link = this.#connect();
        for (const name of WAKE_EVENTS) globalThis.addEventListener?.(name, this.#wake);
    }

    get online() {
        return this.state === "joined" && !this.leaving;
    }

    /** Whether what is sent now would wait behind earlier messages. */
    get isBehind() {
        return this.#link?.isBehind ?? false;
    }

    /** Returns false, having sent nothing, while the link is down.
     * @param {Wire.ClientMessage} message */
    send(message) {
        if (this.online) this.#link?.send(message);
        return this.online;
    }

    /** Sends a message that the server always answers. @param {Wire.ClientMessage} message */
    ask(message) {
        if (this.state === "joined") this.#link?.ask(message);
    }

    /** @param {string} ticket */
    presentTicket(ticket) {
        this.#ticket = ticket;
        this.#owesTicket =
            this.#opening.type === "resume" && !this.send({ type: "ticket", ticket });
    }

    /** Asks for any missing events. The answer also shows that the link is alive. */
    sync() {
        this.ask({ type: "sync", seq: this.owner.position?.().seq ?? 0 });
    }

    leave() {
        if (this.leaving) return;
        this.leaving = true;
        this.#giveUpMs = performance.now() + LEAVE_MS;
        this.ask({ type: "leave" });
    }

    /** @param {DingerError} error */
    close(error) {
        if (this.state === "closed") return;
        this.state = "closed";
        this.#hangUp();
        for (const name of WAKE_EVENTS) globalThis.removeEventListener?.(name, this.#wake);
        this.owner.closed(error);
    }

    #wake = () => {
        if (this.#link) this.sync();
        else this.#dial();
    };

    #hangUp() {
        clearTimeout(this.#dialTimer);
        this.#link?.close();
        this.#link = undefined;
    }

    #connect() {
        this.#dialledMs = performance.now();
        return new Link(this.#route.url, this.#timeouts.silenceMs, {
            opened: () => this.#open(),
            heard: (message) => this.#hear(message),
            quiet: () => (this.state === "joined" ? this.sync() : this.#lose(unanswered())),
            lost: (error) => this.#lose(error),
        });
    }

    #dial() {
        this.#hangUp();
        try {
            this.#link = this.#connect();
        } catch (error) {
            // The address came from a node, and this browser will not dial it.
            this.#lose(new DingerError("unreachable", `${this.#route.url}: ${error}`));
        }
    }

    #open() {
        this.#owesTicket = false;
        const back = this.state === "reconnecting" && { ...this.owner.position?.() };
        this.#link?.send({ ...this.#opening, ...(back && { ...back, ticket: this.#ticket }) });
    }

    /** @param {Wire.ServerMessage} message */
    #hear(message) {
        if (message.type === "redirect") {
            if (this.state !== "joined") this.#follow(message);
        } else if (message.type === "error" && this.#endsLink(message)) {
            this.#lose(errorOf(message));
        } else {
            if (message.type === "joined" || message.type === "resumed") this.#admit(message);
            this.owner.heard(message);
        }
    }

    /** @param {Wire.ErrorMessage} error */
    #endsLink({ code, request = "none" }) {
        if (this.state !== "joined" || request === "leave") return true;
        return request === "none" && DISMISSALS.includes(code);
    }

    /** @param {Wire.RedirectMessage} redirect */
    #follow(redirect) {
        const error = this.#route.redirect(redirect);
        if (error) {
            this.close(error);
            return;
        }
        const opening = this.#opening;
        if (opening.type === "create" || opening.type === "quick_join") opening.stay = true;
        this.#dial();
    }

    /** @param {Wire.JoinedMessage | Wire.ResumedMessage} message */
    #admit(message) {
        const owesLeave = this.leaving && this.state !== "joined";
        this.state = "joined";
        this.#failures = 0;
        if (owesLeave) this.ask({ type: "leave" });
        if (this.#owesTicket && this.#ticket) this.presentTicket(this.#ticket);
        if (message.type === "resumed") return;
        if (message.token) {
            this.#opening = { type: "resume", protocol: PROTOCOL, token: message.token };
        } else {
            const relays = this.#opening.type === "join" && this.#opening.relays;
            this.#opening = { type: "join", protocol: PROTOCOL, code: message.watch_code, relays };
            this.#route.keepAlternates(message.nodes ?? []);
        }
    }

    /** Ends the session, or sets the time of the next attempt. @param {DingerError} error */
    #lose(error) {
        this.#hangUp();
        const wasJoined = this.state === "joined";
        if (this.leaving && (meansNoSeat(error) || this.#opening.type === "join")) {
            this.close(new DingerError("left", "You left the room."));
            return;
        }
        if (wasJoined && !this.leaving) {
            const holdMs = this.owner.rules?.().seat_hold_ms ?? 0;
            this.#giveUpMs =
                performance.now() + Math.max(this.#timeouts.reconnectTimeoutMs, holdMs);
        }
        const isMember = this.state !== "joining";
        const mayPass = PASSING.includes(error.code) || (isMember && BUSY.includes(error.code));
        // A phone that slept through a member's deadline still gets one whole attempt.
        const isTooLate = (isMember ? this.#dialledMs : performance.now()) >= this.#giveUpMs;
        if (!mayPass || isTooLate) {
            this.close(error);
            return;
        }
        this.#route.retry(isMember && !wasJoined);
        const limitMs = BACK_OFF_MS_MIN << Math.min(this.#failures++, BACK_OFF_DOUBLINGS_MAX);
        // The jitter spreads out a crowd that lost its links in the same instant.
        this.#dialTimer = setTimeout(() => this.#dial(), limitMs * (0.5 + Math.random()));
        if (!wasJoined) return;
        this.state = "reconnecting";
        if (!this.leaving) this.owner.interrupted?.(error);
    }
}

function unanswered() {
    return new DingerError("unreachable", "The server did not answer the request to get in.");
}
