// Hosts a match in the studio's park, and bats with the studio's own model.
// Usage: node batter.mjs [URL]

import { once } from "node:events";
import { readFileSync } from "node:fs";
import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "dinger-client";
import { load } from "dinger-sim";

const sim = await load();
sim.use(sim.read(readFileSync("park.json", "utf8"), readFileSync("rules.json", "utf8")));

/** The studio's model: from where the bat met the ball to how the ball leaves, and what it scores.
 * @param {number} aim @param {number} offCentreCm */
function swingOf(aim, offCentreCm) {
    const launch = {
        zone: /** @type {const} */ ("none"),
        exit_mph: 116 - 7 * Math.abs(offCentreCm),
        launch_deg: 27 + 6 * offCentreCm,
        spray_deg: 40 * aim,
        curve: 1.8,
        gravity: 1.03,
    };
    return { ...launch, score: sim.play(launch).outcome === "home_run" ? 7 : 0 };
}

const client = new Client(process.argv[2] ?? "http://localhost:7420");
const room = await client.create({ name: "Ann", park: "harbour" });
room.on("turn", async ({ turn }) => {
    const aim = (turn - 3.5) / 3;
    room.relay(JSON.stringify({ aim }));
    await sleep(200);
    room.swing(swingOf(aim, (turn % 3) - 1));
});

console.log(`Watch code ${room.watchCode}. Press Enter to start.`);
await once(process.stdin, "data");
process.stdin.destroy();
room.start();
console.log(`Final score ${(await room.once("final")).team_score}`);
await room.leave();
