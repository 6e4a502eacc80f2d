// What lies beyond the scene: sky, skyline and floodlights. None of it is in play.

import { atHeight, mix, scatter, vec } from "./geometry.js";
import { fillGlow, fillOval, project, Sketch } from "./sketch.js";
/** @import {Vec} from "./messages.js" */

/** @typedef {"city" | "mountains" | "space"} Setting */

// In picture units: further than the camera can pan.
const EDGE = 40000;
const SKYLINE_EDGE = 3000;
const SKY_HEIGHT = 520;

const SKIES = {
    city: ["#0a1435", "#1c3572", "#6a5596", "#f59a6b"],
    mountains: ["#0d2450", "#22569b", "#6c9bd0", "#ffd3a1"],
    space: ["#010208", "#03050f", "#070b1d", "#111834"],
};

/** @param {Sketch} sketch @param {Setting} setting @param {string} ground */
function addSkyAndGround(sketch, setting, ground) {
    sketch.strokes.push((pen) => {
        const sky = pen.createLinearGradient(0, -SKY_HEIGHT, 0, 0);
        [0, 0.45, 0.78, 1].forEach((stop, index) => sky.addColorStop(stop, SKIES[setting][index]));
        pen.fillStyle = sky;
        pen.fillRect(-EDGE, -EDGE, 2 * EDGE, EDGE + 1);
        pen.fillStyle = ground;
        pen.fillRect(-EDGE, 0, 2 * EDGE, EDGE);
    });
    const stars = new Path2D();
    const lowest = setting === "space" ? 30 : 230;
    for (let index = 0; index < 500; index++) {
        const size = mix(0.8, 2, scatter(index + 0.3));
        const x = mix(-1600, 1600, scatter(index));
        stars.rect(x, -mix(lowest, 1200, scatter(index + 0.6)), size, size);
    }
    sketch.paint("#ffffffa0", stars);
}

/** @param {Sketch} sketch @param {string} colour @param {number} tallest @param {number} seed */
function addBuildings(sketch, colour, tallest, seed) {
    const [walls, windows] = [new Path2D(), new Path2D()];
    for (let left = -SKYLINE_EDGE; left < SKYLINE_EDGE;) {
        const width = mix(22, 50, scatter(left + seed));
        const height = tallest * mix(0.25, 1, scatter(left + seed + 1) ** 2.5);
        walls.rect(left, -height, width + 0.5, height + 1);
        for (let light = 0; light < height / 12; light++) {
            const column = Math.floor((scatter(left + light * 3) * (width - 8)) / 6);
            const floor = Math.floor((scatter(left + light * 7) * (height - 8)) / 7);
            windows.rect(left + 4 + column * 6, 5 + floor * 7 - height, 2.2, 3);
        }
        left += width;
    }
    sketch.paint(colour, walls);
    sketch.paint("#ffdf9a80", windows);
}

/** @param {Sketch} sketch @param {string} colour @param {number} tallest @param {number} stride */
function addRidge(sketch, colour, tallest, stride, base = 1) {
    const ridge = new Path2D();
    ridge.moveTo(-SKYLINE_EDGE, base);
    for (let x = -SKYLINE_EDGE; x < SKYLINE_EDGE; x += stride) {
        const swell = 0.5 + Math.sin(x / stride / 2.3 + tallest) / 2;
        ridge.lineTo(x, -tallest * (0.3 + 0.4 * swell + 0.3 * scatter(x)));
    }
    ridge.lineTo(SKYLINE_EDGE, base);
    sketch.paint(colour, ridge);
}

/** @param {CanvasRenderingContext2D} pen */
function drawEarth(pen) {
    const [x, y] = [400, -215];
    fillGlow(pen, "#5aa9ff70", x, y, 80);
    fillOval(pen, "#2f74d0", x, y, 44);
    fillOval(pen, "#58a66a", x - 14, y - 12, 19, 12, 0.7);
    fillOval(pen, "#58a66a", x + 9, y + 16, 9, 17, 0.3);
    fillOval(pen, "#ffffffb0", x + 12, y - 24, 17, 4, 0.3);
    fillOval(pen, "#ffffffb0", x - 18, y + 17, 15, 3.5, 0.4);
}

/** @param {Vec} eye @param {Setting} setting */
export function backdrop(eye, setting) {
    const sketch = new Sketch(eye, 1e6);
    addSkyAndGround(sketch, setting, setting === "space" ? "#565b68" : "#143524");
    if (setting === "city") {
        addBuildings(sketch, "#3b3a6c", 130, 7);
        addBuildings(sketch, "#1d2247", 80, 91);
    } else if (setting === "mountains") {
        addRidge(sketch, "#6677ad", 170, 46);
        addRidge(sketch, "#34467a", 100, 34);
    } else {
        sketch.strokes.push(drawEarth);
        addRidge(sketch, "#363a48", 70, 40);
    }
    addRidge(sketch, setting === "space" ? "#464b59" : "#0f2a22", 20, 9, 14);
    return sketch;
}

/** @param {Sketch} sketch @param {Vec} foot @param {number} heightM */
export function addFloodlight(sketch, foot, heightM) {
    const lampM = heightM / 26;
    sketch.post("#161c30", foot, heightM, lampM * 0.7);
    sketch.post("#161c30", atHeight(foot, heightM - lampM * 1.4), heightM + lampM * 2.6, lampM * 8);
    const lamps = [-2.6, -1.3, 0, 1.3, 2.6].flatMap((across) =>
        [0, 1.3].map((up) =>
            project(sketch.eye, vec(foot.x + across * lampM, heightM + up * lampM, foot.z)),
        ),
    );
    const { x, y, scale } = project(sketch.eye, atHeight(foot, heightM + lampM * 0.6));
    sketch.strokes.push((pen) => {
        for (const lamp of lamps) fillOval(pen, "#fffdf0", lamp.x, lamp.y, lampM * scale * 0.52);
        fillGlow(pen, "#fff6d870", x, y, lampM * scale * 11);
    });
}
