// Asks the server for JSON. Every address is relative to the page's <base>, which the server sets.

/** @import {RoomEvent} from "./messages.js" */

/** This page's path within the server, such as "watch/CODE". The public URL's path is left off. */
export function pagePath() {
    const root = new URL(document.baseURI).pathname;
    const { pathname } = location;
    return pathname.slice(`${pathname}/`.startsWith(root) ? root.length : 1);
}

export class Refused extends Error {
    /** @param {number} status @param {string} message */
    constructor(status, message) {
        super(message);
        this.status = status;
    }
}

/** @param {string} url @returns {Promise<unknown>} */
export async function getJson(url) {
    const response = await fetch(url);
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
