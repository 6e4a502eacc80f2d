// The Bun baseline: relays each swing to its room as one message. Prints its port, then serves.
// With a folder that holds key.pem and cert.pem, it uses TLS, and commits each result to SQLite
// before publishing it. Like dingerd's, a commit is written and does not wait for a sync.
//
// Usage: bun bun_relay.js RESULT_BYTES [FOLDER]
/* global Bun */
import { Database } from "bun:sqlite";

const [resultBytes, folder] = process.argv.slice(2);
const result = new Uint8Array(Number(resultBytes));
const database = folder && new Database(`${folder}/events.db`);
database?.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
    CREATE TABLE events (room TEXT, bytes BLOB)`);
const insert = database?.prepare("INSERT INTO events VALUES (?, ?)");

const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    tls: folder && { key: Bun.file(`${folder}/key.pem`), cert: Bun.file(`${folder}/cert.pem`) },
    fetch: (request) => void server.upgrade(request, { data: new URL(request.url).pathname }),
    websocket: {
        open: (socket) => socket.subscribe(socket.data),
        message(socket, swing) {
            result.set(swing);
            insert?.run(socket.data, result);
            server.publish(socket.data, result);
        },
    },
});
console.log(String(server.port));
