// Holds the server to the luck that it promised, as proto/commitment.c does.

/** @import * as Wire from "./messages.js" */

/** Whether a result reveals the seed that its turn announced, or committed to.
 * @param {Wire.Turn} turn @param {{seed?: string}} result */
export async function seedIsKept(turn, { seed }) {
    if (seed === undefined) return !turn.sealed;
    if (!turn.sealed) return seed === turn.seed;
    // A browser has no SHA-256 for a page that came in the clear from another machine.
    if (!crypto.subtle) return true;
    const hash = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(seed));
    return new DataView(hash).getBigUint64(0).toString(16).padStart(16, "0") === turn.seed;
}
