// The client against one real server.

import assert from "node:assert/strict";
import test from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, landingMs, pathMs, positionAt, shownName } from "dinger-client";
import { load } from "dinger-sim";
import { AT_ONCE, enter, record, SERVERS, until } from "./helpers.mjs";
import { startRelay } from "./relay.mjs";

const [SERVER] = SERVERS;
const client = new Client(SERVER);
const sim = await load();
const SWING = { zone: "perfect", aim: 0.2 };
const apart = (a, b) => Math.hypot(a.x - b.x, a.y - b.y, a.z - b.z);

/** A room whose only player is up. */
async function atBat(t, from, fields = { rules: AT_ONCE }) {
    const room = await enter(t, from.create({ name: "Ann", ...fields }));
    room.start();
    await room.once("turn");
    return room;
}

test("a lobby: namesakes, ready, emotes, a lock, a kick and refusals", async (t) => {
    const host = await enter(t, client.create({ name: "Ann", rules: { seat_hold_ms: 200000 } }));
    const guest = await enter(t, client.join(host.code, { name: "Ann" }));
    guest.ready();
    await until(host, () => host.match.players[1]?.ready);
    assert.deepEqual(host.match.players.map(shownName), ["Ann", "Ann (2)"]);
    assert.deepEqual([host.isHost, guest.isHost], [true, false]);
    assert.equal(host.match.setup.rules.seat_hold_ms, 200000);
    guest.emote("hi");
    assert.equal((await host.once("emote")).data, "hi");
    guest.start();
    assert.equal((await guest.once("refused")).code, "not_host");
    assert.throws(() => guest.swing(SWING), { code: "not_your_turn" });
    assert.throws(() => guest.emote("x".repeat(2000)), { code: "too_large" });
    host.lock();
    await until(host, () => host.match.locked);
    await assert.rejects(client.join(host.code, { name: "Cy" }), { code: "room_locked" });
    host.kick(guest.me.id);
    await assert.rejects(guest.once("started"), { code: "kicked" });
});

test("a board, with the player's own rank", async (t) => {
    const room = await atBat(t, client, { name: "Ranked", ranked: true });
    room.swing({ zone: "miss" });
    await room.once("result");
    await room.leave();
    let board;
    do board = await client.board({ name: "Ranked", around: true });
    while (!board.team_rank && (await sleep(200, true)));
    const own = board.teams.find((team) => team.rank === board.team_rank);
    assert.deepEqual(own.players, [{ name: "Ranked" }]);
    await assert.rejects(client.board({ date: "2027-01-01" }), { code: "bad_message" });
});

test("a bad address or a missing server is explained", async (t) => {
    assert.throws(() => new Client("localhost:7420"), /does not begin with http/);
    assert.throws(() => new Client(SERVER, { silenceMs: NaN }), /silenceMs/);
    const relay = await startRelay(t, SERVER);
    relay.up = false;
    const joining = new Client(relay.url, { connectTimeoutMs: 200 }).create({ name: "Ann" });
    await assert.rejects(joining, { name: "DingerError", code: "unreachable" });
});

test("matchmaking by tag and seats, filtered pages, and the countdown", async (t) => {
    const first = await enter(t, client.quickJoin({ name: "Ann", tag: "eu" }));
    const second = await enter(t, client.quickJoin({ name: "Bo", tag: "eu" }));
    const seats = first.match.setup.rules.seats;
    const party = await enter(t, client.quickJoin({ name: "Cy", tag: "eu", seats }));
    const abroad = await enter(t, client.quickJoin({ name: "Di", tag: "us" }));
    assert.equal(second.code, first.code);
    assert.equal(new Set([first.code, party.code, abroad.code]).size, 3);
    // The party's seats are kept for it, so its room is not open.
    const open = await client.list({ tag: "eu", open: true });
    assert.deepEqual(
        open.rooms.map((room) => room.watch_code),
        [first.watchCode],
    );
    const page = await client.list({ tag: "eu" });
    assert.deepEqual([page.rooms.length, page.more], [2, false]);
    const rest = await client.list({ tag: "eu", after: page.rooms[0].cursor });
    assert.deepEqual(rest.rooms, page.rooms.slice(1));
    assert.equal(first.startsInMs, null);
    second.ready();
    await until(first, () => first.startsInMs !== null);
    assert.ok(first.startsInMs > 0 && first.startsInMs <= 30000);
});

test("a swing is held until its turn opens, and a leaver stays in the standings", async (t) => {
    const rules = { ...AT_ONCE, show_ms: 300, pause_ms: 300, turns_max: 8 };
    const host = await enter(t, client.create({ name: "Ann", rules }));
    const guest = await enter(t, client.join(host.code, { name: "Bo" }));
    const heard = record(host, "refused", "turn", "result");
    host.on("turn", () => host.swing({ zone: "sour" }));
    guest.on("turn", () => guest.swing(SWING));
    host.start();
    await until(guest, () => guest.me.turns > 0);
    assert.equal(await guest.leave(), true);
    await host.once("ended");
    assert.deepEqual(host.match.players.map(shownName), ["Ann"]);
    assert.deepEqual(host.match.standings.map(shownName).sort(), ["Ann", "Bo"]);
    assert.equal(
        host.match.standings[0].score + host.match.standings[1].score,
        host.match.team_score,
    );
    assert.equal(heard.filter(([name]) => name === "turn").length, host.me.turns);
    assert.ok(heard.every(([name, value]) => name !== "refused" && !value.timed_out));
});

test("without a simulator the ball follows the compact path, also for a latecomer", async (t) => {
    const room = await atBat(t, client);
    room.swing(SWING);
    const result = await room.once("result");
    const fan = await enter(t, client.join(room.watchCode));
    for (const { ball } of [room, fan]) {
        assert.deepEqual([ball.picture, ball.moving], ["compact", true]);
        assert.deepEqual(ball.position(1500), positionAt(result.path, 1500));
    }
    assert.deepEqual([fan.me, fan.myTurn, await fan.leave()], [undefined, false, true]);
});

test("an unranked swing is predicted exactly, and flies on", async (t) => {
    const room = await atBat(t, new Client(SERVER, { sim }), { rules: AT_ONCE, bats: "left" });
    const heard = record(room, "predicted", "result");
    room.swing(SWING);
    const guess = room.ball;
    sim.play({ zone: "sour" }); // The game may use the simulator meanwhile.
    const result = await room.once("result");
    assert.deepEqual([guess.picture, room.ball.picture], ["predicted", "simulated"]);
    assert.deepEqual(
        heard.map(([name]) => name),
        ["predicted", "result"],
    );
    assert.deepEqual(heard[1][2], { confirmed: true, desynced: false });
    assert.equal(pathMs(guess.path), pathMs(result.path));
    for (let ms = 0; ms < pathMs(result.path); ms += 50) {
        assert.ok(apart(guess.position(ms), room.ball.position(ms)) < 1e-9);
        assert.ok(apart(guess.position(ms), positionAt(result.path, ms)) < 0.06);
    }
});

test("a sealed swing is predicted with average luck, and eases onto the truth", async (t) => {
    const room = await atBat(t, new Client(SERVER, { sim }), { ranked: true });
    assert.deepEqual([room.turn.sealed, room.match.unranked], [true, undefined]);
    const heard = record(room, "result");
    room.swing(SWING);
    const guess = room.ball;
    assert.equal(guess.play.path_hash, sim.playAverage(SWING, room.me).path_hash);
    const result = await room.once("result");
    assert.equal(heard[0][2].confirmed, true);
    assert.equal(sim.play(SWING, result.seed, room.me).path_hash, result.path_hash);
    const { ball } = room;
    const laterMs = ball.elapsedMs + 400;
    assert.ok(apart(ball.position(laterMs), positionAt(result.path, laterMs)) < 0.1);
    assert.ok(apart(ball.position(laterMs), guess.position(laterMs)) > 0);
    // Before the result it was on the predicted path, and it leaves that with no jump.
    assert.deepEqual(ball.position(0), guess.position(0));
    const strayAt = (ms) => apart(ball.position(ms), guess.position(ms));
    for (let ms = 0; ms < laterMs; ms++) assert.ok(strayAt(ms + 1) - strayAt(ms) < 0.2);
});

for (const path_hash of [undefined, "0000000000000000"]) {
    test(`the server's verdict overwrites a wrong simulator's (hash ${path_hash})`, async (t) => {
        const wrong = await load();
        const play = wrong.play.bind(wrong);
        const lies = { home_run: "?", fair: "?", distance_ft: -1, score: -1 };
        wrong.play = (...values) => ({
            ...play(...values),
            ...lies,
            ...(path_hash && { path_hash }),
        });
        const room = await atBat(t, new Client(SERVER, { sim: wrong }));
        const heard = record(room, "result");
        room.swing(SWING);
        assert.equal(room.ball.play.score, -1);
        const result = await room.once("result");
        for (const name in lies) assert.equal(room.ball.play[name], result[name]);
        assert.equal(room.ball.picture, path_hash ? "compact" : "simulated");
        assert.deepEqual(heard[0][2], { confirmed: !path_hash, desynced: Boolean(path_hash) });
    });
}

test("a refused swing withdraws its ball, and the turn can be played again", async (t) => {
    const room = await atBat(t, new Client(SERVER, { sim }));
    assert.equal(room.match.unranked, "private");
    room.swing({ ...SWING, data: "x".repeat(200) });
    assert.equal(room.ball.picture, "predicted");
    assert.equal((await room.once("refused")).request, "input");
    assert.deepEqual([room.ball, room.myTurn], [null, true]);
    room.swing({ zone: "great" });
    assert.match((await room.once("refused")).message, /zone/);
    assert.throws(() => room.throw({}), { code: "wrong_game" });
});

test("a lost answer to a join gives one seat", async (t) => {
    const host = await enter(t, client.create({ name: "Ann" }));
    const relay = await startRelay(t, SERVER);
    relay.losesAnswers = true;
    const guest = await enter(t, new Client(relay.url).join(host.code, { name: "Bo" }));
    assert.deepEqual([relay.losesAnswers, guest.match.players.length], [false, 2]);
});

test("across cuts, a player and a spectator get each event once", async (t) => {
    const relay = await startRelay(t, SERVER);
    const far = new Client(relay.url, { sim });
    const rules = { ...AT_ONCE, turns_max: 20 };
    const room = await enter(t, far.create({ name: "Ann", rules }));
    const heard = record(room, "turn", "predicted", "reconnecting");
    const rooms = [room];
    for (const from of [far, client]) rooms.push(await enter(t, from.join(room.watchCode)));
    const logs = rooms.map((each) => record(each, "event"));
    room.on("turn", ({ turn }) => {
        if (turn % 4 === 0) relay.cut(); // The swing is lost.
        relay.losesAnswers = turn % 4 === 2; // Its result is lost.
        room.swing(SWING);
    });
    room.start();
    await Promise.all(rooms.map((each) => each.once("ended")));
    assert.deepEqual(logs[0], logs[2]);
    assert.deepEqual(logs[1], logs[2]);
    const count = (wanted) => heard.filter(([name]) => name === wanted).length;
    assert.deepEqual([count("turn"), count("predicted"), room.me.turns], [20, 20, 20]);
    assert.ok(count("reconnecting") >= 5);
});

test("a silent link is noticed, and a quiet one is kept", async (t) => {
    const relay = await startRelay(t, SERVER);
    const room = await enter(t, new Client(relay.url, { silenceMs: 1500 }).create({ name: "Ann" }));
    const heard = record(room, "reconnecting", "resumed", "roster");
    await sleep(2500);
    assert.deepEqual(heard, []);
    relay.mute();
    await enter(t, client.join(room.code, { name: "Bo" }));
    await room.once("roster");
    assert.deepEqual(
        heard.map(([name]) => name),
        ["reconnecting", "resumed", "roster"],
    );
});

test("one who missed too much gets a snapshot", async (t) => {
    const relay = await startRelay(t, SERVER);
    const room = await atBat(t, client, { rules: { ...AT_ONCE, turns_max: 260 } });
    const fan = await enter(t, new Client(relay.url).join(room.watchCode));
    await fan.once("joined");
    const heard = record(fan, "joined", "event");
    relay.up = false;
    relay.cut();
    room.on("turn", () => room.swing({ zone: "miss" }));
    room.swing(SWING);
    await room.once("ended");
    relay.up = true;
    await fan.once("change");
    assert.deepEqual(
        heard.map(([name, , afterGap]) => [name, afterGap]),
        [["joined", true]],
    );
    assert.deepEqual(fan.match.standings, room.match.standings);
});

test("leaving while the link is down frees the seat, and trying ends at the timeout", async (t) => {
    const host = await enter(t, client.create({ name: "Ann" }));
    const relay = await startRelay(t, SERVER);
    const guest = await enter(t, new Client(relay.url).join(host.code, { name: "Bo" }));
    const hasty = new Client(relay.url, { reconnectTimeoutMs: 100 });
    const fan = await enter(t, hasty.join(host.watchCode));
    relay.up = false;
    relay.cut();
    await guest.once("reconnecting");
    assert.deepEqual([guest.state, guest.ready()], ["reconnecting", false]);
    const leaving = guest.leave();
    assert.equal((await fan.once("closed")).code, "unreachable");
    relay.up = true;
    assert.equal(await leaving, true);
    await until(host, () => host.match.players.length === 1);
});

test("a saved seat is taken over, and forgotten once it is gone", async (t) => {
    const saved = new Map();
    const storage = {
        getItem: (key) => saved.get(key) ?? null,
        setItem: (key, value) => saved.set(key, value),
        removeItem: (key) => saved.delete(key),
    };
    const keeper = new Client(SERVER, { storage });
    assert.equal(await keeper.resumeSaved(), null);
    const first = await atBat(t, keeper);
    const second = await enter(t, keeper.resumeSaved());
    assert.equal((await second.once("turn")).turn, 1);
    assert.equal((await first.once("closed")).code, "replaced");
    second.close();
    assert.equal(await (await client.resume(first.token)).leave(), true);
    assert.deepEqual([saved.size, await keeper.resumeSaved(), saved.size], [1, null, 0]);
});

test("relays and changed data reach the others, and a spectator's wish outlives its link", async (t) => {
    const proxy = await startRelay(t, SERVER);
    const ann = await enter(t, client.create({ name: "Ann", room_data: "day" }));
    const bo = await enter(t, client.join(ann.code, { name: "Bo" }));
    const fan = await enter(t, new Client(proxy.url).join(ann.watchCode, { relays: true }));
    assert.equal(fan.data, "day");
    proxy.cut();
    await fan.once("resumed");
    const heard = Promise.all([bo.once("relay"), fan.once("relay")]);
    assert.ok(ann.relay("pitch", bo.me.id) && ann.relay("bat"));
    assert.deepEqual(await heard, [
        { type: "relay", player: 1, data: "pitch", to: 2 },
        { type: "relay", player: 1, data: "bat" },
    ]);
    ann.setData({ data: "fox", room_data: "night" });
    await until(fan, () => fan.data === "night");
    assert.equal(fan.match.players[0].data, "fox");
});

test("a result and the end are told again when the ball is down", async (t) => {
    const room = await atBat(t, client, { rules: { ...AT_ONCE, turns_max: 2 } });
    const heard = record(room, "result", "landed", "ended", "final");
    room.swing(SWING);
    await room.once("turn");
    room.swing({ zone: "sour" });
    await room.once("final");
    assert.ok(room.ball.elapsedMs >= landingMs(room.ball.path) - 2);
    assert.deepEqual(
        heard.map(([name, event]) => `${name} ${event.turn ?? ""}`.trim()),
        ["result 1", "landed 1", "result 2", "ended", "landed 2", "final"],
    );
});

test("a leave is confirmed on its own link, with no try at the token", async (t) => {
    const room = await enter(t, client.create({ name: "Ann" }));
    const sent = t.mock.method(WebSocket.prototype, "send");
    assert.equal(await room.leave(), true);
    assert.deepEqual(
        sent.mock.calls.map((call) => JSON.parse(call.arguments[0]).type),
        ["leave"],
    );
});

test("timers that run late, as in a background tab, cost no link and no turn", async (t) => {
    const prompt = setTimeout;
    t.mock.method(globalThis, "setTimeout", (run, ms = 0) => prompt(run, Math.max(ms, 2000)));
    const rules = { ...AT_ONCE, pause_ms: 100 };
    const room = await atBat(t, new Client(SERVER, { silenceMs: 600 }), { rules });
    const heard = record(room, "reconnecting");
    await sleep(2500);
    room.swing(SWING);
    assert.ok(!(await room.once("result")).timed_out);
    assert.deepEqual(heard, []);
});

for (const ranked of [true, false]) {
    test(`a seed that was not promised is reported (ranked ${ranked})`, async (t) => {
        const relay = await startRelay(t, SERVER);
        const room = await atBat(t, new Client(relay.url), { ranked });
        const heard = record(room, "wrongSeed");
        const wrong = room.once("wrongSeed");
        room.swing({ zone: "miss" });
        await room.once("result");
        relay.alter = (text) => text.replace(/"seed":"\w{16}"/g, '"seed":"0123456789abcdef"');
        room.swing({ zone: "miss" });
        assert.deepEqual([(await wrong).turn, heard.length], [2, 1]);
    });
}
