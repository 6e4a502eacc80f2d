// The text around the picture: the heading, the line-up and the play-by-play.

import { byId, element, playerName, setText } from "./dom.js";
import { shownName, succeeded } from "./dinger-client/match.js";
import { particulars } from "./games.js";
import { dotted, figure, titled } from "./words.js";
/** @import {Match} from "./match.js" */
/** @import {Game, Scene} from "./games.js" */

const PLAYS_LISTED_MAX = 30;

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
            isUp ? "up" : "",
            playerName(shownName(player)),
            element("span", "label", note || ""),
            element("b", "amount", figure(score)),
        );
    });
    byId("lineup").replaceChildren(...rows);
}

/** @param {Game} game @param {Match} match */
export function showLog(game, { plays }) {
    const rows = plays.slice(-PLAYS_LISTED_MAX).map(({ result, name }) => {
        const story = element("span", "story", playerName(name), ` · ${game.call(result)}`);
        story.append(element("small", "quiet", particulars(game, result)));
        const points = element("b", "amount", result.score ? `+${figure(result.score)}` : "");
        return element("li", succeeded(result) ? "success" : result.outcome, story, points);
    });
    byId("log").replaceChildren(...rows.reverse());
}
