// The ball that a game draws: predicted, simulated again, or read from the server's compact path.

import { between, pathMs, positionAt, STEP_MS } from "./path.js";
/** @import * as Wire from "./messages.js" */
/** @import {Result} from "./match.js" */

const EASE_MS = 400;

/**
 * @typedef {Pick<Wire.Play, "outcome" | "score"> & Partial<Wire.Hit & Wire.Pass> &
 *     {path_hash?: string}} Play A turn's verdict and figures.
 * @typedef {{play: Play, path?: Wire.CompactPath}} Flight It has no path if the ball did not fly.
 */

/**
 * @typedef {{
 *     readonly version: number,
 *     use(setup: any): void,
 *     play(input: any, seed?: string, player?: any): Play,
 *     playAverage(input: any, player?: any): Play,
 *     positionAt(seconds: number): Wire.Vector,
 *     marks(): {seconds: number, kind: Wire.MarkKind}[],
 * }} Simulator What `load` of the package dinger-sim gives.
 */

export class Ball {
    /** @type {Wire.CompactPath} */
    path;
    /** @type {number} */
    #contactMs;
    /** The prediction that this ball leaves, and when.
     * @type {{path: Wire.CompactPath, fromMs: number} | undefined} */
    #eased;

    /**
     * @param {{turn: number, player: number}} turn
     * @param {"predicted" | "simulated" | "compact"} picture
     * @param {Play} play
     * @param {Wire.CompactPath} path
     * @param {number | Ball} origin The moment of contact, or the prediction to fly on from.
     */
    constructor({ turn, player }, picture, play, path, origin) {
        this.turn = turn;
        this.player = player;
        /** Where the flight comes from. Until the server answers, it is `predicted`. */
        this.picture = picture;
        /** A guess while the ball is predicted, and the server's word after that. */
        this.play = play;
        this.path = path;
        this.#contactMs = origin instanceof Ball ? origin.#contactMs : origin;
        this.#eased =
            origin instanceof Ball ? { path: origin.path, fromMs: origin.elapsedMs } : undefined;
    }

    /** The time since contact. */
    get elapsedMs() {
        return performance.now() - this.#contactMs;
    }

    get moving() {
        return this.elapsedMs < pathMs(this.path);
    }

    /** Where to draw it, in metres: +y is up, +z is downfield and +x is to the right.
     * @param {number} [elapsedMs] The time since contact, if not now. @returns {Wire.Vector} */
    position(elapsedMs = this.elapsedMs) {
        const truth = positionAt(this.path, elapsedMs);
        if (!this.#eased) return truth;
        const share = Math.max((elapsedMs - this.#eased.fromMs) / EASE_MS, 0);
        if (share >= 1) return truth;
        // A smooth step, so that neither the position nor the velocity jumps.
        return between(
            positionAt(this.#eased.path, elapsedMs),
            truth,
            share ** 2 * (3 - 2 * share),
        );
    }
}

/** Copies the simulator's latest flight, one piece a step, so that the game may use it for others.
 * @param {Simulator} sim @param {number} seconds @returns {Wire.CompactPath} */
function pathOf(sim, seconds) {
    const stepS = STEP_MS / 1000;
    const points = Array.from({ length: Math.round(seconds / stepS) + 1 }, (_, step) =>
        sim.positionAt(step * stepS),
    );
    return {
        start: [points[0].x, points[0].y, points[0].z],
        pieces: points.slice(1).map((end, step) => {
            const control = between(points[step], end, 0.5);
            return [1, control.x, control.y, control.z, end.x, end.y, end.z];
        }),
        marks: sim.marks().map(({ seconds, kind }) => [Math.round(seconds / stepS), kind]),
    };
}

/** Gives nothing for a setup or an input that this simulator refuses. The server still judges it.
 * @template T
 * @param {Simulator} sim @param {Wire.Setup} setup @param {() => T} run */
function withSetup(sim, setup, run) {
    try {
        // With a type it is taken as a message, in which a newer server's keys are skipped.
        sim.use({ type: "started", ...setup });
        return run();
    } catch (error) {
        if (error instanceof TypeError || error instanceof RangeError) return undefined;
        throw error;
    }
}

/** @param {Simulator} sim @param {Wire.Setup} setup @param {() => Play} run
 * @returns {Flight | undefined} */
function simulate(sim, setup, run) {
    const play = withSetup(sim, setup, run);
    return play && { play, path: play.path_s === undefined ? undefined : pathOf(sim, play.path_s) };
}

/** Keeps a room's one ball. */
export class BallTracker {
    /** @type {Ball | null} */
    ball = null;
    #sim;
    /** This player's input that has no result yet. @type {Flight & Wire.Turn | undefined} */
    #prediction;

    /** @param {Simulator} [sim] */
    constructor(sim) {
        this.#sim = sim;
    }

    /** Starts afresh, and readies the simulator for the game's own previews.
     * @param {Wire.Setup} setup */
    reset(setup) {
        this.ball = null;
        this.#prediction = undefined;
        if (this.#sim) withSetup(this.#sim, setup, () => {});
    }

    /** Returns the predicted play, if there can be one.
     * @param {Wire.Setup} setup @param {object} input @param {Wire.Turn} turn
     * @param {Wire.Player | undefined} player */
    predict(setup, input, turn, player) {
        const sim = this.#sim;
        if (!sim) return undefined;
        const flight = simulate(sim, setup, () =>
            turn.sealed ? sim.playAverage(input, player) : sim.play(input, turn.seed, player),
        );
        if (!flight) return undefined;
        const { play, path } = flight;
        this.#prediction = { ...turn, ...flight };
        this.ball = path ? new Ball(turn, "predicted", play, path, performance.now()) : null;
        return play;
    }

    withdraw() {
        if (this.#prediction) this.ball = null;
        this.#prediction = undefined;
    }

    /** Replaces the ball with the server's.
     * @param {Wire.Setup} setup @param {Result} result @param {number} contactMs */
    show(setup, result, contactMs) {
        const guess = this.#prediction;
        const confirmed =
            guess?.turn === result.turn &&
            guess.player === result.player &&
            !result.timed_out &&
            (guess.sealed
                ? !guess.path === !result.path
                : guess.play.path_hash === result.path_hash);
        const origin = (confirmed && this.ball) || contactMs;
        this.#prediction = undefined;
        this.ball = null;
        if (!result.path) return { confirmed, desynced: false };

        const sim = this.#sim;
        const comparable = sim && sim.version === result.sim_version;
        const local = comparable ? simulate(sim, setup, () => sim.play(result)) : undefined;
        const path = local?.play.path_hash === result.path_hash ? local?.path : undefined;
        // Whatever this machine made of it, home run, fair, distance and score are the server's.
        const play = { ...local?.play, ...result };
        const picture = path ? "simulated" : "compact";
        this.ball = new Ball(result, picture, play, path ?? result.path, origin);
        return { confirmed, desynced: Boolean(sim) && !path };
    }
}
