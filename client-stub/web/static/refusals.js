// Each refusal as a player should read it: what happened, and what they can do.

/** @import {DingerError} from "./dinger-client/error.js" */
/** @import {ErrorCode} from "../../../proto/messages.js" */

/** @type {Partial<Record<ErrorCode, string>>} */
const PLAIN_WORDS = {
    bad_version: "This page is older than the server. Reload it.",
    bad_token: "You were away for too long, and your seat was given up.",
    no_such_room: "No room has that code. Check it for slips. If it is right, the room has closed.",
    room_unavailable: "That room's server is not answering. Try again in a moment.",
    room_full: "Every seat in that room is taken. Try again when someone leaves.",
    room_locked: "That room is closed to new players.",
    room_closed: "The room has closed.",
    server_full: "The server is full. Try again in a few minutes.",
    not_your_turn: "That came too late: the turn was over.",
    rate_limited: "That was too much at once. Wait a moment, and try again.",
    draining: "The server is about to restart, and starts nothing new. Try again in a few minutes.",
    shutting_down: "The server is restarting. Try again in a moment.",
    storage_failed: "The server cannot save results just now. Play goes on when it can.",
    no_such_park: "The server does not have that park any more. Choose another.",
    no_such_player: "That player has already gone.",
    terms_fixed: "The room's organiser has fixed that, so it cannot be changed.",
    kicked: "You were removed from that room.",
    replaced: "You are playing in another tab or on another device, which has your seat.",
    banned: "This server does not let you play.",
    too_large: "The link's ticket is too long. Ask for a new link.",
    json_refused:
        "This server takes players' browsers only over https. Whoever runs it can put a TLS " +
        "proxy in front, or start it with --allow-json.",
    unreachable: "The server is not answering. Check your connection, and try again.",
    timed_out: "The connection was lost. Check it, and try again.",
};

/** @param {DingerError} error @param {boolean} [hasTicket] */
export function plainWords({ code, message }, hasTicket) {
    if (code === "bad_ticket") {
        return hasTicket
            ? `This link's ticket was refused (${message.replace("ticket: ", "")}). Ask for a new link.`
            : "This server seats only players who have a ticket. Open the link that you were given.";
    }
    if (code === "bad_message" && message.startsWith("name:")) {
        return "That name cannot be used. Try a short one, with letters or digits in it.";
    }
    // For the rest, the server's own sentence says the most.
    return PLAIN_WORDS[code] ?? message;
}
