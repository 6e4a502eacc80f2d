// The front page's public rooms.

import { getJson } from "./api.js";
import { byId, element, link, setShown, setText } from "./dom.js";
import { GAMES } from "./games.js";
import { fillList, gameTitle, Listing } from "./listing.js";
import { counted, dotted, figure, titled } from "./words.js";
/** @import {Coverage, ListedRoom} from "./messages.js" */

/** @typedef {Coverage & {rooms: ListedRoom[], total: number, cursor: string, more: boolean}} Page */

const PHASES = new Map(Object.entries({ lobby: "Lobby", playing: "Live", ended: "Final" }));

const gameChoice = /** @type {HTMLSelectElement} */ (byId("room-game"));
const openChoice = /** @type {HTMLInputElement} */ (byId("room-open"));
let pagesWanted = 1;

/** @param {ListedRoom} room */
function roomCard(room) {
    const attendance = dotted(
        `${room.players} of ${counted(room.seats, "seat")}`,
        room.audience > 0 && `${figure(room.audience)} watching`,
    );
    const card = link(
        `watch/${room.watch_code}`,
        "panel room",
        element("span", "label", gameTitle(room.game)),
        element("span", `tag ${room.phase}`, PHASES.get(room.phase) ?? room.phase),
        element("span", "name", titled(room.park)),
        element("b", "amount", room.phase === "lobby" ? "" : figure(room.team_score)),
        element("span", "quiet", attendance),
    );
    return element("li", "", card);
}

/** Every page that the visitor has asked for, as one. */
async function ask() {
    const query = new URLSearchParams();
    if (gameChoice.value) query.set("game", gameChoice.value);
    if (openChoice.checked) query.set("open", "true");
    /** A room that moves between two pages is on both. @type {Map<string, ListedRoom>} */
    const rooms = new Map();
    for (let count = 1; ; count++) {
        const page = /** @type {Page} */ (await getJson(`api/rooms?${query}`));
        for (const room of page.rooms) rooms.set(room.id, room);
        if (!page.more || count >= pagesWanted) return { ...page, rooms: [...rooms.values()] };
        query.set("after", page.cursor);
    }
}

/** @param {Page} page */
function show({ rooms, total, more }) {
    const isFiltered = gameChoice.value || openChoice.checked;
    const none = isFiltered ? "No public room fits." : "No public room is open.";
    fillList("rooms", rooms.map(roomCard), `${none} Private ones need a code.`);
    setText("room-count", more ? `${rooms.length} of ${figure(total)}` : "");
    setShown("more-rooms", more);
}

export function listRooms() {
    const listing = new Listing("rooms-note", ["rooms"], ask, show);
    for (const [game, { title }] of GAMES) gameChoice.add(new Option(title, game));
    gameChoice.onchange = openChoice.onchange = () => {
        pagesWanted = 1;
        listing.restart();
    };
    byId("more").onclick = () => {
        pagesWanted++;
        void listing.load();
    };
    return listing;
}
