// What the front page's lists share: filling them, and saying what they may lack.

import { byId, element, link, playerName, setText } from "./dom.js";
import { GAMES } from "./games.js";
import { counted, dotted, titled } from "./words.js";
/** @import {Coverage, Past} from "./messages.js" */

const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const NO_BREAK_SPACE = "\u00a0";
// A shorter lag is only a server catching up.
const STALE_MS = 5000;

/** @param {string} game */
export function gameTitle(game) {
    return GAMES.get(game)?.title ?? titled(game);
}

/** Leaves equal rows alone, so that a refresh does not take the keyboard's focus.
 * @param {string} id @param {HTMLElement[]} rows @param {string} whenEmpty */
export function fillList(id, rows, whenEmpty) {
    const list = byId(id);
    list.dataset.empty = whenEmpty;
    const isSame = rows.every((row, index) => row.isEqualNode(list.children.item(index)));
    if (!isSame || rows.length !== list.childElementCount) list.replaceChildren(...rows);
}

/** @param {Coverage} answer */
function shortfall({ nodes_silent: silent = 0, stale_ms: staleMs = 0 }) {
    if (staleMs < STALE_MS) {
        return silent ? `${counted(silent, "server")} did not answer, so some may be missing.` : "";
    }
    const minutes = Math.ceil(staleMs / 60000);
    const age = minutes === 1 ? "minute" : counted(minutes, "minute");
    return `This server has lost touch with the others, so the last ${age} may be missing.`;
}

/**
 * One part of the page. Only the answer to its latest question is shown.
 * @template {Coverage} Answer
 */
export class Listing {
    questions = 0;
    isWaiting = false;

    /** @param {string} noteId @param {string[]} listIds
     * @param {() => Promise<Answer>} ask @param {(answer: Answer) => void} show */
    constructor(noteId, listIds, ask, show) {
        this.noteId = noteId;
        this.listIds = listIds;
        this.ask = ask;
        this.show = show;
    }

    /** Asks again, unless that would overtake a slow answer. */
    refresh() {
        if (!this.isWaiting) void this.load();
    }

    /** Clears rows that belong to another choice, and asks again. */
    restart() {
        this.clear("Loading…");
        void this.load();
    }

    /** @param {string} reason */
    clear(reason) {
        for (const id of this.listIds) fillList(id, [], reason);
        setText(this.noteId, "");
    }

    async load() {
        const question = ++this.questions;
        this.isWaiting = true;
        const answer = await this.ask().catch(() => undefined);
        if (question !== this.questions) return;
        this.isWaiting = false;
        if (!answer) {
            this.clear("The server did not answer. Trying again shortly.");
            return;
        }
        this.show(answer);
        setText(this.noteId, shortfall(answer));
    }
}

/** A finished match, or a turn of one.
 * @param {Past & {turn?: number}} past @param {string[]} names @param {string} amount
 * @param {{game?: string, mark?: string}} [more] */
export function pastRow(past, names, amount, { game, mark } = {}) {
    const { match, park, ended_ms: endedMs, reason, turn } = past;
    const cutShort = ["closed", "abandoned"].includes(reason) && titled(reason);
    const marks = [cutShort, mark].flatMap((text) => (text ? element("span", "mark", text) : []));
    const when = WHEN.format(endedMs).replaceAll(" ", NO_BREAK_SPACE);
    const parts = [
        ...names.flatMap((name, index) => [index ? ", " : "", playerName(name)]),
        element("small", "quiet", dotted(game, titled(park), when), " ", ...marks),
    ];
    const story = match
        ? link(`replay/${match}${turn ? `?turn=${turn}` : ""}`, "story", ...parts)
        : element("span", "story", ...parts);
    return element("li", "", story, element("b", "amount", amount));
}
