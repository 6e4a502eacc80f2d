// Builds and fills elements. Every string goes in as a text node, so a name is never markup.

/** @param {string} id */
export function byId(id) {
    const found = document.getElementById(id);
    if (!found) throw new Error(`The page has no #${id}.`);
    return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export function element(tag, className, ...children) {
    const made = document.createElement(tag);
    made.className = className;
    made.append(...children);
    return made;
}

/** A player's name, isolated so that right-to-left text cannot reorder what is beside it.
 * @param {string} name */
export function playerName(name) {
    return element("bdi", "name", name);
}

/** @param {string} href @param {string} className @param {(Node | string)[]} children */
export function link(href, className, ...children) {
    return Object.assign(element("a", className, ...children), { href });
}

/** Leaves the element alone if it says this already, so a frame loop may call it freely.
 * @param {string} id @param {string} text */
export function setText(id, text) {
    const target = byId(id);
    if (target.textContent !== text) target.textContent = text;
}

/** @param {string} id @param {boolean} shown */
export function setShown(id, shown) {
    byId(id).toggleAttribute("hidden", !shown);
}

/** Like `setText`, for words around a player's name.
 * @param {string} id @param {string} before @param {string} name @param {string} after */
export function setNamedText(id, before, name, after) {
    const target = byId(id);
    if (target.textContent === before + name + after) return;
    target.replaceChildren(before, playerName(name), after);
}
