// Draws the picture on the canvas, from the back to the front.

import { ballProps } from "./ball.js";
import { viewAt } from "./camera.js";
import { byId } from "./dom.js";
/** @import {Scene} from "./games.js" */
/** @import {Moment} from "./timeline.js" */

// A phone's third device pixel costs more battery than it shows.
const DENSITY_MAX = 2;

export class Stage {
    canvas = /** @type {HTMLCanvasElement} */ (byId("picture"));
    pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d", { alpha: false }));
    redraw = () => {};

    constructor() {
        new ResizeObserver(() => this.redraw()).observe(this.canvas);
    }

    /** @param {Scene} scene @param {Moment} moment */
    show(scene, moment) {
        this.redraw = () => this.show(scene, moment);
        const { canvas, pen } = this;
        const size = { width: canvas.clientWidth, height: canvas.clientHeight };
        if (!size.width || !size.height) return;
        const density = Math.min(devicePixelRatio, DENSITY_MAX);
        const [width, height] = [size.width, size.height].map((css) => Math.round(css * density));
        if (canvas.width !== width || canvas.height !== height) {
            Object.assign(canvas, { width, height });
        }
        const view = viewAt(scene, size, moment);
        const scale = view.zoom * density;
        const [left, top] = [width / 2 - view.x * scale, height / 2 - view.y * scale];
        pen.setTransform(scale, 0, 0, scale, left, top);
        pen.textAlign = "center";
        pen.textBaseline = "middle";
        pen.lineCap = pen.lineJoin = "round";

        const props = [...scene.props, ...moment.shots.flatMap((s) => ballProps(scene, s, moment))];
        const take = { moment, pixel: 1 / view.zoom };
        for (const prop of props.sort((one, other) => other.depth - one.depth)) {
            prop.draw(pen, take);
        }
    }
}
