// The card that covers the picture before a match and after it.

import { shownName } from "./dinger-client/match.js";
import { byId, element, link, playerName, setShown, setText } from "./dom.js";
import { FOOT_M } from "./geometry.js";
import { distanceText } from "./games.js";
import { figure } from "./words.js";
/** @import {Match} from "./match.js" */
/** @import {Game} from "./games.js" */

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
        return element("li", ready ? "ready" : "", name, ready ? " is ready" : "");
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

/** @param {Game} game @param {Match} match */
function final(game, match) {
    const rows = match.players
        .toSorted((first, second) => second.score - first.score)
        .map((player) => {
            const { successes, turns, longest_ft: longestFt, score } = player;
            const name = shownName(player);
            const longest = successes ? distanceText(game, longestFt * FOOT_M) : "–";
            return row("td", playerName(name), `${successes} of ${turns}`, longest, figure(score));
        });
    const heads = row("th", "Player", game.successes, "Longest", "Points");
    return [
        element("p", "label", "Final score"),
        element("h2", "final-score", figure(match.team_score)),
        element("p", "quiet", ENDINGS.get(match.reason ?? "") ?? "The match is over"),
        ...(rows.length ? [element("table", "", heads, ...rows)] : []),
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
}
