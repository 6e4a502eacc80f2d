export const SERVERS = process.env.SERVERS.split(" ");
export const AT_ONCE = { show_ms: 0, pause_ms: 0, outs: 100 };

/** Awaits a room, and hangs up when the test ends. */
export async function enter(t, entering) {
    const room = await entering;
    t.after(() => room.close());
    return room;
}

/** Each of these events, as its name and its arguments. */
export function record(room, ...names) {
    const heard = [];
    for (const name of names) room.on(name, (...values) => heard.push([name, ...values]));
    return heard;
}

export async function until(room, condition) {
    while (!condition()) await room.once("change");
}
