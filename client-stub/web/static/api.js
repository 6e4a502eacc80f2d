// Asks the server for JSON. Every address is relative to the page's <base>, which the server sets.

/** @import {RoomEvent} from "./messages.js" */

const ANSWER_MS = 30000;
const RETRY_FIRST_MS = 500;
const RETRY_LONGEST_MS = 8000;

/** This page's path within the server, such as "watch/CODE". The public URL's path is left off. */
export function pagePath() {
    const root = new URL(document.baseURI).pathname;
    const { pathname } = location;
    return pathname.slice(`${pathname}/`.startsWith(root) ? root.length : 1);
}

export class Refused extends Error {
    /** Whether asking again cannot help. */
    get isFinal() {
        return this.status === 400 || this.status === 404;
    }

    /** @param {number} status @param {string} message */
    constructor(status, message) {
        super(message);
        this.status = status;
    }
}

/** The waits between attempts, which grow. */
export class BackOff {
    waitMs = RETRY_FIRST_MS;

    reset() {
        this.waitMs = RETRY_FIRST_MS;
    }

    wait() {
        // Jitter keeps a whole audience from returning in the same instant.
        const waitMs = this.waitMs * (0.5 + Math.random());
        this.waitMs = Math.min(this.waitMs * 2, RETRY_LONGEST_MS);
        return new Promise((resolve) => setTimeout(resolve, waitMs));
    }
}

/** @param {string} url @returns {Promise<unknown>} */
export async function getJson(url) {
    const response = await fetch(url, { signal: AbortSignal.timeout(ANSWER_MS) });
    if (!response.ok) throw new Refused(response.status, `${url} answered ${response.status}.`);
    return response.json();
}

/** A match's events, from `started` on. @param {string} id As it stands in a URL. */
export async function getMatchEvents(id) {
    /** @type {RoomEvent[][]} */
    const pages = [];
    for (let cursor = 0, more = true; more;) {
        const page = /** @type {{events: RoomEvent[], cursor: number, more: boolean}} */ (
            await getJson(`api/matches/${id}?before=${cursor}`)
        );
        pages.unshift(page.events);
        ({ cursor, more } = page);
    }
    return pages.flat();
}
