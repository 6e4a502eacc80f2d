// The package's entry in a browser or a bundler.

import { Simulator } from "./simulator.js";

/** @type {typeof import("./index.d.ts").load} */
export async function load(url = new URL("./dinger-sim.wasm", import.meta.url)) {
    const response = await fetch(url);
    if (!response.ok) throw new Error(`${url}: HTTP status ${response.status}`);
    return Simulator.from(await response.arrayBuffer());
}
