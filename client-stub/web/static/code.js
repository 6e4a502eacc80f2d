// The front page's box, which takes a code or a link in whatever words it was sent.

import { pagePath } from "./api.js";
import { byId, link } from "./dom.js";
import { feed } from "./feed.js";
import { WRONG_CODE_ADVICE } from "./words.js";

const CODE_LENGTH = 10;
const REPLAY = /\b([0-9a-f]{32})\b(\?turn=\d+)?/i;
// The surest first: a link, a word in capitals, and any word of the right length.
const CODE_FORMS = [
    /\/(?:watch|play)\/([a-z0-9]{10})(?![a-z0-9])/i,
    /\b([A-Z0-9]{5}[ -]?[A-Z0-9]{5})\b/,
    /.*\b([a-z0-9]{5}-?[a-z0-9]{5})\b/i,
];

const box = /** @type {HTMLInputElement} */ (byId("code"));

/** @param {(Node | string)[]} parts */
function say(...parts) {
    byId("code-problem").replaceChildren(...parts);
}

/** @param {string} text */
function squeezed(text) {
    return text.replace(/[\s\p{Dash}]/gu, "").toUpperCase();
}

/** @param {string} text */
function codeIn(text) {
    const whole = squeezed(text);
    if (whole.length === CODE_LENGTH && !/[^A-Z0-9]/.test(whole)) return whole;
    const found = CODE_FORMS.map((form) => form.exec(text)?.[1]).find(Boolean);
    return found && squeezed(found);
}

/** @param {string} code @param {string} fragment An invitation's, which may hold a ticket. */
async function offerSeat(code, fragment) {
    const answer = await fetch("play", { method: "HEAD" }).catch(() => undefined);
    if (answer?.status === 404) say("That is a player code. Enter it in your game to take a seat.");
    else say("That is a player code. ", link(`play/${code}${fragment}`, "button", "Take a seat"));
}

/** Asks what the code is before it goes into any address, since a player code is a secret. This is
 * an ordinary attempt to join, so the limit on wrong guesses holds.
 * @param {string} code @param {string} fragment */
async function tryCode(code, fragment) {
    say("Looking for the room…");
    let isWatchCode = false;
    const refusal = await feed({
        code,
        heard() {
            isWatchCode = true;
            return false;
        },
    });
    say();
    if (isWatchCode) location.assign(`watch/${code}`);
    else if (refusal?.code === "player_code") await offerSeat(code, fragment);
    else if (refusal?.code === "no_such_room")
        say(`No room can be watched with that code. ${WRONG_CODE_ADVICE}`);
    else say(refusal?.message ?? "The server did not answer. Try again shortly.");
}

/** Returns whether the text leads anywhere. @param {string} typed */
function follow(typed) {
    const text = typed.normalize("NFKC").replace(/\p{Format}/gu, "");
    const [, match, turn = ""] = REPLAY.exec(text) ?? [];
    const code = codeIn(text);
    if (match && !CODE_FORMS[0].test(text)) location.assign(`replay/${match}${turn}`);
    else if (code) void tryCode(code, /#[\w=.-]*[\w-]/.exec(text)?.[0] ?? "");
    return Boolean(match || code);
}

/** @param {SubmitEvent} event */
function submit(event) {
    event.preventDefault();
    if (follow(box.value)) return;
    const typed = squeezed(box.value);
    if (/[^A-Z0-9]/.test(typed)) say("There is no code or link to a match in that.");
    else say(`A code has ${CODE_LENGTH} characters, not ${typed.length}.`);
}

export function takeCodes() {
    byId("watch-form").onsubmit = submit;
    // The server answers any unknown address with this page.
    const path = pagePath();
    if (!path) return;
    history.replaceState(null, "", `./${location.search}`);
    if (["index.html", "watch", "replay"].includes(path)) return;
    const isCode = /^([a-z0-9]{10}|[0-9a-f]{32})\/?$/i.test(path);
    if (!isCode || !follow(path)) say("There is no page at that address.");
}
