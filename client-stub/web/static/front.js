// The entry point of the front page: public rooms, leaderboards and recent matches.

import { getJson } from "./api.js";
import { takeWatchCodes } from "./code.js";
import { shownName } from "./dinger-client/match.js";
import { byId, element, link, playerName, setText } from "./dom.js";
import { FOOT_M } from "./geometry.js";
import { distanceText, GAMES } from "./games.js";
import { counted, dotted, figure, titled } from "./words.js";
/** @import {Leaderboard, ListedRoom, Past, Summary} from "./messages.js" */

const REFRESH_MS = 15000;
const PHASES = new Map(Object.entries({ lobby: "Lobby", playing: "Live", ended: "Final" }));
const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

const gameChoice = /** @type {HTMLSelectElement} */ (byId("game"));
const parkChoice = /** @type {HTMLSelectElement} */ (byId("park"));

/** Leaves equal rows alone, so that a refresh does not take the keyboard's focus.
 * @param {string} id @param {HTMLElement[]} rows @param {string} whenEmpty */
function fillList(id, rows, whenEmpty) {
    const list = byId(id);
    list.dataset.empty = whenEmpty;
    const isSame = rows.every((row, index) => row.isEqualNode(list.children.item(index)));
    if (!isSame || rows.length !== list.childElementCount) list.replaceChildren(...rows);
}

/** @param {string[]} ids */
function showFailure(...ids) {
    for (const id of ids) fillList(id, [], "The server did not answer. Trying again shortly.");
}

/** @param {string} game */
function gameTitle(game) {
    return GAMES.get(game)?.title ?? titled(game);
}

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

/** @param {Past} past @param {string[]} names @param {string} amount */
function pastRow({ match, park, ended_ms: endedMs, reason }, names, amount, game = "") {
    const cutShort = ["closed", "abandoned"].includes(reason) && titled(reason);
    const parts = [
        ...names.flatMap((name, index) => [index ? ", " : "", playerName(name)]),
        element("small", "quiet", dotted(game, titled(park), WHEN.format(endedMs), cutShort)),
    ];
    const story = match
        ? link(`replay/${match}`, "story", ...parts)
        : element("span", "story", ...parts);
    return element("li", "", story, element("b", "amount", amount));
}

async function loadRooms() {
    const answer = await getJson("api/rooms");
    const { rooms, total } = /** @type {{rooms: ListedRoom[], total: number}} */ (answer);
    fillList("rooms", rooms.map(roomCard), "No public room is open. Private ones need a code.");
    setText("room-count", total > rooms.length ? `${rooms.length} of ${figure(total)}` : "");
}

async function loadBoards() {
    const [chosen, park] = [gameChoice.value, parkChoice.value];
    const answer = await getJson(`api/leaderboard?${new URLSearchParams({ game: chosen, park })}`);
    const game = GAMES.get(chosen);
    if (!game || chosen !== gameChoice.value || park !== parkChoice.value) return;
    const { parks, teams, longest } = /** @type {Leaderboard} */ (answer);
    const offered = [...parkChoice.options].map((option) => option.value);
    for (const name of parks.filter((each) => !offered.includes(each))) {
        parkChoice.add(new Option(titled(name), name));
    }
    const teamRows = teams.map((team) => {
        const names = team.players.map((name, index) =>
            shownName({ name, namesake: team.namesakes?.[index] ?? 0 }),
        );
        return pastRow(team, names, figure(team.team_score));
    });
    const longestRows = longest.map((hit) => {
        const distance = distanceText(game, hit.distance_ft * FOOT_M);
        return pastRow(hit, [shownName(hit)], distance);
    });
    fillList("teams", teamRows, "No ranked match has finished.");
    fillList("longest", longestRows, "Nothing has scored in a ranked match.");
}

async function loadRecent() {
    const { matches } = /** @type {{matches: Summary[]}} */ (await getJson("api/matches"));
    const rows = matches.map((match) => {
        const names = match.players.map(shownName);
        return pastRow(match, names, figure(match.team_score), gameTitle(match.game));
    });
    fillList("recent", rows, "No public match has finished.");
}

function refreshBoards() {
    loadBoards().catch(() => showFailure("teams", "longest"));
}

function refresh() {
    if (document.hidden) return;
    loadRooms().catch(() => showFailure("rooms"));
    loadRecent().catch(() => showFailure("recent"));
    refreshBoards();
}

function offerAllParks() {
    parkChoice.replaceChildren(new Option("All parks", ""));
}

takeWatchCodes();
for (const [game, { title }] of GAMES) gameChoice.add(new Option(title, game));
offerAllParks();
gameChoice.onchange = () => {
    offerAllParks();
    refreshBoards();
};
parkChoice.onchange = refreshBoards;
document.onvisibilitychange = refresh;
setInterval(refresh, REFRESH_MS);
refresh();
