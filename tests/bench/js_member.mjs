// With `boards`, asks for a board at each line of its input, and prints how many teams that has.
// With `watch`, prints a line when it has joined, and one for each result.
// Usage: node js_member.mjs boards URL TICKET, or node js_member.mjs watch URL WATCH_CODE

import process from "node:process";
import { createInterface } from "node:readline";
import { Client } from "../../client-stub/bindings/js/src/index.js";

const [job, url, key] = process.argv.slice(2);
const client = new Client(url);
if (job === "watch") {
    const room = await client.join(key);
    room.on("result", () => console.log(room.ball?.picture));
    console.log("joined");
} else {
    for await (const name of createInterface({ input: process.stdin })) {
        console.log((await client.board({ name, ticket: key })).team_total);
    }
}
