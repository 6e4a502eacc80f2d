// Turns a keyboard, a mouse and a finger into the same few actions, which each game takes up.

import { byId } from "./dom.js";
/** @import {Room} from "./dinger-client/index.js" */
/** @import {Gauge} from "./deck.js" */
/** @import {Scene} from "./games.js" */
/** @import {Result, Vec} from "./messages.js" */
/** @import {Moment} from "./timeline.js" */

/** @typedef {{x: number, y: number, isMouse: boolean}} Spot In CSS pixels. A key has none. */

/**
 * @typedef {object} Controls One game's way to play a turn. Times are on `performance.now()`.
 * @property {boolean} isOpen Whether the player may act.
 * @property {boolean} isBallAway Whether the player has sent a ball off, and its result is to come.
 * @property {boolean} isMoving Whether the next frame differs from this one.
 * @property {string} step How far the turn has got.
 * @property {string[]} words The prompt and the hint.
 * @property {Gauge} gauge
 * @property {number} aim As team-mates are told it.
 * @property {(scene: Scene) => Vec[]} wedge The aim, as a shape on the ground.
 * @property {(atMs: number, spot?: Spot) => void} press
 * @property {(atMs: number, spot: Spot) => void} move
 * @property {(atMs: number, spot?: Spot) => void} release
 * @property {(side: number) => void} steer By one step: -1 is to the left.
 * @property {() => void} cancel Takes back a try that has not been sent.
 * @property {(result: Result) => void} settled One of this player's turns has its result.
 * @property {(nowMs: number) => void} advance
 * @property {(scene: Scene, moment: Moment, nowMs: number) => [Scene, Moment]} picture
 */

const SIDES = new Map(Object.entries({ ArrowLeft: -1, KeyA: -1, ArrowRight: 1, KeyD: 1 }));

/** What the player last used, so that hints speak of it. @type {"touch" | "mouse" | "keys"} */
export let device = matchMedia("(pointer: coarse)").matches ? "touch" : "mouse";

/** @param {Room} room */
export function isTurnOpen(room) {
    return room.myTurn && room.state === "joined" && room.turn?.opens_in_ms === 0;
}

/** The scene, cropped at the sides to suit a picture that is taller than the broadcast's.
 * @param {Scene} scene @param {number} leastHalf The half width to keep, in picture units. */
export function cropped(scene, leastHalf) {
    const { clientWidth, clientHeight } = byId("picture");
    const { top, bottom, right } = scene.frame;
    const fitting = ((bottom - top) * clientWidth) / Math.max(clientHeight, 1) / 2;
    const half = Math.min(Math.max(fitting, leastHalf), right);
    return { ...scene, frame: { top, bottom, left: -half, right: half } };
}

/** @param {PointerEvent} event @returns {Spot} */
function spotOf({ clientX, clientY, pointerType }) {
    return { x: clientX, y: clientY, isMouse: pointerType === "mouse" };
}

/** @param {Controls} controls @param {() => void} acted @param {AbortSignal} signal Ends it. */
export function listen(controls, acted, signal) {
    /**
     * @template {keyof WindowEventMap} Name
     * @param {Name} name @param {(event: WindowEventMap[Name]) => void} act
     */
    function on(name, act) {
        /** @param {WindowEventMap[Name]} event */
        function inMatch(event) {
            if (document.body.dataset.screen !== "match") return;
            act(event);
            if (controls.isOpen || name !== "pointermove") acted();
        }
        addEventListener(name, inMatch, { signal });
    }
    /** @param {Event} event */
    const isOnField = ({ target }) =>
        target instanceof Element && target.closest("#stage, #pad") && !target.closest("button");

    on("pointerdown", (event) => {
        if (!event.isPrimary || event.button || !isOnField(event)) return;
        device = event.pointerType === "mouse" ? "mouse" : "touch";
        controls.press(event.timeStamp, spotOf(event));
    });
    on("pointermove", (event) => event.isPrimary && controls.move(event.timeStamp, spotOf(event)));
    on("pointerup", (event) => event.isPrimary && controls.release(event.timeStamp, spotOf(event)));
    // A held finger would otherwise open the browser's menu.
    on("contextmenu", (event) => isOnField(event) && event.preventDefault());
    on("keydown", (event) => {
        const side = SIDES.get(event.code);
        if ((!side && event.code !== "Space") || event.ctrlKey || event.metaKey || event.altKey)
            return;
        event.preventDefault();
        device = "keys";
        if (side) controls.steer(side);
        else if (!event.repeat) controls.press(event.timeStamp);
    });
    on("keyup", (event) => {
        if (event.code !== "Space") return;
        event.preventDefault();
        controls.release(event.timeStamp);
    });
    // A call or a locked screen costs no strike.
    on("pointercancel", () => controls.cancel());
    on("blur", () => controls.cancel());
    document.addEventListener("visibilitychange", () => controls.cancel(), { signal });
}
