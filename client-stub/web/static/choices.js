// A row of buttons of which one is chosen.

import { byId, element } from "./dom.js";
import { GAMES } from "./games.js";

/** @type {[string, string][]} */
export const GAME_CHOICES = [...GAMES].map(([name, game]) => [name, game.title]);

/** Keeps the buttons if they are the same, so that the keyboard's focus stays.
 * @param {string} id @param {[value: string, label: string][]} options @param {string} chosen
 * @param {(value: string) => void} choose */
export function showChoices(id, options, chosen, choose) {
    const row = byId(id);
    if (row.dataset.options !== String(options)) {
        row.dataset.options = String(options);
        row.replaceChildren(
            ...options.map(([value, label]) =>
                Object.assign(element("button", "", label), { type: "button", value }),
            ),
        );
    }
    for (const button of row.querySelectorAll("button")) {
        button.setAttribute("aria-pressed", String(button.value === chosen));
        button.onclick = () => button.value === chosen || choose(button.value);
    }
}
