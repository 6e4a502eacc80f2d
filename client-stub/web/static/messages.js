// The shapes of the server's JSON, as far as the pages read them. docs/protocol.md has the rest.

/** @typedef {{x: number, y: number, z: number}} Vec Metres: +Y up, +Z downfield, +X right. */

/**
 * @typedef {object} Path
 * @property {number[]} start
 * @property {number[][]} pieces Each is steps, a control point and an end point.
 * @property {[number, string][]} marks Each is a step and what happened there.
 */

/**
 * @typedef {{spray_deg: number, distance_ft: number}} Bearing
 * @typedef {Bearing & {height_ft: number}} WallPoint
 * @typedef {Bearing & {width_ft: number, bottom_ft: number, top_ft: number}} Scoreboard
 * @typedef {WallPoint & {name: string, radius_ft: number, points: number}} ParkTarget
 * @typedef {{gap_ft: number, steps: number, step_depth_ft: number, step_rise_ft: number}} Stands
 */

/**
 * @typedef {object} Park
 * @property {string} name
 * @property {WallPoint[]} wall
 * @property {number} wind_mph
 * @property {number} wind_toward_deg
 * @property {number} gravity_scale
 * @property {number} air_density
 * @property {Stands | null} [stands]
 * @property {Scoreboard | null} [scoreboard]
 * @property {ParkTarget[]} [targets]
 */

/**
 * @typedef {{x_m: number, height_m: number, downfield_yd: number}} FieldSpot
 * @typedef {FieldSpot & {name: string, radius_m: number}} FieldTarget
 * @typedef {{name: string, passer: FieldSpot, targets: FieldTarget[]}} Field
 */

/**
 * @typedef {{game: string, park: Park | Field, rules: {outs: number, seats: number}}} Setup
 * @typedef {{turn: number, player: number}} Next
 */

/**
 * @typedef {object} Player
 * @property {number} id
 * @property {string} name
 * @property {boolean} connected
 * @property {boolean} ready
 * @property {string} [bats]
 * @property {number} score
 * @property {number} turns
 * @property {number} successes
 * @property {number} longest_ft
 */

/**
 * @typedef {object} ResultFields
 * @property {"result"} type
 * @property {number} turn
 * @property {number} player
 * @property {string} outcome
 * @property {number} score
 * @property {number} team_score
 * @property {number} outs
 * @property {number} strikes
 * @property {number} audience
 * @property {boolean} [timed_out]
 * @property {Next | null} next
 * @property {Path} [path] The fields from here on are present only if the ball flew.
 * @property {string | null} [target]
 * @property {number} [distance_ft]
 * @property {number} [exit_mph]
 * @property {number} [launch_deg]
 * @property {boolean} [hit_wall]
 * @property {boolean} [smashed_scoreboard]
 * @property {Vec} [scoreboard_hole]
 * @property {number} [power]
 * @property {number} [distance_m]
 * @property {number} [target_distance_ft]
 */

/**
 * @typedef {{seq: number, at_ms: number}} Stamp
 * @typedef {Stamp & ResultFields} Result
 * @typedef {Stamp & {type: "roster", players: Player[], strikes: number,
 *     next?: Next | null}} Roster
 * @typedef {Stamp & Setup & {type: "started", match: string, players: Player[],
 *     next: Next | null}} Started
 * @typedef {Stamp & {type: "ended", reason: string, team_score: number, players: Player[]}} Ended
 * @typedef {Result | Roster | Started | Ended} RoomEvent
 */

/**
 * @typedef {object} Snapshot
 * @property {"joined"} type
 * @property {string} phase
 * @property {string} match
 * @property {Player[]} players
 * @property {number} team_score
 * @property {number} turns
 * @property {number} outs
 * @property {number} strikes
 * @property {number} audience
 * @property {Next | null} next
 * @property {(Result & {elapsed_ms: number}) | null} [hit]
 */

/**
 * @typedef {Stamp & Setup & Snapshot} Joined
 * @typedef {{type: "error", code: string, message: string}} Refusal
 * @typedef {RoomEvent | Joined | Refusal | {type: "resumed", at_ms: number}
 *     | {type: "emote", player: number, data: string}
 *     | {type: "notice", message: string}} Message
 */

/**
 * @typedef {object} ListedRoom
 * @property {string} watch_code
 * @property {string} game
 * @property {string} phase
 * @property {string} park
 * @property {number} players
 * @property {number} seats
 * @property {number} audience
 * @property {number} team_score
 */

/**
 * @typedef {{match?: string, park: string, ended_ms: number}} Past A private match has no id.
 * @typedef {Past & {game: string, team_score: number, players: Player[]}} Summary
 * @typedef {object} Leaderboard
 * @property {string[]} parks
 * @property {(Past & {team_score: number, players: string[]})[]} teams
 * @property {(Past & {name: string, distance_ft: number})[]} longest
 */

export {};
