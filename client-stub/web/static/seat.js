// A player's time in one room: feeds its events into a timeline, and shows the screen that is due.

import { SharedAim } from "./aim.js";
import { getMatchEvents } from "./api.js";
import { Batting } from "./batting.js";
import { showEmote, showNotice } from "./chatter.js";
import { listen } from "./controls.js";
import { Deck, shout } from "./deck.js";
import { DingerError, findPlayer, shownName, succeeded } from "./dinger-client/index.js";
import { byId, element, setShown, setText } from "./dom.js";
import { GAMES } from "./games.js";
import { showScore, showTracker, showVerdict } from "./graphics.js";
import { timelineFrom } from "./live.js";
import { Lobby } from "./lobby.js";
import { afterEvent, freshMatch } from "./match.js";
import { plainWords } from "./refusals.js";
import { sounds } from "./sound.js";
import { Throwing } from "./throwing.js";
import { suspenseMs } from "./timeline.js";
import { dotted, titled } from "./words.js";
/** @import {Room} from "./dinger-client/index.js" */
/** @import {Controls} from "./controls.js" */
/** @import {Game, Scene} from "./games.js" */
/** @import {Result} from "./messages.js" */
/** @import {Stage} from "./stage.js" */
/** @import {Moment} from "./timeline.js" */
/** @import * as Wire from "../../../proto/messages.js" */

/** @typedef {{closed: (error: DingerError) => void, changeGame: (game: Wire.Game) => void}} Door */

const CONTROLS = { derby: Batting, passing: Throwing };
const EMOTES = ["👏", "🔥", "🤯", "🤣", "💪", "🙈"];
const CARD_SHOWN_MS = 4000;
const CLOCK_TICK_MS = 100;
const REFUSAL_SHOWN_MS = 5000;

export class Seat {
    ending = new AbortController();
    /** @type {Moment | undefined} */
    shown;
    /** @type {Scene | undefined} */
    scene;
    /** @type {Promise<WakeLockSentinel | void> | undefined} */
    wakeLock;
    framePending = false;
    wasOpen = false;
    aim = new SharedAim();

    /** @param {Room} room @param {Stage} stage @param {Door} door */
    constructor(room, stage, door) {
        this.room = room;
        this.stage = stage;
        this.door = door;
        this.game = /** @type {Game} */ (GAMES.get(room.match.setup.game));
        /** @type {Controls} */
        this.controls = new CONTROLS[room.match.setup.game](room);
        this.timeline = timelineFrom(room.joined);
        this.lobby = new Lobby(room, door.changeGame);
        this.deck = new Deck(room);
        const { signal } = this.ending;
        const stops = this.follow();
        const ticker = setInterval(() => this.tick(), CLOCK_TICK_MS);
        signal.onabort = () => {
            for (const stop of stops) stop();
            clearInterval(ticker);
            this.keepAwake(false);
        };
        listen(this.controls, () => this.requestFrame(), signal);
        addEventListener("resize", () => this.requestFrame(), { signal });
        document.addEventListener("visibilitychange", () => this.keepAwake(), { signal });
        // A browser may keep a page that was left, with its socket open, and the team would wait.
        addEventListener("pagehide", () => this.hangUp(), { signal });
        byId("leave").onclick = () => {
            this.giveUp();
            door.closed(new DingerError("left", "You left the room."));
        };
        byId("reactions").replaceChildren(
            ...EMOTES.map((emote) =>
                Object.assign(element("button", "", emote), { onclick: () => room.emote(emote) }),
            ),
        );
        this.show();
    }

    /** Returns the functions that stop it. */
    follow() {
        const { room } = this;
        return [
            room.on("joined", (joined) => {
                this.timeline = timelineFrom(joined);
                setText("trouble", "");
                if (joined.phase === "ended" && joined.match) void this.recallEnding(joined.match);
            }),
            room.on("event", (event) => {
                // A quick host must not whisk the final score away, nor may it cost anyone a turn.
                const spareMs = room.isHost ? 0 : room.match.setup.rules.turn_ms / 4;
                this.timeline.cardShownMs = Math.min(CARD_SHOWN_MS, spareMs);
                this.timeline.add(event, event.at_ms);
                this.timeline.forget(room.serverNowMs);
            }),
            room.on("change", () => this.requestFrame()),
            room.on("result", (result) => this.heardResult(result)),
            room.on("relay", (relay) => this.aim.hear(relay) && this.requestFrame()),
            room.on("emote", ({ player, data }) => {
                const sender = findPlayer(room.match, player);
                showEmote(sender && shownName(sender), data);
                sounds.pop();
            }),
            room.on("notice", ({ message }) => showNotice(message)),
            room.on("refused", (error) => this.refused(error)),
            room.on("reconnecting", () => setText("trouble", "Reconnecting. Your seat is held.")),
            room.on("resumed", () => setText("trouble", "")),
            room.on("closed", (error) => {
                this.ending.abort();
                this.door.closed(error);
            }),
        ];
    }

    /** A snapshot lacks those who left, and how the match ended. Without its history, the final
     * card gives their points to "Others". @param {string} id */
    async recallEnding(id) {
        const [started, ...events] = await getMatchEvents(id).catch(() => []);
        if (started?.type !== "started") return;
        const { standings, reason, unranked } = events.reduce(afterEvent, freshMatch(started));
        for (const cue of this.timeline.cues) {
            if (cue.match.id !== id || cue.match.phase !== "ended" || !reason) continue;
            cue.match = { ...cue.match, standings, reason, unranked };
        }
        this.requestFrame();
    }

    hangUp() {
        this.ending.abort();
        this.room.close();
    }

    giveUp() {
        this.ending.abort();
        void this.room.leave();
    }

    /** @param {string} ticket */
    presentTicket(ticket) {
        try {
            this.room.presentTicket(ticket);
        } catch (error) {
            this.refused(/** @type {DingerError} */ (error));
        }
    }

    /** @param {DingerError} error */
    refused(error) {
        const words = plainWords(error, true);
        setText("trouble", words);
        setTimeout(
            () => byId("trouble").textContent === words && setText("trouble", ""),
            REFUSAL_SHOWN_MS,
        );
    }

    /** @param {Result} result */
    heardResult(result) {
        const { joined, me, serverNowMs } = this.room;
        const isMine = result.player === joined.player;
        if (isMine) this.controls.settled(result);
        // Someone who plays alone keeps their turns while idle, and playing one shows they are back.
        if (isMine && me?.idle && !result.timed_out) this.room.ready();
        const leftMs = result.at_ms + suspenseMs(result) - serverNowMs;
        if (!result.path || leftMs <= 0) return;
        sounds.swell(leftMs / 1000);
        if (isMine) return;
        if (result.zone) sounds.bat(result.zone);
        else sounds.whoosh();
    }

    /** A player who only watches a team-mate touches nothing, and the screen would lock. */
    keepAwake(wanted = this.shown?.match.phase === "playing") {
        void this.wakeLock?.then((lock) => lock?.release());
        // The browser refuses for a hidden tab, or to save the battery.
        this.wakeLock = wanted ? navigator.wakeLock?.request("screen").catch(() => {}) : undefined;
    }

    /** Runs the clocks. The picture is drawn only if the turn has opened or closed. */
    tick() {
        if (this.framePending && !document.hidden) return;
        const { turn, startsInMs } = this.room;
        if (turn || startsInMs !== null) this.show(this.controls.isOpen !== this.wasOpen);
    }

    requestFrame() {
        if (this.framePending) return;
        this.framePending = true;
        requestAnimationFrame(() => {
            this.framePending = false;
            if (!this.ending.signal.aborted) this.show();
        });
    }

    show(withPicture = true) {
        const { controls, game, shown } = this;
        const nowMs = performance.now();
        const moment = this.timeline.at(this.room.serverNowMs);
        const { match } = moment;
        controls.advance(nowMs);
        this.aim.share(this.room, controls.aim);
        if (!this.scene || match.setup !== shown?.match.setup) {
            this.scene = game.scene(match.setup.park);
            setText("place", dotted(titled(match.setup.park.name), this.scene.conditions));
        }
        this.shown = moment;
        if (match.phase !== shown?.match.phase) this.changeScreen(shown !== undefined);
        if (match !== shown?.match) showScore(game, match);
        if (moment.verdict !== shown?.verdict) this.tellVerdict(moment);
        const isInFlight =
            controls.isBallAway || moment.shots.some((shot) => shot.revealMs > moment.nowMs);
        if (match.phase === "playing") this.deck.show(this.scene, match, controls, isInFlight);
        else this.lobby.show(game, match);
        if (controls.isOpen !== this.wasOpen) this.tellTurn(moment);
        if (withPicture) {
            const [scene, seen] = controls.picture(this.scene, moment, nowMs);
            showTracker(game, seen);
            // The player's next try needs the whole picture.
            setShown("verdict", controls.step === "wait" || seen.shots.length > 0);
            this.stage.show(this.aim.drawnOn(scene, seen), seen);
        }
        if (moment.moving || controls.isMoving) this.requestFrame();
    }

    /** @param {boolean} isNews */
    changeScreen(isNews) {
        const phase = this.shown?.match.phase;
        document.body.dataset.screen = phase === "playing" ? "match" : "lobby";
        setShown("door", false);
        setShown("lobby", phase !== "playing");
        setShown("deck", phase === "playing");
        this.keepAwake();
        if (isNews && phase === "ended") sounds.final();
    }

    /** @param {Moment} moment */
    tellVerdict({ verdict }) {
        showVerdict(this.game, verdict);
        if (verdict && succeeded(verdict.result)) sounds.cheer();
        else if (verdict?.result.outcome === "out") sounds.groan();
    }

    /** @param {Moment} moment */
    tellTurn({ shots }) {
        this.wasOpen = this.controls.isOpen;
        document.title = this.wasOpen ? "Your turn · Dinger" : "Play Dinger";
        if (!this.wasOpen || shots.at(-1)?.play.result.player === this.room.joined.player) return;
        shout("turn", "You're up!");
        byId("announcer").append(". Your turn");
        sounds.yourTurn();
    }
}
