// What a visit brings in its address, and what the browser remembers of it. Tickets and codes are
// taken out of the address bar, where a shared screen or a bookmark would give them away.

import { pagePath } from "./api.js";

/** The server's web address, which may have a path. */
export const BASE = new URL(document.baseURI);

/** A browser that blocks storage throws at the mention of it. The visit then lasts until a reload.
 * @param {"sessionStorage" | "localStorage"} name
 * @returns {import("./dinger-client/client.js").SeatStorage} */
function storage(name) {
    try {
        return window[name];
    } catch {
        /** @type {Map<string, string>} */
        const items = new Map();
        return {
            getItem: (key) => items.get(key) ?? null,
            setItem: (key, value) => void items.set(key, value),
            removeItem: (key) => void items.delete(key),
        };
    }
}

/** Secrets stay with their tab, so a second tab is a second player. */
export const tabStorage = storage("sessionStorage");
export const preferences = storage("localStorage");

const TICKET_KEY = `dinger-ticket ${BASE}`;
const CODE_KEY = `dinger-code ${BASE}`;

/** The code in an invitation, or in what someone typed. @param {string} text */
export function codeIn(text) {
    const plain = text.normalize("NFKC");
    const linked = /(?:\/(?:play|watch)\/|[#&]code=)([\w-]+)/.exec(plain)?.[1];
    return (linked ?? plain).replace(/[^a-z0-9]/gi, "").toUpperCase();
}

/** The code that the address invites to, or "". */
export function invitedCode() {
    const inFragment = new URLSearchParams(location.hash.slice(1)).get("code");
    return codeIn(inFragment ?? pagePath().slice("play/".length));
}

/** The newest ticket that this tab was given. It takes one out of the address. */
export function takeTicket() {
    const fragment = new URLSearchParams(location.hash.slice(1));
    const given = fragment.get("ticket");
    if (given) {
        tabStorage.setItem(TICKET_KEY, given);
        fragment.delete("ticket");
        history.replaceState(null, "", `${location.pathname}#${fragment}`.replace(/#$/, ""));
    }
    return tabStorage.getItem(TICKET_KEY) ?? undefined;
}

/** The room that this tab last sat in, or "". */
export function savedCode() {
    return tabStorage.getItem(CODE_KEY) ?? "";
}

/** Keeps the room's code in the tab, and out of the address. @param {string} code */
export function saveCode(code) {
    tabStorage.setItem(CODE_KEY, code);
    history.replaceState(null, "", "play");
}
