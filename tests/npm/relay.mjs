// A loopback TCP relay in front of a server, whose links a test can break.

import { once } from "node:events";
import net from "node:net";

export async function startRelay(t, upstream) {
    const { hostname, port } = new URL(upstream);
    const links = new Set();
    const relay = {
        up: true,
        /** While this is set, new links pass the upgrade and then lose the server's first message. */
        losesAnswers: false,
        /** Changes what the server sends, and must keep its length. */
        alter: (text) => text,
        /** Closes every link. */
        cut: () => links.forEach(({ near, far }) => (near.destroy(), far.destroy())),
        /** Stops forwarding on every link, and closes none. */
        mute: () => links.forEach((link) => (link.muted = true)),
    };
    const server = net.createServer((near) => {
        if (!relay.up) return near.destroy();
        const far = net.connect(port, hostname);
        const link = { near, far };
        links.add(link);
        near.on("data", (bytes) => link.muted || far.write(bytes));
        far.on("data", (bytes) => {
            if (relay.losesAnswers && !bytes.toString().startsWith("HTTP/")) {
                relay.losesAnswers = false;
                relay.cut();
            } else if (!link.muted) near.write(relay.alter(bytes.toString("latin1")), "latin1");
        });
        near.on("error", () => {}).on("close", () => link.muted || far.destroy());
        far.on("error", () => {}).on("close", () => link.muted || near.end());
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    t.after(() => (relay.cut(), server.close()));
    relay.url = `http://127.0.0.1:${server.address().port}`;
    return relay;
}
