// Calls the C simulation. index.d.ts documents each method.

import { Structs, indexOfName, refuseUnknownKeys, requireObject } from "./structs.js";
/** @import {Game, MarkKind, Setup, Swing, Swipe, Traits} from "./index.d.ts" */
/** @import {Field} from "./structs.js" */

/**
 * @typedef {object} Layout
 * @property {{name: string, setup: Field[], input: Field[], play: Field[]}[]} games
 * @property {Field[]} traits
 * @property {MarkKind[]} markNames
 * @property {Record<string, number>} sizes
 * @property {Record<string, Record<string, number>>} offsets By struct, and then by member.
 * @property {number} stepsPerSecond
 */

/** @param {string | bigint} seed */
function seedBits(seed) {
    if (typeof seed === "bigint") return seed;
    if (typeof seed === "string" && /^[0-9a-f]{1,16}$/i.test(seed)) return BigInt(`0x${seed}`);
    throw new TypeError("seed is neither a string of up to 16 hex digits nor a bigint");
}

/** As on a server, a byte order mark is skipped. @param {string} text @param {string} what */
function parseFile(text, what) {
    let value;
    try {
        value = JSON.parse(String(text).replace(/^\uFEFF/, ""));
    } catch (cause) {
        throw new TypeError(`${what} is not valid JSON: ${/** @type {Error} */ (cause).message}`);
    }
    requireObject(value, what);
    return value;
}

export class Simulator {
    /** @type {Record<string, (...args: (number | bigint)[]) => number>} */
    #c;
    #layout;
    #structs;
    /** Each struct's address. @type {Record<string, number>} */
    #at = {};
    #game;

    /** @param {BufferSource} bytes */
    static async from(bytes) {
        const { module, instance } = await WebAssembly.instantiate(bytes);
        const [layout] = WebAssembly.Module.customSections(module, "layout");
        return new Simulator(instance.exports, JSON.parse(new TextDecoder().decode(layout)));
    }

    /** @param {any} exports @param {Layout} layout */
    constructor(exports, layout) {
        this.#c = exports;
        this.#layout = layout;
        const { sizes } = layout;
        let free = exports.__heap_base.value;
        for (const [name, size] of Object.entries({ ...sizes, draft: sizes.setup })) {
            this.#at[name] = free;
            free += Math.ceil(size / 8) * 8;
        }
        exports.memory.grow(Math.ceil((free - exports.__heap_base.value) / 65536));
        this.#structs = new Structs(exports.memory.buffer);
        this.#game = layout.games[0];
        this.#c.dg_setup_default(this.#at.setup, 0);
        this.version = this.#c.dg_sim_version();
    }

    /** @param {Game} game */
    builtinNames(game) {
        const [id, draft] = [this.#gameId(game), this.#at.draft];
        /** @type {string[]} */
        const names = [];
        while (this.#c.dg_setup_builtin_at(draft, id, names.length)) {
            names.push(this.#structs.text(draft + this.#layout.offsets.setup.place));
        }
        return names;
    }

    /** @param {Game} game @param {string} name */
    builtin(game, name) {
        const id = this.#gameId(game);
        const index = indexOfName(this.builtinNames(game), name, "name");
        this.#c.dg_setup_builtin_at(this.#at.draft, id, index);
        return this.#structs.read(this.#layout.games[id].setup, this.#at.draft);
    }

    /** @param {string} placeFile @param {string} [rulesFile] */
    read(placeFile, rulesFile = "{}") {
        const { game: placeGame, ...park } = parseFile(placeFile, "the park file");
        const { game: rulesGame, ...rules } = parseFile(rulesFile, "the rules file");
        const game = placeGame ?? "derby";
        if (this.#gameId(rulesGame ?? game) !== this.#gameId(game)) {
            throw new RangeError(`game: these rules are for ${rulesGame}, not ${game}`);
        }
        const id = this.#draft({ game, park, rules });
        return this.#structs.read(this.#layout.games[id].setup, this.#at.draft);
    }

    /** @param {Setup} given */
    use(given) {
        const { draft, setup } = this.#at;
        this.#game = this.#layout.games[this.#draft(given)];
        this.#structs.bytes.copyWithin(setup, draft, draft + this.#layout.sizes.setup);
    }

    /** @param {Swing | Swipe} given @param {string | bigint} seed @param {Traits} [player] */
    play(given, seed = 0n, player = undefined) {
        const { play, flight } = this.#at;
        this.#simulate(this.#c.dg_simulate, given, player, seedBits(seed), play, flight);
        return this.#structs.read(this.#game.play, play);
    }

    /** @param {Swing | Swipe} given @param {Traits} [player] */
    playAverage(given, player) {
        const { play, flight } = this.#at;
        this.#simulate(this.#c.dg_simulate_average, given, player, play, flight);
        return this.#structs.read(this.#game.play, play);
    }

    /** @param {Swing | Swipe} given @param {Traits} [player] */
    preview(given, player) {
        const { preview } = this.#at;
        this.#simulate(this.#c.dg_simulate_preview, given, player, preview);
        const { offsets, sizes } = this.#layout;
        return Array.from({ length: this.#structs.int(preview + offsets.preview.count) }, (_, i) =>
            this.#vec3(preview + offsets.preview.points + i * sizes.vec3),
        );
    }

    /** @param {number} seconds */
    positionAt(seconds) {
        this.#c.dg_flight_position(this.#at.flight, seconds, this.#at.vec3);
        return this.#vec3(this.#at.vec3);
    }

    marks() {
        const { offsets, sizes, markNames, stepsPerSecond } = this.#layout;
        const marks = this.#at.flight + offsets.flight.marks;
        return Array.from({ length: this.#structs.int(marks + offsets.marks.count) }, (_, i) => {
            const mark = marks + offsets.marks.items + i * sizes.mark;
            return {
                seconds: this.#structs.int(mark + offsets.mark.step) / stepsPerSecond,
                kind: markNames[this.#structs.int(mark + offsets.mark.kind)],
            };
        });
    }

    /** @param {readonly number[]} moves @param {number} move */
    batTrack(moves, move) {
        const { count, frames } = this.#writeBat(moves);
        this.#c.dg_bat_track(this.#at.bat_tracker, move);
        return Array.from({ length: this.#structs.int(count) }, (_, i) =>
            this.#structs.double(frames + 8 * i),
        );
    }

    /** @param {readonly number[]} moves */
    batSpeed(moves) {
        return this.#c.dg_bat_speed(this.#writeBat(moves).frames, moves.length);
    }

    /** @param {number} headingInDeg @param {number} batSpeed */
    batDeflect(headingInDeg, batSpeed) {
        return this.#c.dg_bat_deflect(headingInDeg, batSpeed);
    }

    /** Returns where the tracker's members are. @param {readonly number[]} moves */
    #writeBat(moves) {
        const [at, offsets] = [this.#at.bat_tracker, this.#layout.offsets.bat_tracker];
        const most = (this.#layout.sizes.bat_tracker - offsets.frames) / 8;
        if (moves.length > most) throw new RangeError(`a bat has at most ${most} moves`);
        const [count, frames] = [at + offsets.count, at + offsets.frames];
        this.#structs.view.setInt32(count, moves.length, true);
        moves.forEach((move, i) => this.#structs.view.setFloat64(frames + 8 * i, move, true));
        return { count, frames };
    }

    /** Checks a setup in the draft's place, so that a refusal leaves the old one in force.
     * @param {Setup} given @returns Its game's id. */
    #draft(given) {
        const id = this.#gameId(given.game);
        const fields = this.#layout.games[id].setup;
        // In a message an unknown key is a newer server's. Typed by hand, it is a slip.
        if (!("type" in given)) refuseUnknownKeys(fields, given, "setup");
        const { draft, objection } = this.#at;
        this.#c.dg_setup_blank(draft, id);
        this.#structs.write(fields, draft, { rules: {}, ...given }, "setup");
        if (!this.#c.dg_setup_check(draft, objection)) throw this.#validationError();
        return id;
    }

    /** @param {Game} game */
    #gameId(game) {
        const names = this.#layout.games.map(({ name }) => name);
        return indexOfName(names, game, "game");
    }

    /** @param {Function} simulate @param {Swing | Swipe} given @param {Traits | undefined} player
     * @param {(number | bigint)[]} rest Its arguments between the input and the objection. */
    #simulate(simulate, given, player, ...rest) {
        const { setup, traits, input, objection } = this.#at;
        this.#structs.bytes.fill(0, traits, traits + this.#layout.sizes.traits);
        this.#structs.bytes.fill(0, input, input + this.#layout.sizes.input);
        if (player) this.#structs.write(this.#layout.traits, traits, player, "player");
        this.#structs.write(this.#game.input, input, given, "input");
        if (!simulate(setup, traits, input, ...rest, objection)) throw this.#validationError();
    }

    /** @param {number} at */
    #vec3(at) {
        const [structs, { x, y, z }] = [this.#structs, this.#layout.offsets.vec3];
        return { x: structs.double(at + x), y: structs.double(at + y), z: structs.double(at + z) };
    }

    #validationError() {
        const [structs, at] = [this.#structs, this.#at.objection];
        const offsets = this.#layout.offsets.objection;
        const field = structs.text(structs.int(at + offsets.field));
        const reason = structs.text(structs.int(at + offsets.reason));
        const index = structs.int(at + offsets.index);
        const [min, max] = [offsets.min, offsets.max].map((end) => structs.double(at + end));
        const range = structs.bytes[at + offsets.has_range] ? ` (${min} to ${max})` : "";
        return new RangeError(`${field}${index < 0 ? "" : `[${index}]`} ${reason}${range}`);
    }
}
