// A target of either game: a see-through sphere with a label, which lights up when it is hit.

import { atHeight } from "./geometry.js";
import { fillGlow, fillOval, project, Sketch } from "./sketch.js";
/** @import {Vec} from "./messages.js" */
/** @import {Prop} from "./sketch.js" */

/**
 * @param {Vec} eye
 * @param {number} depth
 * @param {{name: string, label: string, centre: Vec, radiusM: number}} target
 */
export function targetProp(eye, depth, { name, label, centre, radiusM }) {
    const sketch = new Sketch(eye, depth);
    const { x, y, scale } = project(eye, centre);
    const radius = radiusM * scale;
    const foot = project(eye, atHeight(centre, 0));
    sketch.strokes.push((pen, { moment }) => {
        const isHit = moment.verdict?.result.target === name;
        fillOval(pen, "#00000038", foot.x, foot.y, radius * 0.8, radius * 0.14);
        if (isHit) fillGlow(pen, "#ffd34dd0", x, y, radius * 2.2);
        fillOval(pen, isHit ? "#ffd34d90" : "#0b123080", x, y, radius);
        pen.strokeStyle = isHit ? "#ffffff" : "#ffb020";
        pen.lineWidth = radius * 0.12;
        pen.stroke();
        pen.beginPath();
        pen.arc(x, y, radius * 0.7, 0, 2 * Math.PI);
        pen.strokeStyle = "#ffffff90";
        pen.lineWidth = radius * 0.04;
        pen.stroke();
    });
    sketch.text("#ffffff", label, centre, radiusM * 0.44, { widestM: radiusM * 1.2 });
    return sketch;
}

/** A faint copy in front of the wall, so that a target hidden behind it can still be seen.
 * @param {Prop} prop @returns {Prop} */
export function showingThrough(prop) {
    return {
        depth: Math.min(prop.depth, -0.1),
        draw(pen, take) {
            pen.globalAlpha = 0.45;
            prop.draw(pen, take);
            pen.globalAlpha = 1;
        },
    };
}
