// Which node to dial.

import { DingerError } from "./error.js";
/** @import * as Wire from "./messages.js" */

const HOPS_MAX = 4;
const PLAY_PATH = "/api/play";

/** The WebSocket's address on the server whose web address this is. @param {string} address */
export function playUrl(address) {
    if (!/^(http|ws)s?:\/\//i.test(address)) {
        throw new TypeError(`"${address}" does not begin with http://, https://, ws:// or wss://`);
    }
    const { protocol, host, pathname } = new URL(address);
    const path = pathname.replace(/\/+$/, "");
    const origin = `${protocol.replace("http", "ws")}//${host}`;
    return origin + (path.endsWith(PLAY_PATH) ? path : path + PLAY_PATH);
}

export class Route {
    #home;
    /** The nodes besides home that are worth trying. @type {string[]} */
    #others = [];
    #hops = 0;

    /** @param {string} home */
    constructor(home) {
        this.#home = home;
        this.url = home;
    }

    /** A game that began encrypted never sends its token in the clear.
     * @param {Wire.Node} node */
    #urlOf({ websocket_url: url = "" }) {
        const allowed = this.#home.startsWith("wss:") ? /^wss:\/\// : /^wss?:\/\//;
        return allowed.test(url) ? url : undefined;
    }

    /** Returns the reason if the redirect cannot be followed.
     * @param {Wire.Node} node */
    redirect(node) {
        const url = this.#urlOf(node);
        if (!url) {
            const lack = node.websocket_url ? "no wss:// address" : "no WebSocket address";
            const message = `The room is on the node ${node.address}, which has ${lack}.`;
            return new DingerError("room_unavailable", message);
        }
        if (++this.#hops > HOPS_MAX) {
            return new DingerError("room_unavailable", `More than ${HOPS_MAX} redirects in a row.`);
        }
        this.url = url;
        this.#others = [url];
        return undefined;
    }

    /** Notes the other nodes where a spectator may watch.
     * @param {Wire.Node[]} nodes */
    keepAlternates(nodes) {
        this.#others = [...nodes.flatMap((node) => this.#urlOf(node) ?? []), this.url];
    }

    /** Prepares the next attempt. @param {boolean} elsewhere Whether to try another node. */
    retry(elsewhere) {
        const urls = [...new Set([this.#home, ...this.#others])];
        if (elsewhere) this.url = urls[(urls.indexOf(this.url) + 1) % urls.length];
        this.#hops = 0;
    }
}
