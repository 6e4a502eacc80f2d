// The front page's leaderboards. The choice is kept in the address, so Back and links return to it.

import { getJson } from "./api.js";
import { shownName } from "./dinger-client/match.js";
import { byId } from "./dom.js";
import { distanceText, GAMES } from "./games.js";
import { FOOT_M } from "./geometry.js";
import { fillList, Listing, pastRow } from "./listing.js";
import { figure, titled } from "./words.js";
/** @import {Game} from "./games.js" */
/** @import {Coverage, Leaderboard} from "./messages.js" */

const gameChoice = /** @type {HTMLSelectElement} */ (byId("game"));
const parkChoice = /** @type {HTMLSelectElement} */ (byId("park"));
const periodChoice = /** @type {HTMLSelectElement} */ (byId("period"));
const PERIODS = { all: "All time", month: "This month", week: "This week", day: "Today (UTC)" };
/** Empty for all parks, and null for the game's default one. @type {string | null} */
let chosenPark = null;
/** The server's, with each game's default first. @type {{game: string, name: string}[] | undefined} */
let allParks;

async function ask() {
    const [game, period, chosen] = [gameChoice.value, periodChoice.value, chosenPark];
    allParks ??= /** @type {{parks: typeof allParks}} */ (await getJson("api/parks")).parks;
    const offered = allParks?.filter((each) => each.game === game).map(({ name }) => name) ?? [];
    const park = chosen ?? offered[0];
    const boards = /** @type {Leaderboard & Coverage} */ (
        await getJson(`api/leaderboard?${new URLSearchParams({ game, park, period })}`)
    );
    return { ...boards, park, parks: [...new Set([...offered, ...boards.parks, park, ""])] };
}

/** @param {Leaderboard & {park: string}} boards */
function show({ park, parks, teams, longest }) {
    const game = /** @type {Game} */ (GAMES.get(gameChoice.value));
    if (parks.join() !== [...parkChoice.options].map(({ value }) => value).join()) {
        parkChoice.replaceChildren(
            ...parks.map((name) => new Option(titled(name) || "All parks", name)),
        );
    }
    parkChoice.value = park;
    const teamRows = teams.map((team) => {
        const names = team.players.map((name, index) =>
            shownName({ name, namesake: team.namesakes?.[index] }),
        );
        return pastRow(team, names, figure(team.team_score));
    });
    const longestRows = longest.map((hit) =>
        pastRow(hit, [shownName(hit)], distanceText(game, hit.distance_ft * FOOT_M)),
    );
    fillList("teams", teamRows, "No ranked match has finished here.");
    fillList("longest", longestRows, "Nothing has scored in a ranked match here.");
}

export function listBoards() {
    const listing = new Listing("boards-note", ["teams", "longest"], ask, show);
    const query = new URLSearchParams(location.search);
    for (const [game, { title }] of GAMES) {
        gameChoice.add(new Option(title, game, false, game === query.get("game")));
    }
    for (const [period, title] of Object.entries(PERIODS)) {
        periodChoice.add(new Option(title, period, false, period === query.get("period")));
    }
    chosenPark = query.get("park");
    /** @param {string | null} park */
    const choose = (park) => {
        chosenPark = park;
        const choice = new URLSearchParams({ game: gameChoice.value });
        if (park === null) parkChoice.replaceChildren();
        else choice.set("park", park);
        if (periodChoice.value !== "all") choice.set("period", periodChoice.value);
        history.replaceState(null, "", `?${choice}`);
        listing.restart();
    };
    gameChoice.onchange = () => choose(null);
    parkChoice.onchange = () => choose(parkChoice.value);
    periodChoice.onchange = () => choose(chosenPark);
    return listing;
}
