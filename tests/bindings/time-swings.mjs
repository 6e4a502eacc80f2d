// The loop of time_swings.c, through the package. Usage: node time-swings.mjs PACKAGE_FOLDER COUNT
import { pathToFileURL } from "node:url";

const { load } = await import(pathToFileURL(`${process.argv[2]}/node.js`));
const simulator = await load();
const ZONES = ["perfect", "nice", "sour"];

function swings(count) {
    let scores = 0;
    for (let i = 0; i < count; i++) {
        scores += simulator.play(
            { zone: ZONES[i % 3], aim: ((i % 21) - 10) / 10 },
            BigInt(i),
        ).score;
    }
    return scores;
}

const count = Number(process.argv[3]);
swings(count / 4);
const startMs = performance.now();
const scores = swings(count);
console.log(`${(performance.now() - startMs) / 1000} ${scores}`);
