// The spray chart: the scene from above, with a dot where each ball got to.

import { byId } from "./dom.js";
import { succeeded } from "./dinger-client/match.js";
import { positionAt } from "./dinger-client/path.js";
import { suspenseMs } from "./timeline.js";
/** @import {Match} from "./match.js" */
/** @import {Vec} from "./messages.js" */
/** @import {Scene} from "./games.js" */

/** @param {string} tag @param {Record<string, string | number>} attributes */
function shape(tag, attributes) {
    const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
    return made;
}

/** @param {Vec[]} points */
function outline(points) {
    return points.map(({ x, z }) => `${x},${-z}`).join(" ");
}

/** @param {Scene} scene @param {Match} match */
export function showChart(scene, { plays }) {
    const balls = plays.flatMap(({ result }) => {
        if (!result.path) return [];
        const tone = succeeded(result) ? "success" : result.outcome;
        return [{ tone, spot: positionAt(result.path, suspenseMs(result)) }];
    });
    const points = [...scene.plan.flatMap((part) => part.points), ...balls.map(({ spot }) => spot)];
    const across = points.map(({ x }) => x);
    const down = points.map(({ z }) => -z);
    const [left, top] = [Math.min(...across), Math.min(...down)];
    const [width, height] = [Math.max(...across) - left, Math.max(...down) - top];
    const radius = Math.max(width / 70, height / 48);
    const margin = radius * 2;
    const chart = byId("chart");
    const box = [left - margin, top - margin, width + 2 * margin, height + 2 * margin];
    chart.setAttribute("viewBox", box.join(" "));
    chart.replaceChildren(
        ...scene.plan.map((part) =>
            shape("polygon", { class: part.kind, points: outline(part.points) }),
        ),
        ...balls.map(({ tone, spot }) =>
            shape("circle", { class: tone, cx: spot.x, cy: -spot.z, r: radius }),
        ),
    );
}
