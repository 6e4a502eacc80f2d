// Repeats a result when its ball is down, and then any `ended` that followed it.

import { landingMs } from "./path.js";
/** @import {Ball} from "./ball.js" */

export class Landing {
    /** What is to be told when the ball is down. @type {(() => void)[]} */
    #waiting = [];
    /** @type {ReturnType<typeof setTimeout> | undefined} */
    #timer;

    /** @param {Ball | null} ball The result's. @param {() => void} tell */
    afterFlight(ball, tell) {
        this.#waiting.push(tell);
        const leftMs = ball ? landingMs(ball.path) - ball.elapsedMs : 0;
        if (leftMs > 0) this.#timer = setTimeout(() => this.land(), leftMs);
        else this.land();
    }

    /** Tells it at once if no ball is in the air. @param {() => void} tell */
    afterLanding(tell) {
        if (this.#waiting.length) this.#waiting.push(tell);
        else tell();
    }

    /** Tells whatever is waiting, now. */
    land() {
        clearTimeout(this.#timer);
        for (const tell of this.#waiting.splice(0)) tell();
    }
}
