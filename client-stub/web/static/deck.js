// What lies under the thumb during a match: the line-up, the turn's clock, the prompt and the aim.

import { showChart } from "./chart.js";
import { findPlayer, shownName } from "./dinger-client/match.js";
import { byId, element, setNamedText, setShown, setText } from "./dom.js";
import { absence, nameplate } from "./lobby.js";
import { sounds } from "./sound.js";
import { figure } from "./words.js";
/** @import {Room} from "./dinger-client/index.js" */
/** @import {Controls} from "./controls.js" */
/** @import {Scene} from "./games.js" */
/** @import {Match} from "./match.js" */

/**
 * @typedef {object} Gauge Its numbers run from 0 to 1.
 * @property {string} low
 * @property {string} high
 * @property {string} [bands] A CSS background.
 * @property {number} [fill]
 * @property {number} [mark] The last try.
 */

const HURRY_S = 5;
const SHOUT_SHOWN_MS = 1300;

/** A word or two, large, over the picture. @param {string} tone @param {string} words */
export function shout(tone, words, detail = "") {
    const call = element("div", tone, element("strong", "", words), element("span", "", detail));
    byId("shout").replaceChildren(call);
    setTimeout(() => call.remove(), SHOUT_SHOWN_MS);
}

/** @param {Gauge} gauge */
function showGauge({ low, high, bands = "", fill = 0, mark }) {
    setText("gauge-low", low);
    setText("gauge-high", high);
    setShown("gauge-mark", mark !== undefined);
    for (const [name, value] of Object.entries({ bands, fill, mark })) {
        byId("gauge").style.setProperty(`--${name}`, String(value));
    }
}

/** @param {Match} match @param {number} me */
function showOrder({ players, next }, me) {
    const rows = players.map((player) => {
        const note = absence(player) || (player.id === me && players.length > 1 ? "You" : "");
        return element(
            "li",
            player.id === next?.player ? "up" : absence(player) && "out-of-play",
            ...nameplate(player),
            element("span", "label", note),
            element("b", "amount", figure(player.score)),
        );
    });
    byId("order").replaceChildren(...rows);
    byId("order").querySelector(".up")?.scrollIntoView({ block: "nearest", inline: "center" });
}

/** The prompt and the hint while the player waits, and any name that goes before the prompt.
 * @param {Match} match @param {number} me */
function waitingWords({ players, next }, me) {
    const batter = findPlayer({ players }, next?.player);
    if (!batter) return ["Hold on", ""];
    if (batter.id === me) return ["Get ready", "You are up."];
    const order = players.filter((player) => !absence(player) || player === batter);
    const ahead = order.findIndex(({ id }) => id === me) - order.indexOf(batter);
    const place = (ahead + order.length) % order.length;
    const hint = place === 1 ? "You are next." : `${place} players to go before you.`;
    return [" is up", hint, shownName(batter)];
}

export class Deck {
    aim = document.createElementNS("http://www.w3.org/2000/svg", "polygon");
    /** @type {Match | undefined} */
    shown;
    secondsLeft = 0;

    /** @param {Room} room */
    constructor(room) {
        this.room = room;
        this.aim.classList.add("aim");
        byId("back").onclick = () => room.ready();
    }

    /** @param {Scene} scene @param {Match} match @param {Controls} controls
     * @param {boolean} isInFlight Whether a ball's verdict is still to come. */
    show(scene, match, controls, isInFlight) {
        const { joined, me } = this.room;
        if (match !== this.shown) {
            showOrder(match, joined.player);
            showChart(scene, match);
            byId("chart").append(this.aim);
        }
        this.shown = match;
        const isMine = controls.isOpen;
        const isIdle = Boolean(me?.idle) && !isMine;
        let words = isMine ? controls.words : waitingWords(match, joined.player);
        if (!isMine && isInFlight) words = ["In the air…", ""];
        if (isIdle) words = ["Sitting out", "You missed two turns."];
        const [prompt, hint, name = ""] = words;
        setNamedText("prompt", "", name, prompt);
        setText("hint", hint);
        setShown("back", isIdle);
        setShown("gauge", !isIdle);
        showGauge(controls.gauge);
        byId("pad").classList.toggle("mine", isMine);
        byId("pad").dataset.step = controls.step;
        const wedge = isMine ? controls.wedge(scene) : [];
        this.aim.setAttribute("points", wedge.map(({ x, z }) => `${x},${-z}`).join(" "));
        this.showClock(isMine);
    }

    /** @param {boolean} isMine */
    showClock(isMine) {
        const { turn, match } = this.room;
        const leftMs = turn && !turn.opens_in_ms ? turn.closes_in_ms : 0;
        const seconds = Math.ceil(leftMs / 1000);
        const isHurry = isMine && seconds <= HURRY_S;
        if (isHurry && seconds !== this.secondsLeft) sounds.tick();
        this.secondsLeft = seconds;
        setText("clock", seconds ? String(seconds) : "");
        byId("clock-bar").style.setProperty("--left", String(leftMs / match.setup.rules.turn_ms));
        byId("pad").classList.toggle("hurry", isHurry);
    }
}
