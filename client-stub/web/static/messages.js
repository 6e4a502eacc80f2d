// The pages' names for the server's JSON. `make generate` writes the types of the messages.

/** @import * as Wire from "../../../proto/messages.js" */

/**
 * @typedef {Wire.Vector} Vec Metres: +Y up, +Z downfield, +X right.
 * @typedef {Wire.CompactPath} Path
 * @typedef {Pick<Wire.WallPoint, "spray_deg" | "distance_ft">} Bearing
 * @typedef {Wire.Scoreboard} Scoreboard
 * @typedef {Wire.Park} Park
 * @typedef {Wire.Passer} FieldSpot
 * @typedef {Wire.Field} Field
 * @typedef {Wire.Player} Player
 * @typedef {import("./dinger-client/match.js").Result} Result
 * @typedef {Wire.StartedMessage} Started
 * @typedef {Wire.RoomEvent} RoomEvent
 * @typedef {Wire.JoinedMessage} Joined
 * @typedef {Wire.ServerMessage} Message
 * @typedef {Wire.ListedRoom} ListedRoom
 */

// These come from the HTTP API, which has no field descriptions.
/**
 * @typedef {{match?: string, park: string, ended_ms: number, reason: string}} Past
 *     A private match has no id.
 * @typedef {{nodes_silent?: number, stale_ms?: number}} Coverage What a cluster's answer may lack.
 * @typedef {Past & {game: string, team_score: number, turns: number, players: Player[],
 *     unranked?: string}} Summary
 * @typedef {object} Leaderboard
 * @property {string[]} parks
 * @property {(Past & {team_score: number, players: string[], namesakes?: number[]})[]} teams
 * @property {(Past & {name: string, namesake?: number, distance_ft: number, turn: number})[]} longest
 */

export {};
