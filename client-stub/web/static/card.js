// The card that covers the picture before a match and after it.

import { shownName } from "./dinger-client/match.js";
import { byId, element, link, playerName, setShown, setText } from "./dom.js";
import { FOOT_M } from "./geometry.js";
import { distanceText } from "./games.js";
import { dotted, figure, unrankedText } from "./words.js";
/** @import {Match} from "./match.js" */
/** @import {Player} from "./messages.js" */
/** @import {Game} from "./games.js" */

const ONE_TABLE_ROWS_MAX = 8;
const ENDINGS = new Map([
    ["outs", "That was the last out"],
    ["turns", "That was the last turn"],
    ["abandoned", "Everyone left"],
    ["closed", "The room was closed"],
]);

/** @param {Match} match */
function lobby({ players, setup }) {
    const seats = players.map((player) => {
        const [name, { ready }] = [playerName(shownName(player)), player];
        return element(
            "li",
            ready ? "ready" : "",
            name,
            ready ? element("span", "", " is ready") : "",
        );
    });
    return [
        element("p", "label", "Warming up"),
        element("h2", "", "Waiting for the host to start"),
        element("ul", "seats", ...seats),
        element("p", "quiet", `${players.length} of ${setup.rules.seats} seats taken`),
    ];
}

/** @param {"th" | "td"} tag @param {(Node | string)[]} cells */
function row(tag, ...cells) {
    return element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
}

/** @param {Game} game @param {Player} player */
function standing(game, player) {
    const { successes, turns, longest_ft: longestFt, score, left } = player;
    const who = element("span", "line", playerName(shownName(player)));
    if (left) who.append(element("span", "quiet", " (left)"));
    const longest = successes ? distanceText(game, longestFt * FOOT_M) : "–";
    return row("td", who, `${successes} of ${turns}`, longest, figure(score));
}

/** @param {Game} game @param {Match} match */
function tables(game, { standings, team_score: teamScore }) {
    const rows = standings.map((player) => standing(game, player));
    // Without the match's history, only those who still have a seat are known.
    const rest = standings.reduce((points, { score }) => points - score, teamScore);
    if (rest > 0) rows.push(row("td", "Others", "", "", figure(rest)));
    const length = rows.length > ONE_TABLE_ROWS_MAX ? Math.ceil(rows.length / 2) : rows.length;
    const heads = () => row("th", "Player", game.successes, "Longest", "Points");
    return [rows.slice(0, length), rows.slice(length)]
        .filter((half) => half.length)
        .map((half) => element("table", "", heads(), ...half));
}

/** @param {Game} game @param {Match} match */
function final(game, match) {
    const ending = ENDINGS.get(match.reason ?? "") ?? "The match is over";
    return [
        element("p", "label", "Final score"),
        element("h2", "final-score", figure(match.team_score)),
        element("p", "quiet", dotted(ending, unrankedText(match.unranked))),
        element("div", "standings", ...tables(game, match)),
        link(`replay/${match.id}`, "button replay-link", "Watch the replay"),
    ];
}

/** @param {Game} game @param {Match} match */
export function showCard(game, match) {
    setShown("card", match.phase !== "playing");
    if (match.phase === "lobby") {
        byId("card").replaceChildren(...lobby(match));
    } else if (match.phase === "ended") {
        byId("card").replaceChildren(...final(game, match));
        setText("announcer", `Final score ${figure(match.team_score)}`);
    }
    // The style sheet makes room for this many.
    const rows = match.phase === "lobby" ? match.players.length / 3 : match.standings.length + 1;
    byId("card").parentElement?.style.setProperty("--rows", String(rows));
}
