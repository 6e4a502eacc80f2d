// The client against a server that asks for tickets.

import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import test from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "dinger-client";
import { enter, SERVERS } from "./helpers.mjs";
import { startRelay } from "./relay.mjs";

function ticket(sub, exp) {
    const part = (object) => Buffer.from(JSON.stringify(object)).toString("base64url");
    const text = `${part({ alg: "HS256", typ: "JWT" })}.${part({ sub, name: sub, exp })}`;
    return `${text}.${createHmac("sha256", process.env.SECRET).update(text).digest("base64url")}`;
}

test("a fresh ticket keeps a match ranked, even if it is presented with the link down", async (t) => {
    const relay = await startRelay(t, SERVERS[0]);
    const [near, far] = [new Client(SERVERS[0]), new Client(relay.url)];
    await assert.rejects(near.create({ name: "Ann" }), { code: "bad_ticket" });
    const exp = Math.ceil(Date.now() / 1000) + 3;
    const create = (from, sub) => enter(t, from.create({ ranked: true, ticket: ticket(sub, exp) }));
    const rooms = await Promise.all(
        [near, near, far, far].map((from, i) => create(from, "abcd"[i])),
    );
    // This one's ticket comes between its `resume` and the answer.
    const send = WebSocket.prototype.send;
    t.mock.method(WebSocket.prototype, "send", function (text) {
        send.call(this, text);
        if (JSON.parse(text).token === rooms[3].token)
            rooms[3].presentTicket(ticket("d", exp + 600));
    });
    const back = rooms[3].once("resumed");
    rooms[1].presentTicket(ticket("b", exp + 600));
    relay.cut();
    await rooms[2].once("reconnecting");
    rooms[2].presentTicket(ticket("c", exp + 600));
    await Promise.all([rooms[2].once("resumed"), back]);
    await sleep((exp + 1) * 1000 - Date.now());
    const started = await Promise.all(rooms.map((room) => (room.start(), room.once("started"))));
    assert.deepEqual(
        started.map(({ unranked }) => unranked),
        ["ticket_expired", undefined, undefined, undefined],
    );
});
