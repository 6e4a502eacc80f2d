// The package's entry. README.md says how it is used.

export { Ball } from "./ball.js";
export { Client } from "./client.js";
export { DingerError } from "./error.js";
export { afterEvent, findPlayer, fromSnapshot, fromStart, shownName, succeeded } from "./match.js";
export { landingMs, markMs, pathMs, positionAt } from "./path.js";
export { Room } from "./room.js";

/**
 * @typedef {import("./client.js").ClientOptions} ClientOptions
 * @typedef {import("./room.js").RoomEvents} RoomEvents
 * @typedef {import("./room.js").Swing} Swing
 * @typedef {import("./room.js").Swipe} Swipe
 * @typedef {import("./match.js").Match} Match
 * @typedef {import("./match.js").Result} Result
 * @typedef {import("./ball.js").Play} Play
 * @typedef {import("./messages.js").Player} Player
 * @typedef {import("./messages.js").Turn} Turn
 * @typedef {import("./messages.js").Vector} Vector
 */
