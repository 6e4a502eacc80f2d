// A server that refuses a connection before its first message can only say why in its close.

import assert from "node:assert/strict";
import test from "node:test";
import { Client } from "dinger-client";
import { enter, SERVERS } from "./helpers.mjs";

const [banning, small] = SERVERS.map((address) => new Client(address));

test("a banned address is told so", async () => {
    await assert.rejects(banning.create({ name: "Ann" }), { code: "banned" });
});

test("a newcomer is told that the server is full", async (t) => {
    const host = await enter(t, small.create({ name: "Ann" }));
    const fill = async () => {
        for (let fans = 0; fans < 96; fans++) await enter(t, small.join(host.watchCode));
    };
    await assert.rejects(fill, { code: "server_full" });
});
