// What differs between the games: their words, their figures and where they are played.

import { buildBallpark } from "./ballpark.js";
import { FOOT_M, YARD_M } from "./geometry.js";
import { buildGridiron } from "./gridiron.js";
import { dotted, figure, titled } from "./words.js";
/** @import {Field, Park, Result, Vec} from "./messages.js" */
/** @import {Box, Prop} from "./sketch.js" */

/**
 * @typedef {object} Scene
 * @property {Vec} eye Where the camera stands.
 * @property {Box} frame What it takes in between turns.
 * @property {number} reachM How far a long ball goes, which is where the zoom is tightest.
 * @property {Prop[]} props
 * @property {(point: Vec) => number} depthOf Where a point sorts among the props.
 * @property {(point: Vec) => number} floorAt The height that a shadow falls on.
 * @property {{colour: string, radiusM: number, stretch: number}} ball
 * @property {string} conditions
 * @property {{kind: string, points: Vec[]}[]} plan The shapes of its chart, lowest first.
 */

/**
 * @typedef {object} Game
 * @property {string} title
 * @property {string} upNow Labels the player whose turn it is.
 * @property {string} successes
 * @property {string} chartTitle
 * @property {boolean} hasStrikes
 * @property {string} unit
 * @property {number} unitM
 * @property {(units: number) => number} round As the terminal does.
 * @property {(result: Result) => number} distanceM
 * @property {(result: Result) => string} launch What is known at contact.
 * @property {(result: Result) => string} call The verdict.
 * @property {(place: Park | Field) => Scene} scene
 */

/** @param {Result} result */
function derbyCall({ outcome, strikes, hit_wall: hitWall }) {
    if (outcome === "home_run") return "Home run";
    if (outcome === "foul") return "Foul ball";
    if (outcome === "strike") return strikes ? `Strike ${strikes}` : "Struck out";
    return hitWall ? "Out, off the wall" : "Out";
}

/** @type {Game} */
const derby = {
    title: "Home run derby",
    upNow: "At bat",
    successes: "Home runs",
    chartTitle: "Spray chart",
    hasStrikes: true,
    unit: "ft",
    unitM: FOOT_M,
    round: Math.floor,
    distanceM: (result) => (result.distance_ft ?? 0) * FOOT_M,
    launch: ({ exit_mph: mph = 0, launch_deg: degrees = 0 }) =>
        dotted(`${Math.round(mph)} mph`, `${Math.round(degrees)}°`),
    call: derbyCall,
    scene: (place) => buildBallpark(/** @type {Park} */ (place)),
};

/** @type {Game} */
const passing = {
    title: "Passing",
    upNow: "Passer",
    successes: "Complete",
    chartTitle: "Pass chart",
    hasStrikes: false,
    unit: "yd",
    unitM: YARD_M,
    round: Math.round,
    distanceM: ({ target, target_distance_ft: targetFt = 0, distance_m: landingM = 0 }) =>
        target ? targetFt * FOOT_M : landingM,
    launch: ({ power = 0 }) => `Power ${Math.round(power)}`,
    call: ({ outcome, path }) => {
        if (outcome === "complete") return "Complete";
        return path ? "Incomplete" : "Out";
    },
    scene: (place) =>
        buildGridiron(/** @type {Field} */ (place), (metres) => distanceText(passing, metres)),
};

export const GAMES = new Map(Object.entries({ derby, passing }));

/** In whole units. @param {Game} game @param {number} metres */
export function distanceFigure(game, metres) {
    // Feet that went through metres must not come back a hair short.
    return figure(game.round(metres / game.unitM + 1e-6));
}

/** @param {Game} game @param {number} metres */
export function distanceText(game, metres) {
    return `${distanceFigure(game, metres)} ${game.unit}`;
}

/** What a verdict adds to its call. @param {Game} game @param {Result} result */
export function particulars(game, result) {
    return dotted(
        result.timed_out && "Out of time",
        result.path && distanceText(game, game.distanceM(result)),
        result.target && `${titled(result.target)} hit`,
        result.smashed_scoreboard && "Scoreboard smashed",
    );
}
