// Keeps a room's events coming. After a break it asks for those that it missed.

import { BackOff } from "./api.js";
import { feed, FINAL_CODES } from "./feed.js";
/** @import {Refusal, Viewer} from "./feed.js" */
/** @import {Message} from "./messages.js" */

/**
 * @typedef {object} Listener
 * @property {(message: Message) => void} heard Each event comes once, and in order.
 * @property {(refusal?: Refusal) => void} interrupted Another try follows.
 * @property {(refusal: Refusal) => void} refused No other try follows.
 */

function untilVisible() {
    return new Promise((resolve) => {
        document.addEventListener("visibilitychange", resolve, { once: true });
    });
}

/** @param {string} code @param {Listener} listener */
export async function followRoom(code, listener) {
    const backOff = new BackOff();
    /** @type {Viewer} */
    const viewer = {
        code,
        heard(message) {
            const { epoch = 0, seq = 0 } = viewer.position ?? {};
            if (message.type === "joined") {
                viewer.position = { epoch: message.epoch, seq: message.seq };
            } else if (message.type === "resumed") {
                viewer.position = { epoch: message.epoch, seq };
            } else if ("seq" in message) {
                // A repeat is dropped, and a gap is filled by connecting again.
                if (message.seq !== seq + 1) return message.seq <= seq;
                viewer.position = { epoch, seq: message.seq };
            }
            backOff.reset();
            if (message.type !== "mark") listener.heard(message);
            return true;
        },
    };
    for (;;) {
        const refusal = await feed(viewer);
        if (refusal && FINAL_CODES.includes(refusal.code)) return listener.refused(refusal);
        listener.interrupted(refusal);
        await (document.hidden ? untilVisible() : backOff.wait());
    }
}
