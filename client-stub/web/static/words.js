// Numbers and identifiers as a viewer reads them.

export const WRONG_CODE_ADVICE = "Check it for typing slips. If it is right, the room has closed.";

const UNRANKED = new Map([
    ["load", "a load test"],
    ["private", "a private room"],
    ["client_judged", "judged by its players"],
    ["rules", "house rules"],
    ["ticket_expired", "an expired ticket"],
]);

/** @param {string | undefined} reason Why a match is on no leaderboard, if it is not. */
export function unrankedText(reason) {
    const words = reason && UNRANKED.get(reason);
    return words ? `Unranked: ${words}` : "";
}

/** @param {number} value */
export function figure(value) {
    return Math.floor(value).toLocaleString("en-US");
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
    return `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** "thin_air" becomes "Thin air". @param {string} identifier */
export function titled(identifier) {
    const spaced = identifier.replace(/[_-]/g, " ");
    return spaced.charAt(0).toUpperCase() + spaced.slice(1);
}

/** Joins the parts that are not empty. @param {(string | false | null | undefined)[]} parts */
export function dotted(...parts) {
    return parts.filter(Boolean).join(" · ");
}
