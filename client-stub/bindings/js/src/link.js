// One WebSocket, which notices when it has gone silent. A browser cannot send a ping, and a socket
// whose network has gone may stay open for minutes, so this asks a question and times the answer.

import { DingerError } from "./error.js";
/** @import {ClientMessage, ErrorCode, ServerMessage} from "./messages.js" */

const MESSAGE_BYTES_MAX = 1172;
// What the server says only in its close: a refusal before the first message, or a confirmed leave.
const CLOSE_REASONS = new Map([
    ["left", "You left the room."],
    ["banned", "This address is banned."],
    ["server_full", "The server is full."],
    ["rate_limited", "This address has too many connections."],
    ["shutting_down", "The server is shutting down."],
]);

/**
 * @typedef {object} LinkOwner
 * @property {() => void} opened
 * @property {(message: ServerMessage) => void} heard
 * @property {() => void} quiet Nothing has come for a while, so it is time to `ask` something.
 * @property {(error: DingerError) => void} lost Nothing is called after this.
 */

/** Throws for a message over which the server would end the connection.
 * @param {ClientMessage} message */
export function encode(message) {
    const text = JSON.stringify(message);
    if (new TextEncoder().encode(text).length > MESSAGE_BYTES_MAX) {
        const reason = `The ${message.type} message is over ${MESSAGE_BYTES_MAX} bytes long.`;
        throw new DingerError("too_large", reason);
    }
    return text;
}

/** @param {string} reason */
function errorOfClose(reason) {
    const message = CLOSE_REASONS.get(reason);
    return message
        ? new DingerError(/** @type {ErrorCode} */ (reason), message)
        : new DingerError("unreachable", "The connection to the server was lost.");
}

export class Link {
    #socket;
    #owner;
    #silenceMs;
    #awaitsAnswer = false;
    /** @type {ReturnType<typeof setTimeout> | undefined} */
    #timer;

    /** @param {string} url @param {number} silenceMs @param {LinkOwner} owner */
    constructor(url, silenceMs, owner) {
        this.#owner = owner;
        this.#silenceMs = silenceMs;
        this.#socket = new WebSocket(url);
        // A browser does not tell a script why a WebSocket failed.
        const advice = "Check the address, and that the server's `origin` names this page's site.";
        this.#socket.onclose = this.#socket.onerror = () =>
            this.#lose(new DingerError("unreachable", `No connection to ${url}. ${advice}`));
        this.#socket.onopen = () => {
            // From here on a close follows any error, and has the reason.
            this.#socket.onerror = null;
            this.#socket.onclose = ({ reason }) => this.#lose(errorOfClose(reason));
            owner.opened();
        };
        this.#socket.onmessage = ({ data }) => this.#receive(data);
        this.#awaitAnswer(silenceMs);
    }

    /** A browser counts what was sent in this very task too, so a few messages are allowed. */
    get isBehind() {
        return this.#socket.bufferedAmount > 2 * MESSAGE_BYTES_MAX;
    }

    /** @param {ClientMessage} message */
    send(message) {
        this.#socket.send(encode(message));
    }

    /** Sends a message that the server always answers. @param {ClientMessage} message */
    ask(message) {
        this.send(message);
        if (!this.#awaitsAnswer) this.#awaitAnswer(this.#silenceMs / 3);
    }

    close() {
        const socket = this.#socket;
        clearTimeout(this.#timer);
        socket.onopen = socket.onmessage = socket.onclose = socket.onerror = null;
        socket.close();
    }

    /** The wait counts from the question, so a throttled timer never blames a healthy link.
     * @param {number} waitMs */
    #awaitAnswer(waitMs) {
        const silence = () => new DingerError("unreachable", `${this.#socket.url} did not answer.`);
        this.#awaitsAnswer = true;
        clearTimeout(this.#timer);
        this.#timer = setTimeout(() => this.#lose(silence()), waitMs);
    }

    /** @param {string} text */
    #receive(text) {
        /** @type {ServerMessage | undefined} */
        let message;
        try {
            message = JSON.parse(text);
        } catch {
            // It is refused below, with whatever else is not a message.
        }
        if (typeof message?.type !== "string") {
            const reason = `${this.#socket.url} sent something that is not a Dinger message.`;
            this.#lose(new DingerError("bad_message", reason));
            return;
        }
        this.#awaitsAnswer = false;
        clearTimeout(this.#timer);
        this.#timer = setTimeout(() => this.#owner.quiet(), (this.#silenceMs * 2) / 3);
        this.#owner.heard(message);
    }

    /** @param {DingerError} error */
    #lose(error) {
        this.close();
        this.#owner.lost(error);
    }
}
