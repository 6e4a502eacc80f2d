// The front page's watch-code box.

import { byId, setText } from "./dom.js";

const CODE_LENGTH = 10;

/** @param {SubmitEvent} event */
function submit(event) {
    event.preventDefault();
    const typed = /** @type {HTMLInputElement} */ (byId("code")).value.normalize("NFKC");
    const fromLink = /\/watch\/([^/?#]+)/.exec(typed)?.[1];
    const code = (fromLink ?? typed).replace(/[\s\p{Dash}\p{Format}]/gu, "").toUpperCase();
    if (/[^A-Z0-9]/.test(code)) {
        setText("code-problem", "A watch code has only letters and digits.");
    } else if (code.length !== CODE_LENGTH) {
        setText("code-problem", `A watch code has ${CODE_LENGTH} characters, not ${code.length}.`);
    } else {
        location.assign(`watch/${code}`);
    }
}

export function takeWatchCodes() {
    byId("watch-form").onsubmit = submit;
}
