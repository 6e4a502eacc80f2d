// This client's copy of a room: its events in order, the server's clock and the pending input.

import { BallTracker } from "./ball.js";
import { seedIsKept } from "./commitment.js";
import { Emitter } from "./emitter.js";
import { DingerError, errorOf } from "./error.js";
import { Landing } from "./landing.js";
import { encode } from "./link.js";
import { afterEvent, atTime, findPlayer, fromSnapshot } from "./match.js";
/** @import * as Wire from "./messages.js" */
/** @import {Play, Simulator} from "./ball.js" */
/** @import {Match, Result} from "./match.js" */
/** @import {Session} from "./session.js" */

const TOO_EARLY_RETRY_MS = 100;
const BUSY_RETRY_MS = 1000;
// Each event may move the clock back by this much, which absorbs drift between the machines.
const DRIFT_ALLOWED_MS = 5;

/**
 * @typedef {Omit<Wire.DerbyInputRequest, "type" | "turn">} Swing
 * @typedef {Omit<Wire.PassingInputRequest, "type" | "turn">} Swipe
 * @typedef {{confirmed: boolean, desynced: boolean}} Review `confirmed` says that the predicted
 *     ball flies on, and `desynced` that the simulator could not repeat the server's flight.
 * @typedef {{request: Wire.InputRequest, sent: boolean, predicted: boolean, retryMs: number}}
 *     Pending
 */

/**
 * @typedef {{
 *     joined: [joined: Wire.JoinedMessage, afterGap: boolean],
 *     roster: [event: Wire.RosterMessage],
 *     started: [event: Wire.StartedMessage],
 *     result: [event: Wire.ResultMessage & Result, review: Review],
 *     ended: [event: Wire.EndedMessage],
 *     landed: [event: Wire.ResultMessage & Result],
 *     final: [event: Wire.EndedMessage],
 *     event: [event: Wire.RoomEvent],
 *     change: [match: Match],
 *     turn: [turn: Wire.Turn],
 *     predicted: [play: Play],
 *     wrongSeed: [event: Wire.ResultMessage & Result],
 *     refused: [error: DingerError],
 *     reconnecting: [error: DingerError],
 *     resumed: [],
 *     closed: [error: DingerError],
 *     emote: [emote: Wire.EmoteMessage],
 *     relay: [relay: Wire.RelayMessage],
 *     notice: [notice: Wire.NoticeMessage],
 * }} RoomEvents Each event's arguments, by its name.
 */

/** A room that this client is in, as a player or a spectator. A `Client` makes it. */
export class Room {
    /** @type {Emitter<RoomEvents>} */
    #events = new Emitter();
    #session;
    #balls;
    #landing = new Landing();
    #joined;
    #data = "";
    #match;
    #epoch = 0;
    /** The events up to this one are being replayed. */
    #promisedSeq = 0;
    #syncing = false;
    #serverAheadMs = 0;
    #announcedTurn = 0;
    /** @type {Pending | undefined} */
    #pending;
    /** @type {ReturnType<typeof setTimeout> | undefined} */
    #inputTimer;
    /** What came before the game could add its listeners. @type {(() => void)[] | undefined} */
    #backlog;
    /** @type {DingerError | undefined} */
    #closedBy;

    /** @param {Session} session @param {Wire.JoinedMessage} joined @param {Simulator} [sim] */
    constructor(session, joined, sim) {
        this.#session = session;
        this.#balls = new BallTracker(sim);
        this.#joined = joined;
        this.#match = fromSnapshot(joined);
        this.#restart(joined);
        session.owner = {
            heard: (message) => this.#inOrder(() => this.#hear(message)),
            interrupted: (error) => this.#inOrder(() => this.#events.emit("reconnecting", error)),
            closed: (error) => this.#inOrder(() => this.#end(error)),
            position: () => ({ epoch: this.#epoch, seq: this.#match.seq }),
            rules: () => this.#match.setup.rules,
        };
        // Node delivers the messages of one read without running the game's `await` in between.
        this.#backlog = [() => this.#tellJoined(false)];
        setTimeout(() => {
            for (const step of this.#backlog ?? []) step();
            this.#backlog = undefined;
        });
    }

    /** The room as of the last event. It is replaced by each event, and never changed in place. */
    get match() {
        return this.#match;
    }

    /** The latest snapshot, which also has `role`, `watch_url` and the like. */
    get joined() {
        return this.#joined;
    }

    /** The game's own data about the room, as of the last event. */
    get data() {
        return this.#data;
    }

    /** The code that gives a friend a seat. A spectator has none. */
    get code() {
        return this.#joined.code;
    }

    get watchCode() {
        return this.#joined.watch_code;
    }

    /** The secret with which `Client.resume` takes this seat back. A spectator has none. */
    get token() {
        return this.#joined.token;
    }

    /** This player's entry in `match.players`. A spectator has none. */
    get me() {
        return findPlayer(this.#match, this.#joined.player);
    }

    get isHost() {
        return this.#match.host === this.me?.id;
    }

    /** @returns {"joined" | "reconnecting" | "closed"} */
    get state() {
        return /** @type {"joined" | "reconnecting" | "closed"} */ (this.#session.state);
    }

    /** The best estimate of the clock by which `at_ms` is told. */
    get serverNowMs() {
        return performance.now() + this.#serverAheadMs;
    }

    /** The turn that is due, with its delays counted from now. */
    get turn() {
        return atTime(this.#match, this.serverNowMs).next;
    }

    /** How long until the room starts by itself, or null if no countdown runs. */
    get startsInMs() {
        return atTime(this.#match, this.serverNowMs).starts_in_ms;
    }

    /** Whether `swing` or `throw` may be called. The turn need not have opened yet. */
    get myTurn() {
        const isMember = this.state !== "closed" && !this.#session.leaving;
        return isMember && !this.#pending && this.#isUp && !this.#isBehind;
    }

    /** The latest ball, or null if the latest turn had none. */
    get ball() {
        return this.#balls.ball;
    }

    /**
     * @template {keyof RoomEvents} Name
     * @param {Name} name @param {(...values: RoomEvents[Name]) => void} listener
     * @returns {() => void} Removes the listener.
     */
    on(name, listener) {
        return this.#events.on(name, listener);
    }

    /** Waits for the next such event, and rejects if the room closes first.
     * @template {keyof RoomEvents} Name
     * @param {Name} name @returns {Promise<RoomEvents[Name][0]>} */
    once(name) {
        return new Promise((resolve, reject) => {
            /** @type {(error: any) => void} */
            const onClosed = name === "closed" ? resolve : reject;
            if (this.#closedBy) return onClosed(this.#closedBy);
            const stopForClose = this.on("closed", onClosed);
            const stop = this.on(name, (...values) => {
                stop();
                stopForClose();
                resolve(values[0]);
            });
        });
    }

    /** Plays this player's turn in the derby. The swing is held until the turn opens, and is sent
     * again after a lost link. It throws unless `myTurn`. @param {Swing} swing */
    swing(swing) {
        this.#hold("derby", { ...swing, type: "swing", turn: this.#match.next?.turn ?? 0 });
    }

    /** The same in the passing game. @param {Swipe} swipe */
    throw(swipe) {
        this.#hold("passing", { ...swipe, type: "throw", turn: this.#match.next?.turn ?? 0 });
    }

    /** From the host: starts a match or a rematch. This and the next six return false, having
     * sent nothing, while the link is down. @param {Omit<Wire.StartRequest, "type">} [choices] */
    start(choices) {
        return this.#session.send({ ...choices, type: "start" });
    }

    /** Tells the others that this player is ready, and ends being idle. */
    ready(ready = true) {
        return this.#session.send({ type: "ready", ready });
    }

    /** From the host: removes a player. @param {number} player Their id. */
    kick(player) {
        return this.#session.send({ type: "kick", player });
    }

    /** From the host: refuses or admits new players. */
    lock(locked = true) {
        return this.#session.send({ type: "lock", locked });
    }

    /** @param {string} data Up to 128 bytes, which the whole room gets. */
    emote(data) {
        return this.#session.send({ type: "emote", data });
    }

    /** While no match runs, changes this player's `data`, or from the host, `room_data`.
     * @param {Omit<Wire.SetDataRequest, "type">} changes */
    setData(changes) {
        return this.#session.send({ ...changes, type: "set_data" });
    }

    /** Passes live data on, at most 30 times a second. It is dropped if it would have to wait.
     * @param {string} data Up to 512 bytes. @param {number} [to] A player's id, or the room. */
    relay(data, to) {
        return !this.#session.isBehind && this.#session.send({ type: "relay", data, to });
    }

    /** Presents a fresh ticket, now and on each reconnection. @param {string} ticket */
    presentTicket(ticket) {
        encode({ type: "ticket", ticket });
        this.#session.presentTicket(ticket);
    }

    /** Gives up the seat, reconnecting to do so if need be. Events still come until it is done.
     * @returns {Promise<boolean>} Whether the server confirmed it. */
    async leave() {
        this.#session.leave();
        return (await this.once("closed")).code === "left";
    }

    /** Hangs up. The server holds the seat for a while, and `Client.resume` takes it back. */
    close() {
        this.#session.close(new DingerError("ok", "The game closed the connection."));
    }

    get #isUp() {
        return this.#match.next?.player === this.#joined.player;
    }

    get #isBehind() {
        return this.#match.seq < this.#promisedSeq;
    }

    /** @param {() => void} step */
    #inOrder(step) {
        if (this.#backlog) this.#backlog.push(step);
        else step();
    }

    /** @param {Wire.ServerMessage} message */
    #hear(message) {
        switch (message.type) {
            case "joined":
                this.#landing.land();
                this.#joined = message;
                this.#match = fromSnapshot(message);
                this.#restart(message);
                this.#tellJoined(true);
                break;
            case "resumed":
                this.#restart(message);
                if (!this.#session.leaving) this.#events.emit("resumed");
                this.#advance();
                break;
            case "mark":
                this.#syncing = false;
                if (message.latest_seq > this.#match.seq) this.#sync();
                break;
            case "error":
                this.#onRefusal(message);
                break;
            case "emote":
                this.#events.emit("emote", message);
                break;
            case "relay":
                this.#events.emit("relay", message);
                break;
            case "notice":
                this.#events.emit("notice", message);
                break;
            default:
                if ("seq" in message) this.#onEvent(message);
        }
    }

    /** @param {Wire.JoinedMessage | Wire.ResumedMessage} message */
    #restart(message) {
        this.#epoch = message.epoch;
        this.#serverAheadMs = message.at_ms - performance.now();
        this.#promisedSeq = message.type === "joined" ? message.seq : message.latest_seq;
        this.#syncing = false;
        this.#reviewInput(true);
        if (message.type === "resumed") return;
        const { setup } = this.#match;
        const { hit } = message;
        this.#data = message.room_data ?? "";
        if (this.#pending) this.#pending.predicted = false;
        this.#balls.reset(setup);
        if (hit) this.#balls.show(setup, hit, performance.now() - hit.elapsed_ms);
    }

    /** @param {boolean} afterGap */
    #tellJoined(afterGap) {
        this.#events.emit("joined", this.#joined, afterGap);
        this.#events.emit("change", this.#match);
        this.#advance();
    }

    #sync() {
        if (!this.#syncing) this.#session.sync();
        this.#syncing = true;
    }

    /** @param {Wire.RoomEvent} event */
    #onEvent(event) {
        if (event.seq > this.#match.seq + 1) this.#sync();
        if (event.seq !== this.#match.seq + 1) return;
        if (event.type === "result" || event.type === "started") this.#landing.land();
        if (event.type === "roster") this.#data = event.room_data ?? this.#data;
        const due = this.#match.next;
        if (event.type === "result" && due) {
            seedIsKept(due, event).then((kept) => kept || this.#events.emit("wrongSeed", event));
        }
        this.#match = afterEvent(this.#match, event);
        const aheadMs = this.#match.at_ms - performance.now();
        // A message can be late but never early. A replayed one may be from an earlier run.
        if (event.seq > this.#promisedSeq) {
            this.#serverAheadMs = Math.max(aheadMs, this.#serverAheadMs - DRIFT_ALLOWED_MS);
        }
        if (event.type === "result") {
            const contactMs = Math.min(event.at_ms - this.#serverAheadMs, performance.now());
            const review = this.#balls.show(this.#match.setup, event, contactMs);
            if (event.turn === this.#pending?.request.turn) this.#pending = undefined;
            this.#reviewInput(false);
            this.#events.emit("result", event, review);
        } else {
            this.#reviewInput(event.type === "roster" && event.next !== undefined);
            if (event.type === "started") this.#balls.reset(this.#match.setup);
            if (event.type === "started") this.#events.emit("started", event);
            if (event.type === "roster") this.#events.emit("roster", event);
            if (event.type === "ended") this.#events.emit("ended", event);
        }
        this.#events.emit("event", event);
        this.#events.emit("change", this.#match);
        if (event.type === "result") {
            this.#landing.afterFlight(this.ball, () => this.#events.emit("landed", event));
        } else if (event.type === "ended") {
            this.#landing.afterLanding(() => this.#events.emit("final", event));
        }
        this.#advance();
    }

    /** @param {Wire.ErrorMessage} error */
    #onRefusal(error) {
        if (error.request === "sync") {
            this.#syncing = false;
        } else if (error.request !== "input" || this.#onInputRefused(error)) {
            this.#events.emit("refused", errorOf(error));
        }
    }

    /** Returns whether the game should hear of it. @param {Wire.ErrorMessage} error */
    #onInputRefused({ code, turn }) {
        const pending = this.#pending;
        // The events have already told the game how an earlier turn went.
        if (!pending || (turn && turn !== pending.request.turn)) return false;
        if (code !== "too_early" && code !== "rate_limited" && code !== "storage_failed") {
            this.#dropInput();
            return true;
        }
        pending.sent = false;
        pending.retryMs =
            performance.now() + (code === "too_early" ? TOO_EARLY_RETRY_MS : BUSY_RETRY_MS);
        this.#sendInputIfDue();
        return code === "storage_failed";
    }

    /** @param {DingerError} error */
    #end(error) {
        this.#landing.land();
        this.#closedBy = error;
        this.#dropInput();
        this.#events.emit("closed", error);
    }

    /** Does what the state now calls for: sends a held input, or tells the game to play. */
    #advance() {
        this.#sendInputIfDue();
        const { turn } = this;
        if (!this.#isUp) this.#announcedTurn = 0;
        if (!turn || !this.myTurn || turn.turn === this.#announcedTurn) return;
        this.#announcedTurn = turn.turn;
        this.#events.emit("turn", turn);
    }

    /** @param {Wire.Game} game @param {Wire.InputRequest} request */
    #hold(game, request) {
        if (game !== this.#match.setup.game) {
            throw new DingerError("wrong_game", `This room plays ${this.#match.setup.game}.`);
        }
        if (!this.myTurn) throw new DingerError("not_your_turn", "No turn of yours is waiting.");
        encode(request);
        this.#pending = { request, sent: false, predicted: false, retryMs: 0 };
        this.#sendInputIfDue();
    }

    #sendInputIfDue() {
        clearTimeout(this.#inputTimer);
        const [pending, turn] = [this.#pending, this.turn];
        // While the client is catching up, the events still to come may hold the answer.
        if (!pending || pending.sent || !turn || this.#isBehind || !this.#session.online) return;
        const waitMs = Math.max(turn.opens_in_ms, pending.retryMs - performance.now());
        if (waitMs > 0) {
            this.#inputTimer = setTimeout(() => this.#sendInputIfDue(), waitMs);
            return;
        }
        this.#session.ask(pending.request);
        pending.sent = true;
        if (pending.predicted) return;
        pending.predicted = true;
        const play = this.#balls.predict(this.#match.setup, pending.request, turn, this.me);
        if (play) this.#events.emit("predicted", play);
    }

    /** @param {boolean} reopened Whether the server may have lost the input. */
    #reviewInput(reopened) {
        const { next, phase } = this.#match;
        if (!this.#pending) return;
        // With no turn due, play is only suspended, and this turn may come back.
        const movedOn = next && (next.turn !== this.#pending.request.turn || !this.#isUp);
        if (movedOn || phase !== "playing") this.#dropInput();
        else if (reopened) this.#pending.sent = false;
    }

    #dropInput() {
        clearTimeout(this.#inputTimer);
        this.#pending = undefined;
        this.#balls.withdraw();
    }
}
