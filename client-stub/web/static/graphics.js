// The graphics laid over the picture: score, distance counter and verdict.

import { byId, element, playerName, setShown, setText } from "./dom.js";
import { groundDistance, spread } from "./geometry.js";
import { findPlayer, shownName, succeeded } from "./dinger-client/match.js";
import { positionAt } from "./dinger-client/path.js";
import { distanceFigure, particulars } from "./games.js";
import { suspenseMs } from "./timeline.js";
import { counted, figure } from "./words.js";
/** @import {Match, Play} from "./match.js" */
/** @import {Game} from "./games.js" */
/** @import {Moment} from "./timeline.js" */

/** @param {keyof HTMLElementTagNameMap} tag @param {string} id @param {string} className
 * @param {(Node | string)[]} children */
function part(tag, id, className = "", ...children) {
    return Object.assign(element(tag, className, ...children), { id });
}

/** Lays the score and the distance counter over the picture, hidden. Each page calls it once. */
export function addScore() {
    const label = (/** @type {string} */ text) => element("span", "label", text);
    const batter = [part("span", "up-label", "label"), part("bdi", "up-name", "name")];
    const pips = part("span", "strikes", "pips");
    pips.setAttribute("role", "img");
    const cells = [
        element("div", "cell team", label("Team"), part("b", "team-score")),
        part("div", "up-cell", "cell batter", ...batter),
        element("div", "cell", label("Outs"), part("b", "outs")),
        part("div", "strikes-cell", "cell", label("Strikes"), pips),
    ];
    const distance = element("div", "", part("b", "distance"), " ", part("span", "distance-unit"));
    byId("picture").after(
        part("div", "bug", "bug", ...cells),
        part("div", "tracker", "tracker", distance, part("span", "launch", "label")),
    );
    for (const id of ["bug", "tracker"]) setShown(id, false);
}

/** @param {Game} game @param {Match} match */
export function showScore(game, match) {
    const isPlaying = match.phase === "playing";
    const batter = findPlayer(match, match.next?.player);
    setShown("bug", isPlaying);
    setText("team-score", figure(match.team_score));
    setText("outs", `${match.outs}/${match.setup.rules.outs}`);
    // After the last out nobody is up, yet nobody is being waited for.
    setShown("up-cell", Boolean(batter) || !match.players.some((player) => player.connected));
    setText("up-label", batter ? game.upNow : "Paused");
    setText("up-name", batter ? shownName(batter) : "Waiting for players");
    setShown("strikes-cell", game.hasStrikes && !match.strikesUnknown);
    const strikes = byId("strikes");
    strikes.dataset.count = String(match.strikes);
    strikes.setAttribute("aria-label", counted(match.strikes, "strike"));
}

/** Counts up as the ball flies, and stops at the server's figure.
 * @param {Game} game @param {Moment} moment */
export function showTracker(game, { shots, nowMs, match }) {
    const shot = shots.at(-1);
    const path = shot?.play.result.path;
    setShown("tracker", Boolean(path) && match.phase === "playing");
    if (!shot || !path) return;
    const { result } = shot.play;
    const elapsedMs = nowMs - shot.startMs;
    let metres = game.distanceM(result);
    if (nowMs < shot.startMs + suspenseMs(result)) {
        // The furthest point so far, so that a rebound does not wind the counter back.
        const start = positionAt(path, 0);
        const reached = spread(0, elapsedMs, 60).map((ms) =>
            groundDistance(start, positionAt(path, ms)),
        );
        metres = Math.min(metres, Math.max(...reached));
    }
    setText("distance", distanceFigure(game, metres));
    setText("distance-unit", game.unit);
    setText("launch", game.launch(result));
}

/** @param {Game} game @param {Play | undefined} play */
export function showVerdict(game, play) {
    if (!play) {
        byId("verdict").replaceChildren();
        return;
    }
    const { result, name } = play;
    const call = game.call(result);
    const detail = particulars(game, result);
    const headline = element("div", "headline", element("strong", "call", call));
    if (result.score) headline.append(element("span", "points", `+${figure(result.score)}`));
    const byline = element("div", "byline", playerName(name), detail && ` · ${detail}`);
    const tone = succeeded(result) ? "success" : result.outcome;
    byId("verdict").replaceChildren(element("div", `banner ${tone}`, headline, byline));
    const standing = `Team score ${figure(result.team_score)}, ${counted(result.outs, "out")}`;
    setText("announcer", [`${name}: ${call}`, detail, standing].filter(Boolean).join(". "));
}
