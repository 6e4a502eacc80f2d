// Builds a passing scene around the room's own passer and targets. Depth is metres downfield.

import { athlete, shotInView, THROWING } from "./athlete.js";
import { addFloodlight, backdrop } from "./backdrop.js";
import { atHeight, disc, groundDistance, spread, vec, YARD_M } from "./geometry.js";
import { grandstand } from "./grandstand.js";
import { boxAround, Sketch } from "./sketch.js";
import { targetProp } from "./target.js";
/** @import {Field, FieldSpot, Vec} from "./messages.js" */
/** @import {Scene} from "./games.js" */
/** @import {Prop} from "./sketch.js" */

/** @typedef {{halfM: number, nearYd: number, goalYd: number}} Pitch */

const CHALK = "#f7f7f0d0";
const END_ZONE_YD = 10;
const STANDS = { frontM: 0, steps: 12, treadM: 1.6, riseM: 0.85 };

/** @param {FieldSpot} spot */
function pointOf(spot) {
    return vec(spot.x_m, spot.height_m, spot.downfield_yd * YARD_M);
}

/** @param {number} halfM @param {number} yards */
function across(halfM, yards) {
    return [vec(-halfM, 0, yards * YARD_M), vec(halfM, 0, yards * YARD_M)];
}

/** @param {number} halfM @param {number} fromYd @param {number} toYd */
function strip(halfM, fromYd, toYd) {
    return [...across(halfM, fromYd), ...across(halfM, toYd).reverse()];
}

/** @param {Sketch} sketch @param {Pitch} pitch */
function addMarkings(sketch, { halfM, nearYd, goalYd }) {
    for (let yards = nearYd; yards <= goalYd; yards++) {
        const z = yards * YARD_M;
        const isFifth = yards % 5 === 0;
        for (const x of isFifth ? [0] : [-halfM + 0.6, -2.8, 2.8, halfM - 0.6]) {
            const reachM = isFifth ? halfM : 0.3;
            sketch.chalk(CHALK, vec(x - reachM, 0, z), vec(x + reachM, 0, z), isFifth ? 0.16 : 0.1);
        }
        if (yards % 10 !== 0 || yards <= 0 || yards === goalYd) continue;
        const squash = Math.min((sketch.eye.y / (z - sketch.eye.z)) * 1.6, 1);
        for (const x of [-13, 13]) sketch.text(CHALK, `${yards}`, vec(x, 0, z), 2.2, { squash });
    }
    for (const x of [-halfM, halfM]) {
        const endM = (goalYd + END_ZONE_YD) * YARD_M;
        sketch.chalk(CHALK, vec(x, 0, nearYd * YARD_M), vec(x, 0, endM), 0.6);
    }
}

/** @param {Vec} eye @param {Pitch} pitch */
function turf(eye, pitch) {
    const { halfM, nearYd, goalYd } = pitch;
    const sketch = new Sketch(eye, 1e5);
    sketch.fill("#24703a", strip(halfM * 4, nearYd, goalYd + 60));
    sketch.fill("#2f8f45", strip(halfM, nearYd, goalYd));
    for (let yards = goalYd; yards - 5 >= nearYd; yards -= 10) {
        sketch.fill("#ffffff12", strip(halfM, yards - 5, yards));
    }
    sketch.fill("#b3323a", strip(halfM, goalYd, goalYd + END_ZONE_YD));
    const middle = vec(0, 0, (goalYd + END_ZONE_YD / 2) * YARD_M);
    sketch.text("#ffffffd0", "D I N G E R", middle, 6, { squash: 0.16 });
    addMarkings(sketch, pitch);
    return sketch;
}

/** Stands, lights and goalposts are scenery: the field is open, so they sort behind every ball.
 * @param {Vec} eye @param {Pitch} pitch */
function stadium(eye, { halfM, goalYd }) {
    const endM = (goalYd + END_ZONE_YD) * YARD_M;
    /** A bowl around the far end. @param {number} depthM */
    const lineAt = (depthM) =>
        spread(-1.75, 1.75, 48).map((angle) =>
            vec(
                Math.sin(angle) * (halfM + 32 + depthM),
                0,
                endM - 22 + Math.cos(angle) * (52 + depthM),
            ),
        );
    const sketch = new Sketch(eye, 1e4);
    const rim = lineAt(STANDS.steps * STANDS.treadM + 2);
    for (const index of [11, 19, 29, 37]) addFloodlight(sketch, rim[index], 27);
    for (const step of grandstand(eye, lineAt, STANDS).reverse()) {
        sketch.strokes.push(...step.strokes);
    }
    const hoarding = lineAt(-1).map((point) => atHeight(point, 1.3));
    sketch.band("#16306b", lineAt(-1), hoarding);
    sketch.post("#ffd34d", vec(0, 0, endM), 3, 0.25);
    sketch.post("#ffd34d", vec(0, 2.9, endM), 3.1, 5.8);
    for (const x of [-2.8, 2.8]) sketch.post("#ffd34d", vec(x, 3, endM), 12, 0.2);
    return sketch;
}

/** A prop that depends on where the passer stands, which may be anywhere in the pocket.
 * @param {Vec} passer The field's own spot. @param {(stand: Vec) => Prop} propFor @returns {Prop} */
function withPasser(passer, propFor) {
    return {
        depth: propFor(passer).depth,
        draw(pen, take) {
            const { passer_dx_m: rightM = 0, passer_dz_m: aheadM = 0 } =
                shotInView(take.moment)?.play.result ?? {};
            propFor(vec(passer.x + rightM, passer.y, passer.z + aheadM)).draw(pen, take);
        },
    };
}

/** @param {Field} field @param {(metres: number) => string} distanceText @returns {Scene} */
export function buildGridiron(field, distanceText) {
    const passer = pointOf(field.passer);
    const targets = field.targets.map((target) => ({
        name: target.name,
        centre: pointOf(target),
        radiusM: target.radius_m,
    }));
    const { pocket_width_m: wideM = 0, pocket_depth_m: deepM = 0 } = field;
    const pocket = [-1, 1].map((side) =>
        vec(passer.x + (side * wideM) / 2, 0, passer.z - deepM / 2),
    );
    const spots = [...pocket, ...targets.map(({ centre }) => centre)];
    const yards = spots.map(({ z }) => z / YARD_M);
    const firstYd = Math.floor(Math.min(...yards));
    const pitch = {
        halfM: Math.max(24.4, ...spots.map(({ x }) => Math.abs(x) + 4)),
        nearYd: firstYd - 15,
        goalYd: Math.ceil(Math.max(firstYd + 50, ...yards) / 10) * 10 + 10,
    };
    const eye = vec(passer.x, passer.y + 8, (firstYd - 18) * YARD_M);
    const props = [
        backdrop(eye, "city"),
        turf(eye, pitch),
        stadium(eye, pitch),
        ...targets.map((target) =>
            withPasser(passer, (stand) => {
                const label = distanceText(groundDistance(stand, target.centre));
                return targetProp(eye, target.centre.z, { ...target, label });
            }),
        ),
        withPasser(passer, (stand) => athlete(eye, stand, pocket[0].z - 1, THROWING, 1)),
    ];
    const frame = boxAround(eye, [
        vec(pocket[1].x + 8, 0, pocket[1].z - 1.5),
        vec(0, 25, pitch.goalYd * YARD_M),
        ...targets.flatMap(({ centre, radiusM }) => disc(centre, radiusM * 2)),
    ]);
    const lastTenYd = Math.ceil(firstYd / 10) * 10;
    const tens = spread(pitch.goalYd, lastTenYd, (pitch.goalYd - lastTenYd) / 10);
    const plan = [
        { kind: "grass", points: strip(pitch.halfM, firstYd - 3, pitch.goalYd) },
        ...tens.map((line) => ({ kind: "chalk", points: across(pitch.halfM, line) })),
        ...targets.map(({ centre, radiusM }) => ({ kind: "goal", points: disc(centre, radiusM) })),
    ];
    return {
        eye,
        frame,
        props,
        plan,
        reachM: Math.max(80, ...spots.map((spot) => groundDistance(passer, spot))),
        depthOf: ({ z }) => z,
        floorAt: () => 0,
        ball: { colour: "#9a5326", radiusM: 0.143, stretch: 1.6 },
        conditions: "",
    };
}
