// The entry point of /play: the door, and the ways from it into a room.

import { GAME_CHOICES, showChoices } from "./choices.js";
import { Client, DingerError } from "./dinger-client/index.js";
import { byId, setShown, setText } from "./dom.js";
import { addScore } from "./graphics.js";
import { showPoster } from "./plate.js";
import { plainWords } from "./refusals.js";
import { Seat } from "./seat.js";
import { offerSound } from "./sound.js";
import { Stage } from "./stage.js";
import { BASE, codeIn, invitedCode, preferences, saveCode } from "./visit.js";
import { savedCode, tabStorage, takeTicket } from "./visit.js";
/** @import {Room} from "./dinger-client/index.js" */
/** @import {Game} from "../../../proto/messages.js" */

const CODE_LENGTH = 10;
// Long enough for a phone call.
const SEAT_HOLD_MS = 600000;
// After these, the same invitation is of no more use.
const FINAL = ["left", "kicked", "room_closed", "no_such_room", "not_player"];

addScore();
const client = new Client(BASE.href, { storage: tabStorage });
const stage = new Stage();
const nameBox = /** @type {HTMLInputElement} */ (byId("name"));
const codeBox = /** @type {HTMLInputElement} */ (byId("code"));
const fields = /** @type {HTMLFieldSetElement} */ (byId("door-fields"));

let invitation = "";
/** @type {Game} */
let game = "derby";
/** @type {Seat | undefined} */
let seat;

function showDoor(problem = "") {
    document.body.dataset.screen = "door";
    document.title = "Play Dinger";
    for (const id of ["door", "lobby", "deck"]) setShown(id, id === "door");
    for (const id of ["place", "trouble"]) setText(id, "");
    setText("welcome", invitation ? "Your team is waiting" : "Step up to the plate");
    setText("problem", problem);
    setShown("invited", Boolean(invitation));
    setShown("uninvited", !invitation);
    // A ticket carries its holder's name.
    setShown("name-field", !takeTicket());
    showChoices("door-games", GAME_CHOICES, game, (chosen) => {
        game = /** @type {Game} */ (chosen);
        showDoor();
    });
    showPoster(stage);
}

/** @param {DingerError} error */
function turnAway(error) {
    if (FINAL.includes(error.code)) saveCode((invitation = ""));
    showDoor(error.code === "left" ? "" : plainWords(error, Boolean(takeTicket())));
}

/** @param {Room} room */
function sit(room) {
    seat?.giveUp();
    saveCode((invitation = room.code ?? ""));
    seat = new Seat(room, stage, {
        changeGame: (chosen) => void enter(() => create(chosen)),
        closed(error) {
            seat = undefined;
            turnAway(error);
        },
    });
}

/** @param {() => Promise<Room>} wayIn */
async function enter(wayIn) {
    if (fields.disabled) return;
    fields.disabled = true;
    try {
        sit(await wayIn());
    } catch (error) {
        if (!(error instanceof DingerError)) throw error;
        if (seat) seat.refused(error);
        else turnAway(error);
    } finally {
        fields.disabled = false;
    }
}

function applicant() {
    return { name: nameBox.value.trim() || "Player", ticket: takeTicket() };
}

/** @param {Game} chosen */
function create(chosen) {
    const plan = { ...applicant(), game: chosen };
    return client.create({ ...plan, rules: { seat_hold_ms: SEAT_HOLD_MS } }).catch((error) => {
        // The operator may allow only a shorter hold.
        if (!error.message.includes("seat_hold_ms")) throw error;
        return client.create(plan);
    });
}

/** The seat that this tab holds in that room, if it does. @param {string} code */
async function resume(code) {
    return code === savedCode() ? client.resumeSaved({ ticket: takeTicket() }) : null;
}

/** @param {string} code */
async function join(code) {
    const room = (await resume(code)) ?? (await client.join(code, applicant()));
    if (room.token) return room;
    room.close();
    throw new DingerError("not_player", "That code is only for watching. Ask a player for theirs.");
}

/** @param {HTMLInputElement} box @param {string} problem */
function askFor(box, problem) {
    setText("problem", problem);
    box.focus();
}

/** @param {() => Promise<Room>} wayIn */
function enterByName(wayIn) {
    const name = nameBox.value.trim();
    if (!name && !takeTicket()) return askFor(nameBox, "Give a name, so your team knows you.");
    preferences.setItem("dinger-name", name);
    void enter(wayIn);
}

function joinTyped() {
    const code = codeIn(codeBox.value);
    if (code.length === CODE_LENGTH) enterByName(() => join(code));
    else askFor(codeBox, `A code has ${CODE_LENGTH} letters and digits.`);
}

function arrive() {
    const wanted = invitedCode() || savedCode();
    const isCutShort = wanted && wanted.length !== CODE_LENGTH;
    invitation = isCutShort ? "" : wanted;
    showDoor(isCutShort ? "That link is not whole. Ask for it again, or type its code." : "");
    if (!invitation || invitation !== savedCode()) return;
    void enter(async () => {
        const room = await resume(invitation);
        if (!room) throw new DingerError("bad_token", "No seat is held.");
        return room;
    });
}

byId("create").onclick = () => enterByName(() => create(game));
byId("quick").onclick = () => enterByName(() => client.quickJoin({ ...applicant(), game }));
byId("accept").onclick = () => enterByName(() => join(invitation));
byId("join").onclick = joinTyped;
byId("decline").onclick = () => {
    saveCode((invitation = ""));
    showDoor();
};
byId("door").onkeydown = ({ key, target }) => {
    if (key !== "Enter" || !(target instanceof HTMLInputElement)) return;
    if (invitation) byId("accept").click();
    else byId(target === codeBox || codeBox.value ? "join" : "create").click();
};
// A page that the Back button brings out of the cache has hung up, and a reload resumes its seat.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
addEventListener("hashchange", () => {
    const ticket = takeTicket();
    if (!seat) arrive();
    else if (ticket) seat.presentTicket(ticket);
});

nameBox.value = preferences.getItem("dinger-name") ?? "";
fields.disabled = false;
offerSound();
arrive();
