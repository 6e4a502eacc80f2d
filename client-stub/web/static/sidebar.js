// The text around the picture: the heading, the line-up and the play-by-play.

import { byId, element, playerName, setText } from "./dom.js";
import { succeeded } from "./match.js";
import { particulars } from "./sports.js";
import { dotted, figure, titled } from "./words.js";
/** @import {Match} from "./match.js" */
/** @import {Sport, Venue} from "./sports.js" */

const PLAYS_LISTED_MAX = 30;

/** @param {Sport} sport @param {Venue} venue @param {Match} match */
export function showHeading(sport, venue, { setup, audience }) {
    const place = titled(setup.park.name);
    document.title = dotted(sport.title, place, "Dinger");
    setText("title", sport.title);
    setText("place", dotted(place, venue.conditions));
    setText("audience", audience > 1 ? `${figure(audience)} watching` : "");
    setText("chart-title", sport.chartTitle);
}

/** @param {Sport} sport @param {Match} match */
export function showLineup(sport, { players, next }) {
    const rows = players.map(({ id, name, connected, score }) => {
        const isUp = id === next?.player;
        const note = connected ? isUp && sport.upNow : "Away";
        return element(
            "li",
            isUp ? "up" : "",
            playerName(name),
            element("span", "label", note || ""),
            element("b", "amount", figure(score)),
        );
    });
    byId("lineup").replaceChildren(...rows);
}

/** @param {Sport} sport @param {Match} match */
export function showLog(sport, { plays }) {
    const rows = plays.slice(-PLAYS_LISTED_MAX).map(({ result, name }) => {
        const story = element("span", "story", playerName(name), ` · ${sport.call(result)}`);
        story.append(element("small", "quiet", particulars(sport, result)));
        const points = element("b", "amount", result.score ? `+${figure(result.score)}` : "");
        return element("li", succeeded(result) ? "success" : result.outcome, story, points);
    });
    byId("log").replaceChildren(...rows.reverse());
}
