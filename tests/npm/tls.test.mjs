// The client behind the shipped nginx site.

import assert from "node:assert/strict";
import test from "node:test";
import { Client } from "dinger-client";
import { AT_ONCE, enter } from "./helpers.mjs";

test("a match is played over wss://, and cleartext is refused", async (t) => {
    const client = new Client(process.env.SECURE);
    const room = await enter(
        t,
        client.create({ name: "Ann", rules: { ...AT_ONCE, turns_max: 3 } }),
    );
    room.on("turn", () => room.swing({ zone: "nice" }));
    room.start();
    await room.once("ended");
    assert.deepEqual([room.me.turns, await room.leave()], [3, true]);
    await assert.rejects(new Client(process.env.PLAIN).list(), { code: "json_refused" });
});
