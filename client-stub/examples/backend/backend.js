// A studio's backend: it opens a cup's rooms, gives out tickets, and pays each player once.
// docs/backends.md says how to run it. It has no login, so it listens only on loopback.

import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { DatabaseSync } from "node:sqlite";
import { json, text } from "node:stream/consumers";
import { SignJWT } from "jose";
import { Webhook, WebhookVerificationError } from "standardwebhooks";

/** @typedef {import("node:http").IncomingMessage} Request */
/** @typedef {[status: number, body: object]} Answer */
/** @typedef {{ account?: string, score: number }} Player */
/** @typedef {{ match: string, ranked: boolean, board?: string, players: Player[] }} Summary */

const { ADMIN_URL = "http://127.0.0.1:7421", PORT = "8080" } = process.env;
const COINS_FOR_PLAYING = 10;

/**
 * As dingerd does, this drops the newline and any byte order mark around a secret.
 * @param {string} path
 */
const readSecret = (path) => readFileSync(path, "utf8").trim();
const adminToken = readSecret("admin.token");
const ticketKey = Buffer.from(readSecret("ticket.secret"));
const webhook = new Webhook(readSecret("webhook.secret"));

const db = new DatabaseSync("backend.db");
db.exec(`
    CREATE TABLE IF NOT EXISTS cups (cup TEXT PRIMARY KEY, seed TEXT);
    CREATE TABLE IF NOT EXISTS seats (cup TEXT, account TEXT, code TEXT, PRIMARY KEY (cup, account));
    CREATE TABLE IF NOT EXISTS payouts (account TEXT, match_id TEXT, coins INTEGER,
        PRIMARY KEY (account, match_id));
    CREATE TABLE IF NOT EXISTS unranked (match_id TEXT PRIMARY KEY)`);
const findSeat = db.prepare("SELECT code FROM seats WHERE cup = ? AND account = ?");

/**
 * Opens a room for each team. After any failure, the same request finishes the job.
 * @param {{ cup: string, teams: string[][] }} plan
 * @returns {Promise<Answer>}
 */
async function openCup({ cup, teams }) {
    // The seed is stored first, because a repeated key must come with the same body.
    db.prepare("INSERT OR IGNORE INTO cups VALUES (?, ?)").run(cup, randomBytes(8).toString("hex"));
    const seed = db.prepare("SELECT seed FROM cups WHERE cup = ?").get(cup)?.seed;
    for (const [index, accounts] of teams.entries()) {
        // The server forgets a key after a day.
        if (accounts.every((account) => findSeat.get(cup, account))) continue;
        const answer = await fetch(`${ADMIN_URL}/admin/rooms`, {
            method: "POST",
            headers: {
                Authorization: `Bearer ${adminToken}`,
                "Idempotency-Key": `cup-${encodeURIComponent(cup)}-${index}`,
            },
            body: JSON.stringify({ board: cup, park: "classic", accounts, seed, matches_max: 1 }),
            signal: AbortSignal.timeout(10000),
        });
        const room = /** @type {{ code: string }} */ (await answer.json());
        if (!answer.ok) return [answer.status, room];
        const seat = db.prepare("INSERT OR IGNORE INTO seats VALUES (?, ?, ?)");
        for (const account of accounts) seat.run(cup, account, room.code);
    }
    return [200, { ok: true }];
}

/**
 * A real backend takes the account and the name from the player's login. Only the name is public.
 * @param {string} cup
 * @param {string} account
 * @param {string} name
 * @returns {Promise<Answer>}
 */
async function giveTicket(cup, account, name) {
    const code = findSeat.get(cup, account)?.code;
    if (!code) return [404, { message: "This account has no seat in this cup." }];
    const ticket = await new SignJWT({ sub: account, name, room: code, aud: "dinger" })
        .setProtectedHeader({ alg: "HS256" })
        .setExpirationTime("30m")
        .sign(ticketKey);
    return [200, { code, ticket }];
}

/**
 * Webhooks come at least once and in any order. So each only adds rows that have a key, and is
 * answered once they are stored.
 * @param {Request} request
 * @returns {Promise<Answer>}
 */
async function takeWebhook(request) {
    const headers = /** @type {Record<string, string>} */ (request.headers);
    const { type, data } = /** @type {{ type: string, data: Summary }} */ (
        webhook.verify(await text(request), headers)
    );
    if (type === "match.ended" && data.board && data.ranked) {
        const pay = db.prepare("INSERT OR IGNORE INTO payouts VALUES (?, ?, ?)");
        for (const { account, score } of data.players) {
            // A player who has been erased has no account.
            if (account) pay.run(account, data.match, COINS_FOR_PLAYING + score);
        }
    } else if (type === "match.unranked") {
        db.prepare("INSERT OR IGNORE INTO unranked VALUES (?)").run(data.match);
    }
    return [200, { ok: true }];
}

/**
 * @param {string} account
 * @returns {Answer}
 */
function countCoins(account) {
    const sql =
        "SELECT total(coins) AS coins FROM payouts WHERE account = ? AND match_id NOT IN unranked";
    return [200, { coins: db.prepare(sql).get(account)?.coins }];
}

/**
 * @param {Request} request
 * @returns {Promise<Answer>}
 */
async function route(request) {
    const url = new URL(request.url ?? "", "http://localhost");
    const { cup = "", account = "", name = "Player" } = Object.fromEntries(url.searchParams);
    switch (`${request.method} ${url.pathname}`) {
        case "POST /cups":
            return openCup(/** @type {{ cup: string, teams: string[][] }} */ (await json(request)));
        case "GET /ticket":
            return giveTicket(cup, account, name);
        case "POST /webhook":
            return takeWebhook(request);
        case "GET /coins":
            return countCoins(account);
        default:
            return [404, { message: "Nothing is served at this path." }];
    }
}

createServer(async (request, response) => {
    const [status, body] = await route(request).catch((error) => {
        console.error(error);
        const status = error instanceof WebhookVerificationError ? 401 : 500;
        return /** @type {Answer} */ ([status, { message: error.message }]);
    });
    response.writeHead(status, { "Content-Type": "application/json" }).end(JSON.stringify(body));
}).listen(Number(PORT), "127.0.0.1", () => console.log(`Listening on port ${PORT}`));
