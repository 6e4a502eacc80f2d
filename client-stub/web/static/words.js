// Numbers and identifiers as a viewer reads them.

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
