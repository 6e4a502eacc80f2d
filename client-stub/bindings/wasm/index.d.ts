// Names and units are those of the JSON dialect, so a server's messages can be passed in whole.

import type * as Wire from "./messages.js";

/** Loads the module. Each call gives a simulator of its own, set to the derby's default park. */
export function load(url?: URL | string): Promise<Simulator>;

/** A value that the server would refuse throws a TypeError or RangeError that names its field. */
export interface Simulator {
    /** Equals a result's `sim_version` if this build flies it the same way. */
    readonly version: number;
    builtinNames(game: Game): string[];
    builtin(game: Game, name: string): Setup;
    /** The setup that the texts of a park or field file and of a rules file give a server. */
    read(placeFile: string, rulesFile?: string): Setup;
    /** Takes a `joined` or `started` message, or a setup of your own. */
    use(setup: Setup): void;
    /** `seed` is the turn's. Given a `result` message, this flies that ball again. */
    play(input: Swing, seed?: string | bigint, player?: Traits): Verdict & Partial<Hit>;
    play(input: Swipe, seed?: string | bigint): Verdict & Pass;
    /** The same from the middle of the zone: the best guess at a turn that is `sealed`. */
    playAverage(input: Swing, player?: Traits): Verdict & Partial<Hit>;
    playAverage(input: Swipe): Verdict & Pass;
    /** Up to 100 points to aim with, from the start to the landing. */
    preview(input: Swing | Swipe, player?: Traits): Vec3[];
    /** Where the latest play's ball is this long after contact, clamped to its path. */
    positionAt(seconds: number): Vec3;
    /** The latest play's moments that are worth a sound. */
    marks(): { seconds: number; kind: MarkKind }[];
    /** A bat's recent moves with one more, from -1 (left) to +1. They are a swing's `bat`. */
    batTrack(moves: readonly number[], move: number): number[];
    /** The mean of the moves since the bat last changed direction. */
    batSpeed(moves: readonly number[]): number;
    /** The heading, from 190 to 350, of a ball that arrived on this one. Headings are degrees
     * clockwise from screen right. */
    batDeflect(headingInDeg: number, batSpeed: number): number;
}

export type Game = Wire.Game;
export type MarkKind = Wire.MarkKind;
export type Zone = Swing["zone"];
/** Metres: +y is up, +z points to centre field and +x to right field. */
export type Vec3 = Wire.Vector;

type RulesOptional<S> = S extends { rules: infer R } ? Omit<S, "rules"> & { rules?: R } : never;
export type Setup = RulesOptional<Wire.SetupInput>;
export type Park = Wire.ParkInput;
export type Field = Wire.FieldInput;
export type RoomRules = Wire.RoomRules;
export type ZoneRanges = Wire.Zone;
export type DerbyRules = Required<Wire.DerbyGameRulesInput>;
export type PassingRules = Required<Wire.PassingGameRulesInput>;

/** An entry of `players` will do. */
export type Traits = Wire.TraitsInput;
/** Unlike a server, the simulator uses `exit_mph`, `launch_deg` and `spray_deg` under any rules. */
export type Swing = Wire.SwingInput;
/** Unlike a server, the simulator uses a stated velocity, spin and place under any rules. */
export type Swipe = Wire.ThrowInput;

export type Verdict = Pick<Wire.Play, "outcome" | "score">;
export type Hit = Wire.Hit & { zone: Zone; path_hash: string };
export type Pass = Wire.Pass & { path_hash: string };
