// Names and units are those of the JSON dialect, so a server's messages can be passed in whole.

/** Loads the module. Each call gives a simulator of its own, set to the derby's default park. */
export function load(url?: URL | string): Promise<Simulator>;

/** A value that the server would refuse throws a TypeError or RangeError that names its field. */
export interface Simulator {
    /** Equals a result's `sim_version` if this build flies it the same way. */
    readonly version: number;
    builtinNames(game: Game): string[];
    builtin(game: Game, name: string): Setup;
    /** Takes a `joined` or `started` message, or a setup of your own. */
    use(setup: Setup): void;
    /** `seed` is the turn's. Given a `result` message, this flies that ball again. */
    play(input: Swing, seed?: string | bigint, player?: Traits): Verdict & Partial<Hit>;
    play(input: Swipe, seed?: string | bigint): Verdict & Pass;
    /** Up to 100 points to aim with, from the start to the landing. */
    preview(input: Swing | Swipe, player?: Traits): Vec3[];
    /** Where the latest play's ball is this long after contact, clamped to its path. */
    positionAt(seconds: number): Vec3;
    /** The latest play's moments that are worth a sound. */
    marks(): { seconds: number; kind: MarkKind }[];
}

export type Game = "derby" | "passing";
export type Zone = "perfect" | "nice" | "sour" | "miss";
export type MarkKind =
    "landing" | "bounce" | "wall" | "stands" | "scoreboard" | "cleared" | "target";

/** Metres: +y is up, +z points to centre field and +x to right field. */
export interface Vec3 {
    x: number;
    y: number;
    z: number;
}

export type Setup =
    | { game: "derby"; park: Park; rules?: Partial<RoomRules & DerbyRules> }
    | { game: "passing"; park: Field; rules?: Partial<RoomRules & { flight: "magnus" | "basic" }> };

type Numbers<Name extends string> = Record<Name, number>;

export interface Park {
    name: string;
    wall: Numbers<"spray_deg" | "distance_ft" | "height_ft">[];
    wind_mph?: number;
    wind_toward_deg?: number;
    gravity_scale?: number;
    air_density?: number;
    flight?: "arcade" | "realistic";
    stands?: Numbers<"gap_ft" | "steps" | "step_depth_ft" | "step_rise_ft">;
    scoreboard?: Numbers<"spray_deg" | "distance_ft" | "width_ft" | "bottom_ft" | "top_ft">;
    targets?: ({ name: string } & Numbers<
        "spray_deg" | "distance_ft" | "height_ft" | "radius_ft" | "points"
    >)[];
}

export interface Field {
    name: string;
    passer?: Partial<Numbers<"x_m" | "height_m" | "downfield_yd">>;
    targets: ({ name: string } & Numbers<"x_m" | "height_m" | "downfield_yd" | "radius_m">)[];
}

export type RoomRules = Numbers<
    "outs" | "turns_max" | "seats" | "turn_ms" | "pause_ms" | "show_ms"
>;

export type ZoneRanges = Numbers<
    "exit_mph_min" | "exit_mph_max" | "launch_deg_min" | "launch_deg_max" | "scatter_deg"
>;

export interface DerbyRules {
    zones: Partial<Record<Exclude<Zone, "miss">, Partial<ZoneRanges>>>;
    points_per_foot: number;
    scoreboard_points: number;
    batter_curve_max: number;
    contact: "server" | "client";
    judge: "server" | "client";
    claim_distance_ft_max: number;
    claim_score_max: number;
}

/** An entry of `players` will do. */
export interface Traits {
    bats?: "right" | "left";
    batter_curve?: number;
}

export interface Swing {
    zone: Zone;
    /** From -1 (left) to 1. */
    aim?: number;
    curve?: number;
    gravity?: number;
    /** The bat's sideways move in each of up to 10 frames, oldest first, from -1 to 1. */
    bat?: number[];
    /** Used as stated. A server takes these three only under `"contact": "client"`. */
    exit_mph?: number;
    launch_deg?: number;
    spray_deg?: number;
    /** These four count only under `"judge": "client"`. */
    home_run?: boolean;
    fair?: boolean;
    distance_ft?: number;
    score?: number;
}

/** Screen y grows downward. */
export type Swipe = Numbers<"dx_px" | "dy_px" | "duration_ms">;

export interface Verdict {
    outcome: "home_run" | "out" | "foul" | "strike" | "complete";
    score: number;
}

interface Flown extends Numbers<"bounces" | "landing_s" | "path_s"> {
    target: string | null;
    path_hash: string;
}

export interface Hit
    extends
        Flown,
        Numbers<"aim" | "curve" | "gravity" | "exit_mph" | "launch_deg" | "spray_deg">,
        Numbers<"distance_ft" | "total_distance_ft" | "max_height_ft" | "landing_spray_deg"> {
    zone: Zone;
    adjusted: boolean;
    home_run: boolean;
    fair: boolean;
    hit_wall: boolean;
    smashed_scoreboard: boolean;
    scoreboard_hole?: Vec3;
}

export interface Pass
    extends Flown, Swipe, Numbers<"power" | "tilt" | "distance_m" | "target_distance_ft"> {
    launch: Vec3;
    spin: Vec3;
    impulse: Vec3;
    points: Numbers<"accuracy" | "distance" | "power" | "spiral">;
}
