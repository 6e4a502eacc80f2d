// The ways into a room, the list of public ones, and the leaderboards.

import { DingerError, meansNoSeat } from "./error.js";
import { Room } from "./room.js";
import { playUrl } from "./route.js";
import { PROTOCOL, Session } from "./session.js";
/** @import * as Wire from "./messages.js" */
/** @import {Simulator} from "./ball.js" */
/** @import {Opening} from "./session.js" */

/**
 * @typedef {object} SeatStorage
 * @property {(key: string) => string | null} getItem
 * @property {(key: string, value: string) => void} setItem
 * @property {(key: string) => void} removeItem
 */

/**
 * @typedef {object} ClientOptions
 * @property {Simulator} [sim] From dinger-sim. With it, rooms predict and simulate each ball.
 * @property {SeatStorage} [storage] Such as `sessionStorage`. It keeps a seat for `resumeSaved`.
 * @property {number} [connectTimeoutMs] How long to keep trying to get in. The default is 5 s.
 * @property {number} [reconnectTimeoutMs] How long to keep trying to come back. The default is
 *     3 minutes. A room's `seat_hold_ms` counts if it is longer.
 * @property {number} [silenceMs] The longest that a dead link goes unnoticed. The default is 12 s.
 */

/**
 * @template Request
 * @typedef {Omit<Request, "type" | "protocol" | "request" | "stay" | "epoch" | "seq">} Fields
 */

/** With this in a request, sending it again after a lost answer gives the same seat. */
function requestSecret() {
    const bytes = crypto.getRandomValues(new Uint8Array(16));
    return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** A server. Each room has a connection of its own. A refusal rejects with a `DingerError`. */
export class Client {
    #url;
    #sim;
    #storage;
    #storageKey;
    #timeouts;

    /** @param {string} address The server's web address, such as "https://play.example.com".
     * @param {ClientOptions} [options] */
    constructor(address, options = {}) {
        const { connectTimeoutMs = 5000, reconnectTimeoutMs = 180000, silenceMs = 12000 } = options;
        this.#timeouts = { connectTimeoutMs, reconnectTimeoutMs, silenceMs };
        for (const [name, ms] of Object.entries(this.#timeouts)) {
            if (!(ms > 0 && ms < 2 ** 31))
                throw new RangeError(`${name} is not from 1 to 2^31 - 1`);
        }
        if (typeof WebSocket === "undefined") {
            throw new TypeError("There is no WebSocket here. Use a browser, or Node 22 or later.");
        }
        this.#url = playUrl(address);
        this.#sim = options.sim;
        this.#storage = options.storage;
        this.#storageKey = `dinger-seat ${this.#url}`;
    }

    /** Makes a room, and takes its first seat as host.
     * @param {Fields<Wire.CreateRequest>} fields */
    create(fields) {
        const request = requestSecret();
        return this.#enter({ ...fields, type: "create", protocol: PROTOCOL, request });
    }

    /** Takes a seat with a player code, or watches with a watch code.
     * @param {string} code @param {Omit<Fields<Wire.JoinRequest>, "code">} [fields] */
    join(code, fields) {
        const request = requestSecret();
        return this.#enter({ ...fields, type: "join", protocol: PROTOCOL, request, code });
    }

    /** Takes a seat in a public room, which is made if none has one.
     * @param {Fields<Wire.QuickJoinRequest>} fields */
    quickJoin(fields) {
        const request = requestSecret();
        return this.#enter({ ...fields, type: "quick_join", protocol: PROTOCOL, request });
    }

    /** Takes back a held seat. @param {string} token @param {{ticket?: string}} [fields] */
    resume(token, fields) {
        return this.#enter({ ...fields, type: "resume", protocol: PROTOCOL, token });
    }

    /** Takes back the seat that `storage` remembers, as after a reload. It gives null if there is
     * none, or the server has let it go. @param {{ticket?: string}} [fields] */
    async resumeSaved(fields) {
        const token = this.#storage?.getItem(this.#storageKey);
        if (!token) return null;
        return this.resume(token, fields).catch((error) => {
            if (!meansNoSeat(error)) throw error;
            this.#forget(token);
            return null;
        });
    }

    /** One page of the public rooms. If it has `more`, give its `cursor` as `after` for the next.
     * @param {Fields<Wire.ListRequest>} [filter] @returns {Promise<Wire.RoomsMessage>} */
    list(filter) {
        return this.#ask({ ...filter, type: "list", protocol: PROTOCOL }, "rooms");
    }

    /** Ten rows of a leaderboard, and the ranks of the player whose `ticket` or `name` is given.
     * @param {Fields<Wire.BoardRequest>} [query] @returns {Promise<Wire.BoardMessage>} */
    board(query) {
        return this.#ask({ ...query, type: "board", protocol: PROTOCOL }, "board");
    }

    /** @template {"rooms" | "board"} Type @param {Opening} question @param {Type} type */
    #ask(question, type) {
        return this.#open(question, type, (page, session) => {
            queueMicrotask(() => session.close(new DingerError("ok", "The answer has come.")));
            return page;
        });
    }

    /**
     * @template {Wire.ServerMessage["type"]} Type
     * @template Value
     * @param {Opening} opening
     * @param {Type} type Of the answer.
     * @param {(answer: Extract<Wire.ServerMessage, {type: Type}>, session: Session) => Value} take
     * @returns {Promise<Value>}
     */
    #open(opening, type, take) {
        return new Promise((resolve, reject) => {
            const session = new Session(this.#url, this.#timeouts, opening, {
                heard: (/** @type {any} */ message) => {
                    if (message.type === type) resolve(take(message, session));
                },
                closed: reject,
            });
        });
    }

    /** @param {Opening} opening @returns {Promise<Room>} */
    async #enter(opening) {
        /** @type {Room} */
        const room = await this.#open(opening, "joined", (joined, session) => {
            return new Room(session, joined, this.#sim);
        });
        const { token } = room;
        if (token) {
            // The first `joined` waits for a timer, and a reload could come before that.
            const save = () => this.#storage?.setItem(this.#storageKey, token);
            save();
            room.on("joined", save);
            room.on("closed", (error) => meansNoSeat(error) && this.#forget(token));
        }
        return room;
    }

    /** Another room's seat may have been saved since. @param {string} token */
    #forget(token) {
        if (this.#storage?.getItem(this.#storageKey) !== token) return;
        this.#storage.removeItem(this.#storageKey);
    }
}
