// Keeps a room's event stream open. After a break it asks for the events that it missed.

/** @import {Message, Refusal} from "./messages.js" */

const RETRY_FIRST_MS = 500;
const RETRY_LONGEST_MS = 8000;
const FINAL_CODES = ["no_such_room", "room_closed", "banned", "kicked"];

/**
 * @typedef {object} Listener
 * @property {(message: Message) => void} heard
 * @property {(refusal?: Refusal) => void} interrupted Another try follows.
 * @property {(refusal: Refusal) => void} refused No other try follows.
 */

/** @param {string} code As it stands in a URL. @param {Listener} listener */
export function followRoom(code, listener) {
    let lastId = "";
    let retryMs = RETRY_FIRST_MS;

    /** EventSource's own retry gives up for good at a proxy's 502, so it is not used.
     * @param {Refusal} [refusal] */
    function retry(refusal) {
        if (refusal && FINAL_CODES.includes(refusal.code)) {
            listener.refused(refusal);
            return;
        }
        listener.interrupted(refusal);
        // Jitter keeps a whole audience from returning in the same instant.
        setTimeout(open, retryMs * (0.5 + Math.random()));
        retryMs = Math.min(retryMs * 2, RETRY_LONGEST_MS);
    }

    function open() {
        // EventSource cannot read the body of a refusal unless its status is 200.
        const query = new URLSearchParams({ always_200: "1" });
        if (lastId) query.set("last_event_id", lastId);
        const source = new EventSource(`api/watch/${code}/events?${query}`);
        // A page kept for the Back button would hold on to one of the browser's six connections.
        window.onpagehide = () => {
            if (source.readyState === EventSource.CLOSED) return;
            source.close();
            retry();
        };
        source.onmessage = (event) => {
            const message = /** @type {Message} */ (JSON.parse(event.data));
            if (message.type === "error") {
                source.close();
                retry(message);
                return;
            }
            lastId = event.lastEventId || lastId;
            retryMs = RETRY_FIRST_MS;
            listener.heard(message);
        };
        source.onerror = () => {
            source.close();
            retry();
        };
    }

    open();
}
