// Watches a match, and flies each ball again. Usage: node spectator.mjs WATCH_CODE [URL]

import process from "node:process";
import { Client } from "dinger-client";
import { load } from "dinger-sim";

const [code, url = "http://localhost:7420"] = process.argv.slice(2);
const room = await new Client(url, { sim: await load() }).join(code, { relays: true });
console.log(`Watching at ${room.match.setup.park.name}`);

let desyncs = 0;
room.on("relay", ({ player }) => console.log(`Player ${player} takes aim`));
room.on("result", (result, { desynced }) => {
    desyncs += Number(desynced);
    console.log(`Turn ${result.turn}: ${room.ball?.picture}`);
});
room.on("landed", (result) => console.log(`It lands for ${result.score}`));

const { team_score } = await room.once("final");
console.log(`Final score ${team_score}, desyncs ${desyncs}`);
await room.leave();
