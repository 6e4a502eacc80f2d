// One connection to a room's events. It is a WebSocket where the server allows one, because a
// browser makes only six ordinary connections to a host, and otherwise an event stream.

import { Link } from "./dinger-client/link.js";
import { playUrl } from "./dinger-client/route.js";
import { PROTOCOL } from "./dinger-client/session.js";
/** @import {Message} from "./messages.js" */

const SOCKET_SILENCE_MS = 12000;
// The server writes to a quiet stream at least every 20 seconds.
const STREAM_SILENCE_MS = 25000;
// Only a player code gets as far as being asked for a name or a ticket.
const SEAT_REFUSALS = ["bad_message", "bad_ticket"];

export const FINAL_CODES = ["no_such_room", "room_closed", "banned", "kicked", "player_code"];

/** @typedef {{code: string, message: string}} Refusal The server's, or `player_code`. */

/**
 * @typedef {object} Viewer
 * @property {string} code
 * @property {{epoch: number, seq: number}} [position] The last event that it has.
 * @property {(message: Message) => boolean} heard False ends the connection.
 */

/** @param {Viewer} viewer @returns {Promise<Refusal | undefined>} */
function overSocket(viewer) {
    return new Promise((resolve) => {
        /** @param {Refusal} [refusal] */
        const end = (refusal) => {
            link.close();
            resolve(refusal);
        };
        const { code, position } = viewer;
        const link = new Link(playUrl(document.baseURI), SOCKET_SILENCE_MS, {
            opened: () =>
                link.send({ type: "join", protocol: PROTOCOL, code, relays: true, ...position }),
            quiet: () => link.ask({ type: "sync", seq: viewer.position?.seq ?? 0 }),
            lost: () => end(),
            heard: (message) => {
                const isRefusal = message.type === "error";
                if (
                    message.type === "redirect" ||
                    (isRefusal && SEAT_REFUSALS.includes(message.code))
                ) {
                    end({ code: "player_code", message: "" });
                } else if (isRefusal) {
                    end(message);
                } else if (!viewer.heard(message)) {
                    end();
                }
            },
        });
    });
}

/** EventSource would hide the server's heartbeats, without which a dead link looks like a quiet one.
 * @param {Viewer} viewer @returns {Promise<Refusal | undefined>} */
async function overStream(viewer) {
    const ending = new AbortController();
    const { signal } = ending;
    const end = () => ending.abort();
    let watchdog = setTimeout(end, STREAM_SILENCE_MS);
    // A tab that nobody sees leaves its connection to the others.
    document.addEventListener("visibilitychange", end, { signal });
    const headers = new Headers({ "Dinger-Code": viewer.code });
    const { position } = viewer;
    if (position) headers.set("Last-Event-ID", `${position.epoch}-${position.seq}`);
    try {
        const { body } = await fetch("api/watch/-/events?relays=1", {
            headers,
            signal,
            cache: "no-store",
        });
        const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
        for (let rest = "", piece; (piece = (await reader?.read())?.value);) {
            clearTimeout(watchdog);
            watchdog = setTimeout(end, STREAM_SILENCE_MS);
            const lines = (rest + piece).split("\n");
            rest = lines.pop() ?? "";
            for (const line of lines.filter((each) => each.startsWith("data:"))) {
                const message = /** @type {Message} */ (JSON.parse(line.slice("data:".length)));
                if (message.type === "error") return message;
                if (!viewer.heard(message)) return undefined;
            }
        }
    } catch {
        // However the stream broke, the remedy is another one.
    } finally {
        clearTimeout(watchdog);
        end();
    }
    return undefined;
}

/** Feeds the viewer until the connection ends, and gives the server's reason if there was one.
 * Neither kind of connection puts the code in an address, where a proxy would log it.
 * @param {Viewer} viewer */
export async function feed(viewer) {
    let wasAdmitted = false;
    const refusal = await overSocket({
        code: viewer.code,
        get position() {
            return viewer.position;
        },
        heard(message) {
            wasAdmitted = true;
            return viewer.heard(message);
        },
    });
    if (wasAdmitted || FINAL_CODES.includes(refusal?.code ?? "")) return refusal;
    return document.hidden ? undefined : overStream(viewer);
}
