// A turn's moving parts: the ball, its shadow and trail, and the sparks of a success.

import { reducedMotion } from "./camera.js";
import { atHeight, ease, mix, scatter, spread } from "./geometry.js";
import { succeeded } from "./dinger-client/match.js";
import { pathMs, positionAt } from "./dinger-client/path.js";
import { fillGlow, fillOval, project, strokeLine } from "./sketch.js";
import { suspenseMs } from "./timeline.js";
/** @import {Path, Vec} from "./messages.js" */
/** @import {Prop} from "./sketch.js" */
/** @import {Scene} from "./games.js" */
/** @import {Moment, Shot} from "./timeline.js" */

const TRAIL_PIECE_MS = 50;
const SPARKS_MS = 1500;
const SPARK_COLOURS = ["#ffd34d", "#ffffff", "#ff7a59", "#6fd6ff"];
// A ball of true size would be under a pixel for most of its flight.
const BALL_SMALLEST_PX = 4.5;

/** The trail is cut into short pieces, so that a wall hides only the part behind it.
 * @param {Scene} scene @param {Path} path @param {number} untilMs @param {number} hue
 * @returns {Prop[]} */
function trail(scene, path, untilMs, hue) {
    const pieces = Math.max(Math.ceil(untilMs / TRAIL_PIECE_MS), 1);
    const points = spread(0, untilMs, pieces).map((ms) => positionAt(path, ms));
    return points.slice(1).map((point, index) => ({
        depth: scene.depthOf(point) + 0.01,
        draw(pen, { pixel }) {
            const [from, to] = [project(scene.eye, points[index]), project(scene.eye, point)];
            const freshness = (index + 1) / pieces;
            const colour = `hsl(${hue} 100% ${mix(58, 80, freshness)}%)`;
            const width = mix(1.5, 4.5, freshness) * pixel;
            strokeLine(pen, colour, width, [from.x, from.y], [to.x, to.y]);
        },
    }));
}

/** @param {Scene} scene @param {Vec} position @returns {Prop} */
function shadow(scene, position) {
    const floorM = Math.min(scene.floorAt(position), position.y);
    const { x, y, scale } = project(scene.eye, atHeight(position, floorM));
    return {
        depth: scene.depthOf(position) + 0.02,
        draw(pen, { pixel }) {
            const radius = Math.max(scene.ball.radiusM * scale, BALL_SMALLEST_PX * pixel) * 1.6;
            fillOval(pen, "#00000070", x, y + radius * 0.3, radius, radius * 0.4);
        },
    };
}

/** @param {Scene} scene @param {Path} path @param {number} elapsedMs @returns {Prop} */
function ball(scene, path, elapsedMs) {
    const position = positionAt(path, elapsedMs);
    const { x, y, scale } = project(scene.eye, position);
    const before = project(scene.eye, positionAt(path, elapsedMs - TRAIL_PIECE_MS));
    const heading = Math.atan2(y - before.y, x - before.x);
    const { colour, radiusM, stretch } = scene.ball;
    return {
        depth: scene.depthOf(position) - 0.5,
        draw(pen, { pixel }) {
            const radius = Math.max(radiusM * scale, BALL_SMALLEST_PX * pixel);
            const rim = radius + pixel;
            fillGlow(pen, "#ffffff80", x, y, radius * 3.5);
            fillOval(pen, "#090e1f", x, y, rim * stretch + pixel, rim + pixel, heading);
            fillOval(pen, "#ffffff", x, y, rim * stretch, rim, heading);
            fillOval(pen, colour, x, y, radius * stretch, radius, heading);
        },
    };
}

/** @param {Scene} scene @param {Vec} origin @param {number} age From 0 to 1. @returns {Prop} */
function sparks(scene, origin, age) {
    const { x, y } = project(scene.eye, origin);
    return {
        depth: -1e6,
        draw(pen, { pixel }) {
            pen.globalAlpha = 1 - ease(age, 0.5, 1);
            for (let index = 0; index < 90; index++) {
                const angle = scatter(index) * 2 * Math.PI;
                const reach = mix(30, 170, scatter(index + 500)) * (1 - (1 - age) ** 3) * pixel;
                const colour = SPARK_COLOURS[index % SPARK_COLOURS.length];
                const lift = Math.sin(angle) * reach + (130 * age - 150) * age * pixel;
                fillOval(pen, colour, x + Math.cos(angle) * reach, y + lift, 2.6 * pixel);
            }
            pen.globalAlpha = 1;
        },
    };
}

/** @param {Scene} scene @param {Shot} shot @param {Moment} moment @returns {Prop[]} */
export function ballProps(scene, { play: { result }, startMs, revealMs }, { nowMs, match }) {
    const { path } = result;
    if (!path || match.phase !== "playing") return [];
    const elapsedMs = Math.min(nowMs - startMs, pathMs(path));
    const isCheered = nowMs >= revealMs && succeeded(result);
    const props = [
        ...trail(scene, path, Math.min(elapsedMs, suspenseMs(result)), isCheered ? 45 : 192),
        shadow(scene, positionAt(path, elapsedMs)),
        ball(scene, path, elapsedMs),
    ];
    const age = (nowMs - revealMs) / SPARKS_MS;
    if (isCheered && age < 1 && !reducedMotion.matches) {
        props.push(sparks(scene, positionAt(path, suspenseMs(result)), age));
    }
    return props;
}
