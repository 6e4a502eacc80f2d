// The text around the picture: the heading, the line-up and the play-by-play.

import { byId, element, playerName, setText } from "./dom.js";
import { shownName, succeeded } from "./dinger-client/match.js";
import { particulars } from "./games.js";
import { dotted, figure, titled } from "./words.js";
/** @import {Match, Play} from "./match.js" */
/** @import {Game, Scene} from "./games.js" */

const ONE_COLUMN_PLAYERS_MAX = 6;

/** The plays that the play-by-play has rows for. @type {Play[]} */
let listed = [];

/** @param {Game} game @param {Scene} scene @param {Match} match */
export function showHeading(game, scene, { setup, audience }) {
    const place = titled(setup.park.name);
    document.title = dotted(game.title, place, "Dinger");
    setText("title", game.title);
    setText("place", dotted(place, scene.conditions));
    setText("audience", audience > 1 ? `${figure(audience)} watching` : "");
    setText("chart-title", game.chartTitle);
}

/** @param {Game} game @param {Match} match */
export function showLineup(game, { players, next }) {
    const rows = players.map((player) => {
        const { id, connected, score } = player;
        const isUp = id === next?.player;
        const note = connected ? isUp && game.upNow : "Away";
        return element(
            "li",
            connected ? (isUp ? "up" : "") : "away",
            playerName(shownName(player)),
            element("span", "label", note || ""),
            element("b", "amount", figure(score)),
        );
    });
    byId("lineup").replaceChildren(...rows);
    document.body.classList.toggle("crowded", rows.length > ONE_COLUMN_PLAYERS_MAX);
}

/** @param {Game} game @param {Play} play */
function playRow(game, { result, name }) {
    const call = element("span", "", ` · ${game.call(result)}`);
    const story = element("span", "story", element("span", "line", playerName(name), call));
    story.append(element("small", "quiet", particulars(game, result)));
    const points = element("b", "amount", result.score ? `+${figure(result.score)}` : "");
    return element("li", succeeded(result) ? "success" : result.outcome, story, points);
}

/** Keeps the rows that still hold, so that a long match costs little and the list keeps its place.
 * @param {Game} game @param {Match} match */
export function showLog(game, { plays }) {
    const log = byId("log");
    const kept = listed.findLastIndex((play, index) => play === plays[index]) + 1;
    for (let extra = listed.length - kept; extra > 0; extra--) log.firstElementChild?.remove();
    for (const play of plays.slice(kept)) log.prepend(playRow(game, play));
    listed = plays;
}
