// The package's entry under Node, whose fetch does not read files.

import { readFile } from "node:fs/promises";
import { Simulator } from "./simulator.js";

/** @type {typeof import("./index.d.ts").load} */
export async function load(url = new URL("./dinger-sim.wasm", import.meta.url)) {
    return Simulator.from(await readFile(url));
}
