// The client against three real nodes.

import assert from "node:assert/strict";
import test from "node:test";
import { Client } from "dinger-client";
import { Route } from "./node_modules/dinger-client/route.js";
import { enter, SERVERS, until } from "./helpers.mjs";
import { startRelay } from "./relay.mjs";

test("a player is redirected to the room's node, on joining and on resuming", async (t) => {
    const [first, second, third] = SERVERS.map((address) => new Client(address));
    const host = await enter(t, first.create({ name: "Ann", stay: true }));
    const guest = await enter(t, second.join(host.code, { name: "Bo" }));
    guest.close();
    const back = await enter(t, third.resume(guest.token));
    host.start();
    await back.once("started");
    assert.equal(back.me.name, "Bo");
});

test("a spectator whose node is gone goes on at another", async (t) => {
    const host = await enter(t, new Client(SERVERS[0]).create({ name: "Ann", stay: true }));
    const relay = await startRelay(t, SERVERS[1]);
    const fan = await enter(t, new Client(relay.url).join(host.watchCode));
    relay.up = false;
    relay.cut();
    host.start();
    for (const room of [host, fan]) await until(room, () => room.match.phase === "playing");
    assert.equal(fan.match.id, host.match.id);
});

test("a redirect is refused if it leads nowhere, into the clear, or round in circles", () => {
    const route = new Route("wss://127.0.0.1:1/api/play");
    const to = (websocket_url) => route.redirect({ address: "127.0.0.1:2", websocket_url });
    assert.match(to(undefined).message, /no WebSocket address/);
    assert.match(to("ws://127.0.0.1:2/api/play").message, /no wss/);
    for (let hop = 0; hop < 4; hop++) assert.equal(to("wss://127.0.0.1:2/api/play"), undefined);
    assert.match(to("wss://127.0.0.1:2/api/play").message, /redirects in a row/);
});
