// Builds a derby's scene from the room's own park. Depth is metres beyond the wall.

import { athlete, BATTING } from "./athlete.js";
import { addFloodlight, backdrop } from "./backdrop.js";
import { diamond, infield, PLATE } from "./diamond.js";
import { atHeight, between, clamp, DEGREE_RAD, disc, FOOT_M, groundDistance } from "./geometry.js";
import { mix, polar, spread, vec } from "./geometry.js";
import { grandstand } from "./grandstand.js";
import { onScoreboard, scoreboardProp } from "./scoreboard.js";
import { boxAround, Sketch } from "./sketch.js";
import { showingThrough, targetProp } from "./target.js";
import { dotted, figure } from "./words.js";
/** @import {Bearing, Park, Vec} from "./messages.js" */
/** @import {Scene} from "./games.js" */

const FOUL_DEG = 45;
// Balls fly this far however near the wall is, so the camera stands back for them.
const REACH_LEAST_M = 90;
// The two points of a step share a spray, so the first is looked up from this far to its left.
const BESIDE_DEG = 1e-6;
const YELLOW = "#ffd34d";
const WIND_WAYS = [
    "out to centre",
    "out to right",
    "left to right",
    "in from left",
    "in from centre",
    "in from right",
    "right to left",
    "out to left",
];

/** The park's measurements, in metres. */
class Layout {
    /** @param {Park} park */
    constructor(park) {
        this.wall = park.wall;
        const corners = park.wall.map(({ spray_deg: spray }, at) =>
            park.wall[at + 1]?.spray_deg === spray ? spray - BESIDE_DEG : spray,
        );
        // Unless it is straight, the wall is linear in spray, which makes it a curve on the ground.
        this.sprays = [...new Set([...corners, ...spread(-FOUL_DEG, FOUL_DEG, 60)])];
        this.sprays.sort((one, other) => one - other);
        const distancesM = park.wall.map((point) => point.distance_ft * FOOT_M);
        this.reachM = Math.max(REACH_LEAST_M, ...distancesM);
        this.stands = {
            frontM: (park.stands?.gap_ft ?? 0) * FOOT_M,
            steps: park.stands?.steps ?? 0,
            treadM: (park.stands?.step_depth_ft ?? 1) * FOOT_M,
            riseM: (park.stands?.step_rise_ft ?? 0) * FOOT_M,
        };
        this.backM = this.stands.frontM + this.stands.steps * this.stands.treadM;
    }

    /** @param {number} sprayDeg */
    wallAt(sprayDeg) {
        const spray = clamp(sprayDeg, -FOUL_DEG, FOUL_DEG);
        const index = this.wall.findIndex((point) => point.spray_deg > spray);
        const [from, to] = index < 0 ? this.wall.slice(-2) : this.wall.slice(index - 1, index + 1);
        const bowed = (spray - from.spray_deg) / (to.spray_deg - from.spray_deg);
        // The line from the plate cuts a straight fence in the ratio of its ends' offsets.
        const left = from.distance_ft * Math.sin((spray - from.spray_deg) * DEGREE_RAD);
        const right = to.distance_ft * Math.sin((to.spray_deg - spray) * DEGREE_RAD);
        const share = to.straight ? left / (left + right) : bowed;
        return {
            distanceM: to.straight
                ? groundDistance(PLATE, between(spotOf(from), spotOf(to), share))
                : mix(from.distance_ft, to.distance_ft, share) * FOOT_M,
            heightM: mix(from.height_ft, to.height_ft, share) * FOOT_M,
        };
    }

    /** A point on the ground. @param {number} sprayDeg @param {number} depthM */
    beyond(sprayDeg, depthM) {
        return polar(sprayDeg, this.wallAt(sprayDeg).distanceM + depthM);
    }

    lineAt = (/** @type {number} */ depthM) => this.sprays.map((deg) => this.beyond(deg, depthM));

    /** @param {number} sprayDeg */
    wallTop(sprayDeg, lowerM = 0) {
        return atHeight(this.beyond(sprayDeg, 0), this.wallAt(sprayDeg).heightM - lowerM);
    }

    depthOf = (/** @type {Vec} */ point) =>
        groundDistance(PLATE, point) - this.wallAt(sprayOf(point)).distanceM;

    /** The point, or the wall's foot if that is nearer to the plate. */
    shortOfWall = (/** @type {Vec} */ point) =>
        this.depthOf(point) > 0 ? this.beyond(sprayOf(point), 0) : point;

    floorAt = (/** @type {Vec} */ point) => {
        const { frontM, steps, treadM, riseM } = this.stands;
        const step = Math.ceil((this.depthOf(point) - frontM) / treadM);
        return Math.abs(sprayOf(point)) <= FOUL_DEG && step >= 1 && step <= steps
            ? step * riseM
            : 0;
    };
}

/** @param {Vec} point */
function sprayOf({ x, z }) {
    return Math.atan2(x, z) / DEGREE_RAD;
}

/** @param {Bearing} bearing */
function spotOf(bearing, heightFt = 0) {
    return polar(bearing.spray_deg, bearing.distance_ft * FOOT_M, heightFt * FOOT_M);
}

/** @param {Vec} eye @param {Layout} layout */
function wallProp(eye, layout) {
    const sketch = new Sketch(eye, 0);
    const top = layout.sprays.map((spray) => layout.wallTop(spray));
    sketch.band("#0f4a3c", top, layout.lineAt(0));
    for (const spray of spread(-FOUL_DEG, FOUL_DEG, 36)) {
        sketch.post("#0a382e", layout.beyond(spray, 0), layout.wallAt(spray).heightM, 0.15);
    }
    const underTop = layout.sprays.map((spray) => layout.wallTop(spray, 0.3));
    sketch.band(YELLOW, top, underTop);
    for (const spray of [-42.5, -22.5, 0, 22.5, 42.5]) {
        // The outer two give the distance down the line, as in a real park.
        const stated = Math.abs(spray) > 40 ? Math.sign(spray) * FOUL_DEG : spray;
        const feet = figure(Math.round(layout.wallAt(stated).distanceM / FOOT_M));
        const { heightM } = layout.wallAt(spray);
        const middle = layout.wallTop(spray, heightM * 0.58);
        sketch.text("#ffffffe0", feet, middle, Math.min(heightM * 0.68, 3));
    }
    for (const spray of [-FOUL_DEG, FOUL_DEG]) {
        sketch.post(YELLOW, layout.beyond(spray, 0), layout.wallAt(spray).heightM + 15, 0.45);
    }
    return sketch;
}

/** @param {Vec} eye @param {Layout} layout */
function floodlights(eye, layout) {
    const sketch = new Sketch(eye, 1e4);
    const heightM = layout.stands.steps * layout.stands.riseM + layout.reachM * 0.2;
    for (const spray of [-38, -17, 17, 38]) {
        addFloodlight(sketch, layout.beyond(spray, layout.backM + 4), heightM);
    }
    return sketch;
}

/** @param {Park} park */
function conditions(park) {
    const way = WIND_WAYS.at(Math.round(park.wind_toward_deg / 45) % WIND_WAYS.length);
    return dotted(
        park.wind_mph > 0 && `Wind ${Math.round(park.wind_mph)} mph ${way}`,
        park.gravity_scale !== 1 && `Gravity ${Math.round(park.gravity_scale * 100)}%`,
        park.air_density !== 1 && `Air density ${Math.round(park.air_density * 100)}%`,
    );
}

/** @param {Park} park */
function settingOf(park) {
    if (park.gravity_scale < 0.5) return "space";
    return park.air_density < 0.9 ? "mountains" : "city";
}

/** The outermost points of all that a ball can hit. @param {Park} park @param {Layout} layout */
function landmarks({ targets = [], scoreboard }, layout) {
    const rims = targets.flatMap((target) => {
        const { x, y, z } = spotOf(target, target.height_ft);
        const reachM = target.radius_ft * FOOT_M * 1.5;
        return [-reachM, reachM].map((aside) => vec(x + aside, y + reachM, z));
    });
    const corners = scoreboard
        ? [-1.2, 1.2].flatMap((across) =>
              [0, 1.1].map((up) => onScoreboard(scoreboard, across, up)),
          )
        : [];
    return [...rims, ...corners, ...layout.sprays.map((spray) => layout.wallTop(spray))];
}

/** @param {Park} park @param {Vec} [viewpoint] In place of the broadcast's. @returns {Scene} */
export function buildBallpark(park, viewpoint) {
    const layout = new Layout(park);
    const { reachM, depthOf, floorAt, lineAt, stands } = layout;
    const sights = landmarks(park, layout);
    // The camera backs away from whatever would be far to its side, or behind it.
    const backM = Math.max(reachM * 0.25, ...sights.map(({ x, z }) => Math.abs(x) * 0.7 + 15 - z));
    const eye = viewpoint ?? vec(0, backM * 0.42, -backM);
    const setting = settingOf(park);
    const targets = (park.targets ?? []).map((target) => ({
        name: target.name,
        label: figure(target.points),
        centre: spotOf(target, target.height_ft),
        radiusM: target.radius_ft * FOOT_M,
    }));
    const goals = targets.map((each) => targetProp(eye, depthOf(each.centre) - each.radiusM, each));
    const props = [
        backdrop(eye, setting),
        diamond(eye, lineAt, setting === "space"),
        floodlights(eye, layout),
        ...grandstand(eye, lineAt, stands),
        wallProp(eye, layout),
        ...goals,
        ...goals.map(showingThrough),
        athlete(eye, PLATE, depthOf(PLATE), BATTING, 1.3),
    ];
    const inView = [
        vec(0, 0, -3),
        ...sights,
        ...lineAt(6),
        polar(45, reachM / 2),
        polar(0, reachM, reachM * 0.42),
    ];
    if (park.scoreboard) {
        props.push(scoreboardProp(eye, depthOf(spotOf(park.scoreboard)), park.scoreboard));
    }
    const plan = [
        { kind: "grass", points: [PLATE, ...lineAt(0)] },
        { kind: "dirt", points: infield().map(layout.shortOfWall) },
        { kind: "chalk", points: [PLATE, ...lineAt(0)] },
        { kind: "stands", points: [...lineAt(stands.frontM), ...lineAt(layout.backM).reverse()] },
        ...targets.map(({ centre, radiusM }) => ({ kind: "goal", points: disc(centre, radiusM) })),
    ];
    const ball = { colour: "#ffffff", radiusM: 0.1, stretch: 1 };
    const frame = boxAround(eye, inView);
    return {
        eye,
        frame,
        reachM,
        props,
        depthOf,
        floorAt,
        ball,
        plan,
        conditions: conditions(park),
    };
}
