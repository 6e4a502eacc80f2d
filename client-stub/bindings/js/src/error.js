// The one kind of error that the server, or the lack of one, causes.

/** @import {ErrorCode, ErrorMessage} from "./messages.js" */

export class DingerError extends Error {
    /** @param {ErrorCode} code @param {string} message
     * @param {ErrorMessage["request"]} [request] */
    constructor(code, message, request) {
        super(message);
        this.name = "DingerError";
        /** For programs. `message` is for people. */
        this.code = code;
        /** The type of the request that was refused, which is `input` for a swing or a throw. */
        this.request = request;
    }
}

/** @param {ErrorMessage} error */
export function errorOf({ code, message, request }) {
    return new DingerError(code, message, request);
}

/** Whether the server holds no seat for a player who got this. @param {DingerError} error */
export function meansNoSeat({ code }) {
    return ["left", "bad_token", "kicked", "room_closed", "no_such_room"].includes(code);
}
