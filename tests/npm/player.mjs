// One player of the mixed match. The same file runs under Node and in Chromium.

import { Client } from "dinger-client";
import { load } from "dinger-sim";

export async function play(address, code, name) {
    const room = await new Client(address, { sim: await load() }).join(code, { name });
    const report = { first_seq: room.match.seq + 1, events: [], balls: [], reconnects: 0 };
    room.on("turn", () => room.swing({ zone: "perfect", aim: -0.4 }));
    room.on("event", (event) => report.events.push(event));
    room.on("result", () => room.ball && report.balls.push(room.ball.picture));
    room.on("reconnecting", () => report.reconnects++);
    await room.once("ended");
    room.close();
    return report;
}
