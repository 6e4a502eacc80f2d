// The entry point of the front page: public rooms, leaderboards and recent matches.

import { getJson } from "./api.js";
import { listBoards } from "./boards.js";
import { takeCodes } from "./code.js";
import { shownName } from "./dinger-client/match.js";
import { setShown } from "./dom.js";
import { fillList, gameTitle, Listing, pastRow } from "./listing.js";
import { listRooms } from "./rooms.js";
import { figure, unrankedText } from "./words.js";
/** @import {Coverage, Summary} from "./messages.js" */

/** @typedef {Coverage & {matches: Summary[]}} Recent */

const REFRESH_MS = 15000;
const RECENT_LISTED = 10;
const RECENT_ASKED_MAX = 100;

/** Leaves out matches in which nobody took a turn, and looks further back if they crowd the list.
 * @returns {Promise<Recent>} */
async function askRecent(limit = 2 * RECENT_LISTED) {
    const answer = /** @type {Recent} */ (await getJson(`api/matches?limit=${limit}`));
    const matches = answer.matches.filter(({ turns }) => turns > 0).slice(0, RECENT_LISTED);
    const isCrowded = matches.length < RECENT_LISTED && answer.matches.length === limit;
    return isCrowded && limit < RECENT_ASKED_MAX
        ? askRecent(RECENT_ASKED_MAX)
        : { ...answer, matches };
}

/** @param {Recent} recent */
function showRecent({ matches }) {
    const rows = matches.map((match) => {
        const more = { game: gameTitle(match.game), mark: unrankedText(match.unranked) };
        return pastRow(match, match.players.map(shownName), figure(match.team_score), more);
    });
    fillList("recent", rows, "No public match has finished.");
}

function refresh() {
    if (document.hidden) return;
    for (const listing of listings) listing.refresh();
}

takeCodes();
// The operator may have turned that page off.
fetch("play", { method: "HEAD" }).then(
    ({ ok }) => setShown("play-link", ok),
    () => {},
);
const recent = new Listing("recent-note", ["recent"], askRecent, showRecent);
const listings = [listRooms(), listBoards(), recent];
document.onvisibilitychange = refresh;
setInterval(refresh, REFRESH_MS);
refresh();
