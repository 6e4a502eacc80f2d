// What the page says that is not the match: connection state, emotes, notices and dead ends.

import { byId, element, link, playerName, setShown, setText } from "./dom.js";

const EMOTES_SHOWN_MAX = 4;
const EMOTE_SHOWN_MS = 5000;
const NOTICE_SHOWN_MS = 15000;

/** @param {"live" | "replay" | "waiting" | "off"} state @param {string} label */
export function showStatus(state, label, reason = "") {
    document.body.dataset.state = state;
    setText("status", label);
    setText("trouble", reason);
}

/** @param {string} id @param {HTMLElement} item @param {number} shownMs @param {number} most */
function showForAWhile(id, item, shownMs, most) {
    const list = byId(id);
    list.append(item);
    if (list.childElementCount > most) list.firstElementChild?.remove();
    setTimeout(() => item.remove(), shownMs);
}

/** @param {string | undefined} name Undefined for a spectator. @param {string} text */
export function showEmote(name, text) {
    const item = element("li", "line", playerName(name ?? "A fan"), " ", element("bdi", "", text));
    showForAWhile("emotes", item, EMOTE_SHOWN_MS, EMOTES_SHOWN_MAX);
}

/** @param {string} text */
export function showNotice(text) {
    showForAWhile("notices", element("p", "", text), NOTICE_SHOWN_MS, 1);
}

/** @param {string} title @param {string} advice @param {string} [matchId] Offers its replay. */
export function showDeadEnd(title, advice, matchId) {
    const ways = [link("./", "button", "See what is on")];
    if (matchId) ways.unshift(link(`replay/${matchId}`, "button", "Watch the replay"));
    byId("dead-end").replaceChildren(
        element("h2", "", title),
        element("p", "quiet", advice),
        element("p", "ways", ...ways),
    );
    setShown("dead-end", true);
    setShown("broadcast", false);
}
