// The screen between matches: the last score, the invitation, the seats and the host's choices.

import { getJson } from "./api.js";
import { JERSEYS } from "./athlete.js";
import { showCard } from "./card.js";
import { GAME_CHOICES, showChoices } from "./choices.js";
import { findPlayer, shownName } from "./dinger-client/match.js";
import { byId, element, playerName, setNamedText, setShown, setText } from "./dom.js";
import { BASE } from "./visit.js";
import { titled } from "./words.js";
/** @import {Room} from "./dinger-client/index.js" */
/** @import {Game} from "./games.js" */
/** @import {Match} from "./match.js" */
/** @import {Player} from "./messages.js" */
/** @import * as Wire from "../../../proto/messages.js" */

const COPIED_SHOWN_MS = 2000;
// A start that is sent this long before a countdown ends gets there first.
const START_AHEAD_MS = 1500;
const SHARE_LABEL = "share" in navigator ? "Invite friends" : "Copy link";

/** A player's colour and name. @param {Player} player */
export function nameplate(player) {
    const jersey = element("i", "jersey");
    jersey.style.background = JERSEYS[player.id % JERSEYS.length];
    return [jersey, playerName(shownName(player))];
}

/** Why a player's turns are skipped, or "". @param {Player} player */
export function absence({ connected, idle }) {
    if (!connected) return "Away";
    return idle ? "Idle" : "";
}

/** @param {HTMLInputElement} box */
function share(box) {
    if ("share" in navigator) {
        // It rejects when the player closes the share sheet.
        navigator.share({ title: "Play Dinger with me", url: box.value }).catch(() => {});
        return;
    }
    box.select();
    // Unlike navigator.clipboard, this also works on a page that is not served over https.
    if (document.execCommand("copy")) setText("share", "Copied");
    setTimeout(() => setText("share", SHARE_LABEL), COPIED_SHOWN_MS);
}

export class Lobby {
    /** @type {string[]} */
    parks = [];
    /** The host's choice, which the room hears of when the match starts. */
    park = "";
    hasStartedAhead = false;
    /** @type {Match | undefined} */
    shown;

    /** @param {Room} room @param {(game: Wire.Game) => void} changeGame */
    constructor(room, changeGame) {
        this.room = room;
        this.changeGame = changeGame;
        const box = /** @type {HTMLInputElement} */ (byId("invitation"));
        box.value = room.joined.play_url ?? new URL(`play/${room.code}`, BASE).href;
        box.onfocus = () => box.select();
        setText("room-code", `Code ${room.code}`);
        setText("share", SHARE_LABEL);
        byId("share").onclick = () => share(box);
        byId("ready").onclick = () => room.ready(!room.me?.ready);
        byId("start").onclick = () => room.start(this.park ? { park: this.park } : {});
        void this.fetchParks();
    }

    async fetchParks() {
        // Without the list, the room still plays in the park that it has.
        const answer = await getJson("api/parks").catch(() => ({ parks: [] }));
        this.parks = /** @type {{parks: {game: string, name: string}[]}} */ (answer).parks
            .filter(({ game }) => game === this.room.match.setup.game)
            .map(({ name }) => name);
        if (this.room.state !== "closed") this.showSetup();
    }

    /** @param {Game} game @param {Match} match */
    show(game, match) {
        this.startAheadOfCountdown();
        this.showWait(match);
        if (match === this.shown) return;
        const { isHost, me } = this.room;
        const isOver = match.phase === "ended";
        if (isOver) showCard(game, match);
        // The replay opens beside the game, which keeps its seat.
        byId("card").querySelector("a")?.setAttribute("target", "_blank");
        setShown("card", isOver);
        if (match.id !== this.shown?.id) byId("card").scrollIntoView({ block: "nearest" });
        setText("seat-count", `${match.players.length} of ${match.setup.rules.seats} seats`);
        byId("seats").replaceChildren(...match.players.map((each) => this.seatRow(each, match)));
        setShown("start", isHost);
        setText("start", isOver ? "Rematch" : "Play ball");
        setShown("ready", !isHost);
        setText("ready", me?.ready ? "Ready ✓" : `I'm ready${isOver ? " for a rematch" : ""}`);
        byId("ready").setAttribute("aria-pressed", String(Boolean(me?.ready)));
        this.showSetup();
        this.shown = match;
    }

    /** A room that starts by itself would keep the park that it has. */
    startAheadOfCountdown() {
        const { startsInMs, isHost, match } = this.room;
        if (startsInMs === null || startsInMs > START_AHEAD_MS) {
            this.hasStartedAhead = false;
        } else if (isHost && this.park && this.park !== match.setup.park.name) {
            this.hasStartedAhead ||= this.room.start({ park: this.park });
        }
    }

    /** @param {Player} player @param {Match} match */
    seatRow(player, { host }) {
        const isMe = player.id === this.room.joined.player;
        const role = player.id === host ? "Host" : player.ready ? "Ready" : "Not ready";
        const state = absence(player) || role;
        const row = element("li", "", ...nameplate(player));
        if (isMe) row.append(element("span", "quiet", "you"));
        row.append(element("span", state === "Ready" ? "tag ready" : "tag", state));
        if (this.room.isHost && !isMe) {
            const kick = element("button", "plain", "Kick");
            kick.setAttribute("aria-label", `Kick ${shownName(player)}`);
            kick.onclick = () => this.room.kick(player.id);
            row.append(kick);
        }
        return row;
    }

    showSetup() {
        const { match, isHost, joined } = this.room;
        // A room keeps its game, so another game is another room, and nobody else would be in it.
        const mayChangeGame = match.players.length === 1 && !joined.public;
        setShown("setup", isHost && (mayChangeGame || this.parks.length > 1));
        setShown("lobby-games", mayChangeGame);
        setText("setup-note", mayChangeGame ? "Changing the game makes a new link." : "");
        showChoices("lobby-games", GAME_CHOICES, match.setup.game, (game) =>
            this.changeGame(/** @type {Wire.Game} */ (game)),
        );
        setShown("parks", this.parks.length > 1);
        /** @type {[string, string][]} */
        const parks = this.parks.map((name) => [name, titled(name)]);
        showChoices("parks", parks, this.park || match.setup.park.name, (name) => {
            this.park = name;
            this.showSetup();
        });
    }

    /** @param {Match} match */
    showWait(match) {
        const { startsInMs, isHost } = this.room;
        const host = findPlayer(match, match.host);
        const guests = match.players.filter((player) => player !== host);
        const readyCount = guests.filter((player) => player.ready).length;
        let words = host ? "" : "Waiting for the organiser to start";
        if (isHost) words = `${readyCount} of ${guests.length} ready`;
        if (isHost && !guests.length) words = "Friends can also join mid-match.";
        if (startsInMs !== null) words = `Starting in ${Math.ceil(startsInMs / 1000)} s`;
        if (host && !words) setNamedText("waiting", "Waiting for ", shownName(host), " to start");
        else setText("waiting", words);
        byId("waiting").classList.toggle("counting", startsInMs !== null);
    }
}
